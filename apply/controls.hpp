#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json_patch.hpp"
#include "work/dependencies.hpp"

namespace apply {

enum class Strategy : std::uint8_t { replace, server_side_apply, create_only, read_only };

// What becomes of an object that its Work no longer wants. The numbers are stored.
enum class KeepPolicy : std::uint8_t {
  // No manifest for the object has been read.
  unknown,
  always,
  // `worksync.io/keep: "false"`: it is deleted even if it holds data.
  never,
  unstated,
};

// What a manifest's annotations ask for.
struct Controls {
  Strategy strategy = Strategy::replace;
  bool overwrite = false;
  // `always` also when an annotation cannot be read, since it may have meant that.
  KeepPolicy keep = KeepPolicy::unstated;
  // An immutable change is made by deleting the object, and what blocks it is pruned first.
  bool recreate = false;
  // The object's Work does not wait for a change window.
  bool urgent = false;
  std::vector<base::Pointer> ignored;
  std::vector<work::Dependency> dependencies;
  std::optional<base::Duration> rollback_after;
  // Names the value that cannot be read, or is empty.
  std::string problem;

  [[nodiscard]] bool keeps() const { return keep == KeepPolicy::always; }
  static Controls of(const base::Json& manifest);
};

}  // namespace apply
