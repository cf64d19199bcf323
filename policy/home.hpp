#pragma once

#include "policy/scope.hpp"
#include "policy/source.hpp"

namespace policy {

// Takes the namespace off cluster-scoped objects, and gives `home` to the namespaced ones that have none. If `home` is
// empty they go to `default`, unless the rest of the input is for one other namespace: then it throws base::Error.
void settle_namespaces(std::vector<Source>& sources, const Scopes& scopes, std::string_view home, Warnings& warnings);

}  // namespace policy
