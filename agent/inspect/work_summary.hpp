#pragma once

#include "kube/json.hpp"

namespace agent {

// One Work as `worksync status` prints it: name, outcome, health, cause and objects. `status` may be null.
kube::Json summarize_work(const kube::Json& work, const kube::Json& status);

}  // namespace agent
