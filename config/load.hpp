#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace config {

// Read when neither a file nor a cluster's name is given, so that `worksync status` needs no flags on a host.
inline constexpr std::string_view kUsualFile = "/etc/worksync/worksync.yaml";

// By name, without dashes: the values in the order given. "config" names the file.
using Flags = std::map<std::string, std::vector<std::string>, std::less<>>;

// The defaults, then the file, then the flags. Throws ConfigError, with a line for each thing that is wrong.
Settings load(const Flags& flags, std::vector<std::string>& warnings);

// Only what this text says, which need not be a whole configuration unless `whole` is set. Throws ConfigError.
Settings parse_file(std::string_view text, const std::filesystem::path& file, bool whole = false);

}  // namespace config
