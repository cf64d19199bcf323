#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

namespace work {

// The hub namespace that holds a cluster's Works.
std::string execution_space(std::string_view cluster);

// The name that Karmada gives the Work of this object.
std::string name_for(const base::Json& object);

}  // namespace work
