#pragma once

#include <vector>

#include "agent/inspect/finding.hpp"
#include "config/settings.hpp"

namespace agent {

// Tries all that the agent depends on. It changes nothing on either server or on the disk.
std::vector<Finding> check_up(const config::Settings& settings);

}  // namespace agent
