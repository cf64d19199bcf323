#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace inspect {

// The hunks that turn one text into the other, line by line, with three lines of context. Empty if they are equal.
std::vector<std::string> unified_diff(std::string_view before, std::string_view after);

}  // namespace inspect
