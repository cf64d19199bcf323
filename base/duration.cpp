#include "base/duration.hpp"

#include <absl/strings/str_replace.h>
#include <absl/time/time.h>

#include "base/error.hpp"

namespace base {

Duration parse_duration(std::string_view text) {
  absl::Duration time;
  // Abseil's syntax is Go's, but for Go's two spellings of "micro" and its own "inf".
  if (!absl::ParseDuration(absl::StrReplaceAll(std::string(text), {{"µ", "u"}, {"μ", "u"}}), &time) ||
      text.ends_with("inf"))
    fail("\"{}\" is not a duration such as 500ms, 10s, 1m30s or 24h", text);
  const absl::Duration length = absl::Ceil(absl::AbsDuration(time), absl::Milliseconds(1));
  // The steady clock counts nanoseconds in 64 bits, and a deadline must still fit.
  if (length > absl::Hours(100 * 365 * 24)) fail("\"{}\" is longer than 100 years", text);
  return absl::ToChronoMilliseconds(time < absl::ZeroDuration() ? -length : length);
}

std::string format_duration(Duration time) {
  return time.count() == 0 ? "0s" : absl::FormatDuration(absl::FromChrono(time));
}

}  // namespace base
