#pragma once

#include <string_view>

#include "base/json.hpp"

namespace interpret {

// The part of a ResourceInterpreterCustomization that an agent uses. Null if there is none.
base::Json customization_spec(const base::Json& customization);

// Adds a file's customizations to `specs`, which is a Configuration::local. No hub has checked them, so a mistake that
// would leave a script unused is refused: throws base::Error with the file and line. False if the file has no document.
bool read_customizations(std::string_view text, std::string_view file, base::Json& specs);

}  // namespace interpret
