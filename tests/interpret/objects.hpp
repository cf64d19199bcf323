#pragma once

#include <string_view>

#include "kube/json.hpp"

namespace interpret {

inline kube::Json typed(std::string_view api_version, std::string_view kind, std::string_view rest = "{}") {
  kube::Json object = kube::parse_json(rest);
  kube::ensure(object, {"apiVersion"}) = api_version;
  kube::ensure(object, {"kind"}) = kind;
  return object;
}

}  // namespace interpret
