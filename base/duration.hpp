#pragma once

#include "base/time.hpp"

namespace base {

// Go's spelling, such as "1m30s". Rounded away from zero to whole milliseconds. Throws Error.
Duration parse_duration(std::string_view text);
std::string format_duration(Duration time);

}  // namespace base
