#pragma once

#include <optional>
#include <string_view>

#include "base/time.hpp"

// The two things that a Type=notify service owes systemd. libsystemd would cost 0.9 MiB for them.
namespace agent::systemd {

// Does nothing unless systemd is listening.
void notify(std::string_view state);
// How often to send WATCHDOG=1, if at all.
std::optional<base::Duration> watchdog_period();

}  // namespace agent::systemd
