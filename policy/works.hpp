#pragma once

#include <vector>

#include "policy/binding.hpp"
#include "policy/overrides.hpp"

namespace policy {

// The Work that carries a template to one cluster, given the manifest as the `applied` rules left it.
Json work_for(const Binding& binding, std::string_view cluster, Json manifest, const std::vector<const Rule*>& applied,
              const KnownIds& known);

// A Work of the input, ready for one cluster. The agent stamps its manifests.
Json written_work_for(const Source& source, std::string_view cluster, const KnownIds& known);

inline constexpr std::string_view kAppliedOverrides = "policy.karmada.io/applied-overrides";
inline constexpr std::string_view kAppliedClusterOverrides = "policy.karmada.io/applied-cluster-overrides";

}  // namespace policy
