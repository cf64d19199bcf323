#pragma once

#include <vector>

#include "config/settings.hpp"
#include "inspect/finding.hpp"

namespace inspect {

// Tries all that the agent depends on. It changes nothing on either server or on the disk.
std::vector<Finding> check_up(const config::Settings& settings);

}  // namespace inspect
