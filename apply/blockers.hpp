#pragma once

#include "apply/converge.hpp"

namespace apply {

// An object that the Work has dropped, and that keeps one of its manifests from applying.
struct Blocker {
  kube::ObjectKey key;
  // The manifest asks for that, and a dry run has shown it to be valid.
  bool prune_first = false;
  // For the user, to follow the member's refusal.
  std::string explanation;
};

// `refusal` is the member's answer to the manifest. Throws base::Error.
base::Task<std::optional<Blocker>> find_blocker(const Member& member, const Manifest& manifest, std::string refusal,
                                                std::vector<kube::ObjectKey> dropped, const work::Owner& owner);

}  // namespace apply
