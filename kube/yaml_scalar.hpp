#pragma once

#include <string_view>

#include "kube/json.hpp"

namespace kube {

// What kubectl makes of a scalar without quotes: null, a boolean, a number (perhaps not finite), or else the text.
Json typed_scalar(std::string_view plain);

}  // namespace kube
