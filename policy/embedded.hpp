#pragma once

#include <string>
#include <string_view>

#include "base/json.hpp"

// Documents held in a string field, patched by a fieldOverrider's operations. Both throw base::Error.
namespace policy {

std::string patch_embedded_json(std::string_view document, const base::Array& operations);
std::string patch_embedded_yaml(std::string_view document, const base::Array& operations);

}  // namespace policy
