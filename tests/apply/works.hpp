#pragma once

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "apply/manifest.hpp"
#include "tests/support/yaml.hpp"

namespace apply {

using base::Json;
using support::yaml;
using testing::ElementsAre;
using testing::HasSubstr;

inline work::Owner our_work() { return {.name = "web-work", .ns = "karmada-es-shop", .id = "our-id"}; }

// `manifests` are YAML maps with commas between them.
inline std::vector<Manifest> prepared(std::string_view manifests, const Customize& customize = nullptr) {
  return prepare(yaml(fmt::format("manifests: [{}]", manifests)), our_work(), customize);
}

}  // namespace apply
