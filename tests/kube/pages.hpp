#pragma once

#include <string>
#include <vector>

#include "kube/object.hpp"

namespace kube {

// One page of a list, as a server sends it.
inline std::string list_page(const std::vector<std::string>& names, std::string_view version,
                             std::string_view next = {}) {
  base::Json page = base::Object{{"items", base::Array{}}};
  for (const auto& name : names)
    base::ensure(page, {"items"}).as_array().push_back(new_object("v1", "Pod", "shop", name));
  base::ensure(page, {"metadata", "resourceVersion"}) = version;
  base::ensure(page, {"metadata", "continue"}) = next;
  return base::to_json(page);
}

}  // namespace kube
