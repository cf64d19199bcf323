#pragma once

#include <string>
#include <string_view>

#include "kube/json.hpp"

// Documents held in a string field, patched by a fieldOverrider's operations. Both throw kube::Error.
namespace policy {

std::string patch_embedded_json(std::string_view document, const kube::Array& operations);
std::string patch_embedded_yaml(std::string_view document, const kube::Array& operations);

}  // namespace policy
