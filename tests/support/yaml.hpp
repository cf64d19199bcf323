#pragma once

#include <string_view>

#include "kube/yaml.hpp"

namespace support {

// One value in YAML's flow style, which needs fewer quotes than JSON.
inline kube::Json yaml(std::string_view text) { return kube::parse_yaml(text, "test.yaml").at(0).value; }

}  // namespace support
