#include "base/time.hpp"

#include <algorithm>
#include <random>

#include <absl/time/time.h>

namespace base {
namespace {

std::string format_utc(const char* format, WallTime time) {
  return absl::FormatTime(format, absl::FromUnixMicros(time.time_since_epoch().count()), absl::UTCTimeZone());
}

std::optional<WallTime> parse_time(const char* format, std::string_view text) {
  absl::Time time;
  if (!absl::ParseTime(format, std::string(text), &time, nullptr)) return std::nullopt;
  // Abseil also reads "infinite-future" and years of any length, which would overflow a WallTime.
  const auto year = absl::ToCivilYear(time, absl::UTCTimeZone()).year();
  if (year < 0 || year > 9999) return std::nullopt;
  return WallTime(std::chrono::microseconds(absl::ToUnixMicros(time)));
}

}  // namespace

WallTime wall_now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

std::string timestamp(WallTime time) { return format_utc("%E4Y-%m-%dT%H:%M:%SZ", time); }

std::string micro_timestamp(WallTime time) { return format_utc("%E4Y-%m-%dT%H:%M:%E6SZ", time); }

std::optional<WallTime> parse_timestamp(std::string_view text) { return parse_time(absl::RFC3339_full, text); }

std::optional<WallTime> parse_http_date(std::string_view text) { return parse_time("%a, %d %b %Y %H:%M:%S GMT", text); }

Duration jittered(Duration delay) {
  thread_local std::minstd_rand random(std::random_device{}());
  return Duration(std::uniform_int_distribution<Duration::rep>(delay.count() / 2, delay.count())(random));
}

Duration Backoff::ceiling(unsigned failures) const {
  Duration delay = first;
  for (unsigned doubled = 1; doubled < std::min(failures, 40U) && delay < longest; ++doubled) delay *= 2;
  return std::min(delay, longest);
}

}  // namespace base
