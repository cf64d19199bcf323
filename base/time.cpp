#include "base/time.hpp"

#include <algorithm>
#include <ctime>
#include <random>

#include <fmt/chrono.h>

namespace base {
namespace {

std::string date_and_time(WallTime time) {
  const std::time_t seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}", fmt::gmtime(seconds));
}

}  // namespace

WallTime wall_now() { return std::chrono::floor<std::chrono::microseconds>(std::chrono::system_clock::now()); }

std::string timestamp(WallTime time) { return date_and_time(time) + "Z"; }

std::string micro_timestamp(WallTime time) {
  return fmt::format("{}.{:06}Z", date_and_time(time), (time - std::chrono::floor<std::chrono::seconds>(time)).count());
}

std::optional<WallTime> parse_timestamp(std::string_view text) {
  const std::string terminated(text);
  std::tm parts{};
  const char* rest = strptime(terminated.c_str(), "%Y-%m-%dT%H:%M:%S", &parts);
  if (rest == nullptr) return std::nullopt;
  std::chrono::microseconds fraction{0};
  if (*rest == '.') {
    for (std::chrono::microseconds unit{100'000}; std::isdigit(static_cast<unsigned char>(*++rest)) != 0; unit /= 10) {
      fraction += unit * (*rest - '0');
    }
  }
  std::tm zone{};
  rest = strptime(rest, "%z", &zone);
  if (rest == nullptr || *rest != '\0') return std::nullopt;
  return WallTime(std::chrono::seconds(timegm(&parts) - zone.tm_gmtoff)) + fraction;
}

std::optional<WallTime> parse_http_date(std::string_view text) {
  std::tm parts{};
  if (text.empty() || strptime(std::string(text).c_str(), "%a, %d %b %Y %T GMT", &parts) == nullptr) return {};
  return WallTime(std::chrono::seconds(timegm(&parts)));
}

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
