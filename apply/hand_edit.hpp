#pragma once

#include "apply/object_writer.hpp"

namespace apply {

// For an object that may not be repaired: a JSON pointer to a field in which somebody has made it differ from its
// manifest. Empty if there is none. What a repair would leave to the member does not count.
base::Task<std::string> hand_edited_field(const Manifest& manifest, const base::Json& live, LastApplied last,
                                          interpret::Interpreter& interpreter);

}  // namespace apply
