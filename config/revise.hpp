#pragma once

#include "config/load.hpp"

namespace config {

struct Revision {
  std::string text;
  Settings settings;
};

// A configuration file with what these flags say written into it. Its other keys are kept, but not its comments,
// unless it already says all that. An empty value takes a key out. Throws ConfigError, naming the flag or the line.
Revision revise(std::string_view text, const std::filesystem::path& file, const Flags& flags);

}  // namespace config
