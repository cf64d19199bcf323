#pragma once

#include "base/json.hpp"
#include "config/settings.hpp"

namespace inspect {

// All that `worksync status` prints, in the form of its JSON output. `only`: a Work or an object, or empty for all.
base::Json overview(const config::Settings& settings, std::string_view only);

}  // namespace inspect
