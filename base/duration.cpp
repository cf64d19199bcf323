#include "base/duration.hpp"

#include <array>
#include <cmath>

#include "base/error.hpp"
#include "base/text.hpp"

namespace base {
namespace {

std::optional<double> milliseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{
      {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"μs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}}};
  for (const auto& [name, size] : kUnits) {
    if (name == unit) return size;
  }
  return std::nullopt;
}

}  // namespace

Duration parse_duration(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789.";
  // The steady clock counts nanoseconds in 64 bits, and a deadline must still fit.
  constexpr double kLongest = 100 * 365 * 24 * 3600e3;
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest == "0") return {};
  double total = 0;
  for (bool first = true; first || !rest.empty(); first = false) {
    const auto count = parse_as<double>(take_front(rest, rest.find_first_not_of(kDigits)));
    const auto unit = milliseconds_in(take_front(rest, rest.find_first_of(kDigits)));
    if (!count || !unit) fail("\"{}\" is not a duration such as 500ms, 10s, 1m30s or 24h", text);
    total += *count * *unit;
  }
  if (total > kLongest) fail("\"{}\" is longer than 100 years", text);
  const Duration time(total > 0 ? std::max(1LL, std::llround(total)) : 0);
  return negative ? -time : time;
}

std::string format_duration(Duration time) {
  const auto count = time.count();
  if (count % 1000 != 0) return fmt::format("{}ms", count);
  return count % 60'000 == 0 && count != 0 ? fmt::format("{}m", count / 60'000) : fmt::format("{}s", count / 1000);
}

}  // namespace base
