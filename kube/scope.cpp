#include "kube/scope.hpp"

#include <fnmatch.h>

#include <algorithm>

#include <fmt/format.h>

namespace kube {
namespace {

bool is_among(const Scope::Patterns& patterns, const std::string& name) {
  const auto fits = [&](const std::string& pattern) { return fnmatch(pattern.c_str(), name.c_str(), 0) == 0; };
  return patterns && name.find('\0') == std::string::npos && std::ranges::any_of(*patterns, fits);
}

std::string qualified_kind(const std::string& group, const std::string& kind) {
  return group.empty() ? kind : kind + "." + group;
}

}  // namespace

bool Scope::has_namespace(const std::string& ns) const { return !is_set() || is_among(namespaces, ns); }

bool Scope::has_cluster_kind(const std::string& group, const std::string& kind) const {
  return !is_set() || is_among(cluster_kinds, qualified_kind(group, kind));
}

std::string Scope::why_outside(const ObjectKey& key) const {
  if (key.ns.empty() && !has_cluster_kind(key.group, key.kind))
    return fmt::format("the site's scope.clusterKinds does not have {}", qualified_kind(key.group, key.kind));
  // Whoever may delete a Namespace may delete all that is in it.
  const std::string& ns = key.group.empty() && key.kind == "Namespace" ? key.name : key.ns;
  return ns.empty() || has_namespace(ns) ? "" : fmt::format("the site's scope.namespaces does not have {}", ns);
}

}  // namespace kube
