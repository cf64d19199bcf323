#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "kube/object.hpp"

// What a manifest asks of its release: to wait for other objects, and to go back if it fails.
namespace work {

inline constexpr std::size_t kMostDependencies = 100;

// One entry of `worksync.io/depends-on`.
struct Dependency {
  // Its namespace counts for nothing if the kind has none.
  kube::ObjectKey object;
  // Otherwise the group is whichever has the kind.
  bool names_group = false;

  // `key` has no namespace if its kind has none.
  [[nodiscard]] bool refers_to(const kube::ObjectKey& key) const;
};

// Both throw base::Error, which quotes what is mistyped.
std::vector<Dependency> dependencies_of(const base::Json& manifest);
std::optional<base::Duration> rollback_after_of(const base::Json& manifest);

// The shortest way from `start` back to it, beginning with `start`. Empty if there is none.
using WaitsFor = std::function<std::vector<std::string>(const std::string&)>;
std::vector<std::string> cycle_through(const std::string& start, const WaitsFor& waits_for);

}  // namespace work
