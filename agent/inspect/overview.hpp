#pragma once

#include "config/settings.hpp"
#include "kube/json.hpp"

namespace agent {

// All that `worksync status` prints, in the form of its JSON output. `only`: the name of one Work, or empty for all.
kube::Json overview(const config::Settings& settings, std::string_view only);

}  // namespace agent
