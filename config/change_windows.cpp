#include "config/change_windows.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <regex>

#include <absl/time/time.h>
#include <boost/algorithm/string/predicate.hpp>

#include "base/json_patch.hpp"
#include "base/nearest.hpp"
#include "base/text.hpp"
#include "config/config_error.hpp"

namespace config {
namespace {

using base::Json;
using std::chrono::minutes;

constexpr minutes kWholeDay = std::chrono::hours(24);
constexpr std::array<std::string_view, 7> kDayNames{"Monday", "Tuesday",  "Wednesday", "Thursday",
                                                    "Friday", "Saturday", "Sunday"};

minutes parse_time_of_day(const Json& value) {
  std::string_view rest = base::text(value);
  const auto hour = base::parse_as<std::uint8_t>(base::take_until(rest, ':'));
  const auto minute = rest.size() == 2 ? base::parse_as<std::uint8_t>(rest) : std::nullopt;
  if (!hour || !minute || *minute > 59 || minutes((*hour * 60) + *minute) > kWholeDay)
    reject("{} is not a time of day from 00:00 to 24:00", base::to_json(value));
  return minutes((*hour * 60) + *minute);
}

std::size_t parse_day(std::string_view written) {
  const std::string word = base::trimmed(written);
  const auto* day = std::ranges::find_if(
      kDayNames, [&](std::string_view name) { return word.size() >= 3 && boost::istarts_with(name, word); });
  if (day == kDayNames.end()) reject("\"{}\" is not a day such as Mon, or a range such as Mon-Fri", word);
  return day - kDayNames.begin();
}

std::bitset<7> parse_days(const Json& value) {
  std::bitset<7> days;
  const auto take = [&](std::string_view range) {
    std::size_t day = parse_day(range.substr(0, range.find('-')));
    const std::size_t last = parse_day(range.substr(range.find('-') + 1));
    for (days.set(day); day != last;) days.set(day = (day + 1) % days.size());
  };
  for (const auto& range : base::split(base::text(value), ',')) take(range);
  for (const auto& item : base::items(value)) at_item(base::items(value), item, [&] { take(base::text(item)); });
  if (days.none()) reject("days names no day: write a list such as [Sat, Sun], or leave it out for every day");
  return days;
}

// Abseil's own LocalTimeZone() takes whatever it cannot read for UTC, so the window would open at the wrong hour.
absl::TimeZone zone_of_the_host() {
  const char* variable = std::getenv("TZ");
  std::string name = variable != nullptr ? variable : "/etc/localtime";
  if (name.starts_with(':')) name.erase(0, 1);
  std::error_code absent;
  const bool is_unset = variable == nullptr && !std::filesystem::exists(std::filesystem::symlink_status(name, absent));
  if (name.empty() || is_unset) return absl::UTCTimeZone();
  if (absl::TimeZone zone; absl::LoadTimeZone(name == "localtime" ? "/etc/localtime" : name, &zone)) return zone;
  // POSIX's form without summer time, such as JST-9. It counts the hours west of Greenwich.
  const std::regex fixed("(?:[A-Za-z]{3,}|<[-+A-Za-z0-9]{3,}>)([-+]?)([01]?[0-9]|2[0-3])(?::([0-5][0-9])(?::00)?)?");
  std::smatch parts;
  if (!std::regex_match(name, parts, fixed)) {
    reject(
        "the host's time zone, \"{}\", cannot be read: give the window a timeZone such as Europe/Berlin, and see that "
        "the package tzdata is installed",
        name);
  }
  const auto number = [&](int part) { return base::parse_as<int>(parts.str(part)).value_or(0); };
  return absl::FixedTimeZone(((number(2) * 60) + number(3)) * (parts.str(1) == "-" ? 60 : -60));
}

absl::TimeZone zone_named(const std::string& name) {
  if (name.empty() || name == "localtime") return zone_of_the_host();
  absl::TimeZone zone;
  if (!absl::LoadTimeZone(name, &zone))
    reject("\"{}\" is not a time zone such as Europe/Berlin, or this host lacks the package tzdata", name);
  return zone;
}

void set_field(ChangeWindow& window, std::string_view key, const Json& value) {
  if (key == "from" || key == "to") {
    (key == "from" ? window.from : window.to) = parse_time_of_day(value);
    if (window.from == kWholeDay) reject("a window cannot open at 24:00: write 00:00, and the day after");
  } else if (key == "days") {
    window.days = parse_days(value);
  } else if (key == "timeZone") {
    if (base::text(value).empty()) reject("timeZone needs a name such as Europe/Berlin; leave it out for the host's");
    zone_named(window.time_zone = base::text(value));
  } else {
    reject("unknown key \"{}\"; the nearest is \"{}\"", key, base::nearest(key, {"from", "to", "days", "timeZone"}));
  }
}

ChangeWindow parse_window(const Json& written) {
  ChangeWindow window;
  for (const auto& field : base::fields(written))
    at_pointer(base::pointer_step(field.key()), [&] { set_field(window, field.key(), field.value()); });
  if (base::find(written, {"from"}) == nullptr || base::find(written, {"to"}) == nullptr)
    reject(R"(a window needs both its ends, as in {{from: "22:00", to: "05:00"}})");
  if (window.from == window.to) reject("from and to are the same time: for a whole day, write 00:00 and 24:00");
  zone_named(window.time_zone);
  return window;
}

bool opens_on(const ChangeWindow& window, absl::CivilDay day) {
  return window.days.test(static_cast<std::size_t>(absl::GetWeekday(day)));
}

bool is_open(const ChangeWindow& window, absl::CivilMinute shown) {
  const absl::CivilDay day(shown);
  const minutes time(shown - absl::CivilMinute(day));
  if (window.from < window.to) return opens_on(window, day) && time >= window.from && time < window.to;
  return (opens_on(window, day) && time >= window.from) || (opens_on(window, day - 1) && time < window.to);
}

}  // namespace

std::vector<ChangeWindow> parse_change_windows(const Json& list) {
  if (!list.is_array()) reject(R"(expected a list, such as [{{from: "22:00", to: "05:00"}}])");
  std::vector<ChangeWindow> windows;
  for (const Json& item : list.get_array())
    at_item(list.get_array(), item, [&] { windows.push_back(parse_window(item)); });
  return windows;
}

std::optional<Opening> next_opening(const std::vector<ChangeWindow>& windows, base::WallTime now) {
  // A weekly window may lie wholly in the hour that the clocks skip.
  constexpr int kDaysAhead = 15;
  const absl::Time present = absl::FromUnixMicros(now.time_since_epoch().count());
  std::optional<Opening> soonest;
  for (const ChangeWindow& window : windows) {
    const absl::TimeZone zone = zone_named(window.time_zone);
    if (is_open(window, absl::ToCivilMinute(present, zone))) return std::nullopt;
    const auto consider = [&](absl::Time time) {
      const base::WallTime wall{std::chrono::microseconds(absl::ToUnixMicros(time))};
      if (time > present && is_open(window, absl::ToCivilMinute(time, zone)) && (!soonest || wall < soonest->time))
        soonest = {wall, absl::FormatTime("%a %Y-%m-%d %H:%M %Ez", time, zone)};
    };
    for (int ahead = 0; ahead < kDaysAhead; ++ahead) {
      const auto times = zone.At(absl::CivilMinute(absl::ToCivilDay(present, zone) + ahead) + window.from.count());
      if (times.kind != absl::TimeZone::TimeInfo::SKIPPED) consider(times.pre);
      if (times.kind == absl::TimeZone::TimeInfo::REPEATED) consider(times.post);
    }
    // When the clocks change, they may jump into the window.
    if (absl::TimeZone::CivilTransition change; zone.NextTransition(present, &change))
      consider(zone.At(change.to).post);
  }
  return soonest;
}

}  // namespace config
