#pragma once

#include <optional>
#include <vector>

#include "kube/object.hpp"

namespace kube {

// The part of a cluster that may be touched. With neither list given, that is all of it.
struct Scope {
  // `*` stands for any text.
  using Patterns = std::optional<std::vector<std::string>>;
  Patterns namespaces;
  // As `Kind.group`, or `Kind` in the core group.
  Patterns cluster_kinds;

  [[nodiscard]] bool is_set() const { return namespaces || cluster_kinds; }
  [[nodiscard]] bool has_namespace(const std::string& ns) const;
  [[nodiscard]] bool has_every_namespace() const { return has_namespace("*"); }
  [[nodiscard]] bool has_cluster_kind(const std::string& group, const std::string& kind) const;
  // Empty if the object is inside. The key has a namespace if, and only if, its kind has.
  [[nodiscard]] std::string why_outside(const ObjectKey& key) const;
};

}  // namespace kube
