#pragma once

#include "base/json.hpp"

namespace apply {

// The live object with those of the manifest's labels and annotations that it lacks. Its owner's marks and values stay.
base::Json with_missing_keys(base::Json live, const base::Json& manifest);

}  // namespace apply
