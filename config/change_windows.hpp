#pragma once

#include <bitset>
#include <vector>

#include "base/json.hpp"
#include "base/time.hpp"

namespace config {

// It is open while the clocks in its zone show a time within it.
struct ChangeWindow {
  // Since midnight. If `to` is the earlier, it is on the next day.
  std::chrono::minutes from{0};
  std::chrono::minutes to{0};
  // The days on which it opens, from Monday.
  std::bitset<7> days = 0b1111111;
  // Empty: the host's.
  std::string time_zone;
};

// From a list of maps whose scalars are text. Throws ConfigError, which points at the mistake.
std::vector<ChangeWindow> parse_change_windows(const base::Json& list);

struct Opening {
  base::WallTime time;
  // Such as "Tue 2027-01-05 22:00 +01:00".
  std::string local_time;
};
// Empty while changes are allowed, as they always are without windows.
std::optional<Opening> next_opening(const std::vector<ChangeWindow>& windows, base::WallTime now);

}  // namespace config
