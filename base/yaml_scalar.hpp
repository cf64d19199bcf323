#pragma once

#include <string_view>

#include "base/json.hpp"

namespace base {

// What kubectl makes of a scalar without quotes: null, a boolean, a number (perhaps not finite), or else the text.
Json typed_scalar(std::string_view plain);

}  // namespace base
