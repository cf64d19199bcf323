#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_patch.hpp"
#include "work/dependencies.hpp"

namespace apply {

enum class Strategy : std::uint8_t { replace, server_side_apply, create_only, read_only };

// What a manifest's annotations ask for.
struct Controls {
  Strategy strategy = Strategy::replace;
  bool overwrite = false;
  // Released rather than deleted. Also true when an annotation cannot be read, since it may have meant that.
  bool keep = false;
  // An immutable change is made by deleting the object, and what blocks it is pruned first.
  bool recreate = false;
  // Its Work does not wait for a change window.
  bool urgent = false;
  std::vector<base::Pointer> ignored;
  std::vector<work::Dependency> dependencies;
  std::optional<base::Duration> rollback_after;
  // Names the value that cannot be read, or is empty.
  std::string problem;

  static Controls of(const base::Json& manifest);
};

}  // namespace apply
