#include "config/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/url/parse.hpp>

#include "base/text.hpp"
#include "config/config_error.hpp"

namespace config {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return base::parse_as<Number>(text);
}

std::optional<double> milliseconds_in(std::string_view unit) {
  constexpr std::array<std::pair<std::string_view, double>, 8> kUnits{
      {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"μs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 60e3}, {"h", 3600e3}}};
  for (const auto& [name, size] : kUnits) {
    if (name == unit) return size;
  }
  return std::nullopt;
}

}  // namespace

bool parse_boolean(std::string_view text) {
  const std::string word = boost::to_lower_copy(std::string(text));
  for (const char* each : {"true", "t", "1", "yes", "y", "on"}) {
    if (word == each) return true;
  }
  for (const char* each : {"false", "f", "0", "no", "n", "off"}) {
    if (word == each) return false;
  }
  reject("\"{}\" is neither true nor false", text);
}

int parse_integer(std::string_view text) {
  const auto number = whole_text_as<int>(text);
  if (!number) reject("\"{}\" is not a whole number below two billion", text);
  return *number;
}

double parse_number(std::string_view text) {
  const auto number = whole_text_as<double>(text);
  if (!number || !std::isfinite(*number)) reject("\"{}\" is not a number such as 40 or 0.25", text);
  return *number;
}

base::Duration parse_duration(std::string_view text) {
  constexpr std::string_view kDigits = "0123456789.";
  // The steady clock counts nanoseconds in 64 bits, and a deadline must still fit.
  constexpr double kLongest = 100 * 365 * 24 * 3600e3;
  std::string_view rest = text;
  const bool negative = rest.starts_with('-');
  if (negative || rest.starts_with('+')) rest.remove_prefix(1);
  if (rest == "0") return {};
  double total = 0;
  for (bool first = true; first || !rest.empty(); first = false) {
    const auto count = whole_text_as<double>(base::take_front(rest, rest.find_first_not_of(kDigits)));
    const auto unit = milliseconds_in(base::take_front(rest, rest.find_first_of(kDigits)));
    if (!count || !unit) reject("\"{}\" is not a duration such as 500ms, 10s, 1m30s or 24h", text);
    total += *count * *unit;
  }
  if (total > kLongest) reject("\"{}\" is longer than 100 years", text);
  const base::Duration time(total > 0 ? std::max(1LL, std::llround(total)) : 0);
  return negative ? -time : time;
}

std::string format_duration(base::Duration time) {
  const auto count = time.count();
  if (count % 1000 != 0) return fmt::format("{}ms", count);
  return count % 60'000 == 0 && count != 0 ? fmt::format("{}m", count / 60'000) : fmt::format("{}s", count / 1000);
}

Settings::Address parse_address(std::string_view text) {
  if (text.empty() || text == "0") return {};
  const auto colon = text.rfind(':');
  const auto port =
      colon == std::string_view::npos ? std::nullopt : whole_text_as<std::uint16_t>(text.substr(colon + 1));
  std::string_view host = text.substr(0, colon);
  // Karmada's manifests write `$(POD_IP):8080`, so an IPv6 address may also come without its brackets.
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  if (!port || host.find_first_of("/[]$ ") != std::string_view::npos) {
    reject("\"{}\" is not an address such as 127.0.0.1:8080 or :8080, nor 0 for off", text);
  }
  return {.host = std::string(host), .port = *port};
}

std::filesystem::path parse_path(std::string_view text, const std::filesystem::path& folder) {
  constexpr std::string_view kCredentials = "${CREDENTIALS_DIRECTORY}";
  if (text.empty()) return {};
  if (text.starts_with(kCredentials)) {
    // Outside the unit, as for `sudo worksync check`, the place where systemd keeps the running unit's credentials.
    const char* given = std::getenv("CREDENTIALS_DIRECTORY");
    return std::string(given != nullptr ? given : "/run/credentials/worksync.service")
        .append(text.substr(kCredentials.size()));
  }
  if (text.starts_with('$') || text.starts_with("~/")) {
    reject("\"{}\" is not expanded: write the whole path, or start it with {}", text, kCredentials);
  }
  while (text.starts_with("./") && !text.starts_with(".//")) text.remove_prefix(2);
  return folder / text;
}

void require_dns_label(std::string_view text, std::size_t longest) {
  if (text.empty() || text.size() > longest || text.starts_with('-') || text.ends_with('-') ||
      text.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") != std::string_view::npos) {
    reject("\"{}\" is not a name of 1 to {} lower-case letters, digits and inner dashes", text, longest);
  }
}

void require_url(std::string_view text) {
  const auto url = boost::urls::parse_uri(text);
  // The text is not quoted, since a proxy's URL may hold a password.
  if (!url || url->encoded_host().empty()) reject("this is not a URL such as https://host:6443");
}

}  // namespace config
