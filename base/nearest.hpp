#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace base {

// The candidate that a mistyped word most likely meant.
std::string nearest(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace base
