#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace work {

// The hub namespace that holds a cluster's Works.
std::string execution_space(std::string_view cluster);

// Of a Cluster on the hub; without a name, of all of them.
std::string cluster_path(std::string_view name = {});

// The name that Karmada gives the Work of this object.
std::string name_for(const base::Json& object);

}  // namespace work
