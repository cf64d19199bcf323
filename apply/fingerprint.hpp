#pragma once

#include <cstdint>
#include <vector>

#include "base/json.hpp"

namespace apply {

// False for an object's status and the server's bookkeeping. `parent` is a JSON pointer.
bool is_content(std::string_view parent, std::string_view key);

// A hash of the content of `live`, without these values in it, the maps and lists that hold nothing else, and the
// labels and annotations that `desired` lacks. It is stored, and a change to it costs one dry run for each object.
std::uint64_t fingerprint_of(const base::Json& live, const base::Json& desired,
                             std::vector<const base::Json*> left_out);

}  // namespace apply
