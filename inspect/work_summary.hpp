#pragma once

#include "base/json.hpp"

namespace inspect {

// One Work as `worksync status` prints it: name, outcome, health, cause and objects. `status` may be null.
base::Json summarize_work(const base::Json& work, const base::Json& status);

}  // namespace inspect
