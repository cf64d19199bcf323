#pragma once

#include <vector>

#include "config/settings.hpp"
#include "inspect/finding.hpp"

// `sudo worksync check` sees every file, and the service only those that its sandbox lets through.
namespace cli {

// `shown` is what `systemctl show` and then `systemctl cat` print of the unit. Nothing if the unit does not run with
// these settings' file.
std::vector<inspect::Finding> judge_unit(std::string_view shown, const config::Settings& settings);

// Nothing on a host without systemd.
std::vector<inspect::Finding> check_unit(const config::Settings& settings);

}  // namespace cli
