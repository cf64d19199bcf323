#pragma once

#include <string>
#include <vector>

#include "kube/object.hpp"
#include "tests/support/scripted_server.hpp"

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

// A page whose connection is cut after these items.
inline support::Answer broken_page(const std::vector<std::string>& names) {
  const std::string page = list_page(names, "1");
  return support::then_hang_up(support::open_stream({page.substr(0, page.find(']'))}));
}

inline support::Answer expired_token(std::string_view offer) {
  return support::answer(410, fmt::format(R"({{"kind":"Status","metadata":{{"continue":"{}"}}}})", offer));
}

}  // namespace kube
