#pragma once

#include "base/json.hpp"

namespace work {

// Throws base::Error for a label or annotation under `worksync.io/` that means nothing, naming the nearest that does.
void require_known_keys(const base::Json& manifest);

// Helm, Flux, Argo CD or kapp would not delete this object.
bool is_kept_by_other_tools(const base::Json& object);

}  // namespace work
