#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace cli {

// A command's options and the agent's settings, with their whole help. Without karmada-agent's flags that do nothing.
std::vector<Option> offered_flags(const Command& command);

struct Invocation {
  // Null: the user asked for help.
  CommandFunction run = nullptr;
  Arguments arguments;
  std::string help;
};

// Takes the words after the program's name, and reads the configuration file. Throws config::ConfigError.
Invocation parse_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace cli
