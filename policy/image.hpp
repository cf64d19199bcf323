#pragma once

#include <string>
#include <string_view>

namespace policy {

bool is_image_reference(std::string_view image);

// An image reference after one imageOverrider. Its digest stays unless its tag changes. Throws base::Error if `image`
// or the result is not a reference.
std::string override_image(std::string_view image, std::string_view component, std::string_view operation,
                           std::string_view value);

}  // namespace policy
