#pragma once

#include <cstdint>
#include <optional>
#include <set>
#include <string_view>

#include "base/json_patch.hpp"
#include "policy/source.hpp"

// What policies need to know about Kubernetes' own workload kinds.
namespace policy {

// Where a kind keeps its pod's spec. Empty for other kinds.
std::optional<base::Pointer> pod_spec_pointer(const Json& object);

// "replicas" or "parallelism". Empty for a kind that has no such field under `spec`.
std::string_view replicas_field(const Json& object);
// Whether each site has its own count of replicas or completions.
bool has_count_by_site(const Json& object);
// Empty for a kind that goes whole to every cluster, and if has_count_by_site().
// Throws base::Error on a number that Kubernetes would reject.
std::optional<std::int64_t> replicas_of(const Source& source);
// What each pod asks of a node, as a binding has it. Null if it asks nothing, or if that varies by site.
Json replica_requirements(const Json& workload);

// The ConfigMaps, Secrets, claims and ServiceAccount that its pod, or an Ingress, refers to.
std::set<kube::ObjectKey> dependencies_of(const Json& object);

}  // namespace policy
