#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace inspect {

// The hunks that turn one text into the other, line by line, with three lines of context. Empty if they are equal.
std::vector<std::string> unified_diff(std::string_view before, std::string_view after);

// The same for two states of an object, as YAML and without a Secret's values. Either may be null.
std::vector<std::string> masked_diff(base::Json before, base::Json after);

}  // namespace inspect
