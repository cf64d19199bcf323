#pragma once

#include <string>
#include <vector>

#include "cli/commands.hpp"

namespace cli {

// An option of a command or a setting of the agent, as the parser, the help and the completions see it.
struct FlagSpec {
  std::string name;
  char letter = 0;
  bool is_switch = false;
  // Such as "FILE", or the choices, as in "text|json".
  std::string placeholder;
  std::string help;
  // Empty: left out of the help.
  std::string heading = "Options";
};

// Without karmada-agent's flags that do nothing.
std::vector<FlagSpec> offered_flags(const Command& command);

struct Invocation {
  // Null: the user asked for help.
  CommandFunction run = nullptr;
  Arguments arguments;
  std::string help;
};

// Takes the words after the program's name, and reads the configuration file. Throws config::ConfigError.
Invocation parse_command_line(const std::vector<Command>& commands, std::vector<std::string> words);

}  // namespace cli
