#pragma once

#include <optional>
#include <string>

#include "base/json.hpp"

namespace policy {

struct Misfit {
  std::string pointer;
  // It does not quote the value.
  std::string cause;
};

// The first field that every API server would refuse, among those that site values commonly fill: labels,
// annotations, a ConfigMap's or Secret's data, replicas, ports, and a container's image, command and environment.
std::optional<Misfit> first_misfit(const base::Json& manifest);

}  // namespace policy
