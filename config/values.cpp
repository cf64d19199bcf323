#include "config/values.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>

#include "base/text.hpp"
#include "config/config_error.hpp"

namespace config {
namespace {

template <class Number>
std::optional<Number> whole_text_as(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  return base::parse_as<Number>(text);
}

}  // namespace

bool parse_boolean(std::string_view text) {
  const std::string word = base::lower(text);
  const bool is_true = std::ranges::count(std::array{"true", "t", "1", "yes", "y", "on"}, word) > 0;
  if (!is_true && std::ranges::count(std::array{"false", "f", "0", "no", "n", "off"}, word) == 0)
    reject("\"{}\" is neither true nor false", text);
  return is_true;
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
  return or_reject("", [&] { return base::parse_duration(text); });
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

}  // namespace config
