#pragma once

#include <vector>

#include "cli/inspect/finding.hpp"
#include "config/settings.hpp"

namespace cli {

// Tries all that the agent depends on. It changes nothing on either server or on the disk.
std::vector<Finding> check_up(const config::Settings& settings);

}  // namespace cli
