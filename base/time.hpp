#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>

namespace base {

// Every timer and every Lease is judged by this clock, which a step of the wall clock does not move.
using Clock = std::chrono::steady_clock;
using Duration = std::chrono::milliseconds;
// Only for what people and servers read. Microseconds, so that every year of a timestamp fits.
using WallTime = std::chrono::sys_time<std::chrono::microseconds>;

WallTime wall_now();
// RFC 3339 in UTC, in whole seconds or, as a Lease has it, in microseconds.
std::string timestamp(WallTime time = wall_now());
std::string micro_timestamp(WallTime time = wall_now());
std::optional<WallTime> parse_timestamp(std::string_view text);
std::optional<WallTime> parse_http_date(std::string_view text);

// A random time between half of `delay` and all of it.
Duration jittered(Duration delay);

struct Backoff {
  Duration first{250};
  Duration longest{30'000};

  // Doubles from `first`, which is the delay after one failure.
  [[nodiscard]] Duration ceiling(unsigned failures) const;
  [[nodiscard]] Duration delay(unsigned failures) const { return jittered(ceiling(failures)); }
};

}  // namespace base
