#pragma once

#include <string_view>

#include "base/yaml.hpp"

namespace support {

// One value in YAML's flow style, which needs fewer quotes than JSON.
inline base::Json yaml(std::string_view text) { return base::parse_yaml(text, "test.yaml").at(0).value; }

}  // namespace support
