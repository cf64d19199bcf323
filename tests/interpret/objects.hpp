#pragma once

#include <string_view>

#include "base/json.hpp"

namespace interpret {

inline base::Json typed(std::string_view api_version, std::string_view kind, std::string_view rest = "{}") {
  base::Json object = base::parse_json(rest);
  base::ensure(object, {"apiVersion"}) = api_version;
  base::ensure(object, {"kind"}) = kind;
  return object;
}

}  // namespace interpret
