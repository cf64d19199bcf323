#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

// What `render` shares with `publish`.
namespace cli {

Positionals input_paths();
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace cli
