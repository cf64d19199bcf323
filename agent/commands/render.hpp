#pragma once

#include <string>
#include <vector>

#include "agent/commands/commands.hpp"

// What `render` shares with `publish`.
namespace agent {

Positionals input_paths();
void print_warnings(const std::vector<std::string>& warnings);

}  // namespace agent
