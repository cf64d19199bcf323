#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "base/duration.hpp"
#include "config/settings.hpp"

// Text to values, in the spellings that Go's flags and YAML have. Each throws ConfigError, saying what it expected.
namespace config {

bool parse_boolean(std::string_view text);
int parse_integer(std::string_view text);
double parse_number(std::string_view text);
base::Duration parse_duration(std::string_view text);
using base::format_duration;
// "host:port", ":port" or "[::1]:port"; "0" and "" are off.
Settings::Address parse_address(std::string_view text);
// A path written in the configuration file, which lies in `folder`.
std::filesystem::path parse_path(std::string_view text, const std::filesystem::path& folder);

inline constexpr std::size_t kLongestClusterName = 48;

}  // namespace config
