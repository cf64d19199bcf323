#pragma once

#include <string>
#include <string_view>

namespace policy {

// An image reference after one imageOverrider. Throws base::Error if `image` is not a reference.
std::string override_image(std::string_view image, std::string_view component, std::string_view operation,
                           std::string_view value);

}  // namespace policy
