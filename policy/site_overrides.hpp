#pragma once

#include <memory>

#include "base/json.hpp"
#include "policy/folder.hpp"

namespace policy {

// A site's own override policies, applied on top of whatever arrives. Cheap to copy; empty by default.
class SiteOverrides {
 public:
  // The folder may hold override policies, Clusters and SiteValues. Throws base::Error on anything else or invalid.
  static SiteOverrides from(const FolderRead& folder, const base::Json& cluster);

  // Takes a stamped manifest, and rewrites its two records if a rule applies. Throws base::Error naming the policy,
  // with nothing changed, if a rule fails or changes the object's identity or Karmada's labels and annotations.
  // Gives the policies that changed it.
  std::vector<std::string> apply(base::Json& manifest) const;

 private:
  struct Loaded;
  std::shared_ptr<const Loaded> loaded_;
};

}  // namespace policy
