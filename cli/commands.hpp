#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

// A command is described by plain values, from which come its parsing, its help, its manual page and its completions.
namespace cli {

// Where in the help an option is.
enum class Shown : std::uint8_t { first, last, never };

struct Option {
  // Without the dashes.
  std::string_view name;
  // Such as "FILE", or the only values allowed, as in "text|json". Empty: a switch, which takes no value.
  std::string placeholder;
  std::string help;
  std::string default_value;
  bool required = false;
  // A one-letter name, or 0.
  char letter = 0;
  Shown shown = Shown::first;

  [[nodiscard]] bool is_switch() const { return placeholder.empty(); }
};

struct Positionals {
  // Such as "PATH". Empty: the command takes none.
  std::string_view placeholder;
  std::string_view help;
  bool required = false;
  bool many = false;
  // Otherwise an empty word is passed over, and a script's unset variable would come to mean everything.
  bool refuses_empty = false;
};

// What the user typed, already checked against the command's description.
struct Arguments {
  // By name: each value given, in order, or else the default. A switch that is off is absent.
  std::map<std::string, std::vector<std::string>, std::less<>> options;
  std::vector<std::string> positionals;
  // The defaults, unless the command takes the agent's settings.
  config::Settings settings;
  // To be logged once the log is configured.
  std::vector<std::string> warnings;

  [[nodiscard]] bool has(std::string_view option) const { return options.contains(option); }
  // Empty if there is none.
  [[nodiscard]] std::string positional() const { return positionals.empty() ? "" : positionals.front(); }
  // The last one given, or the default, or empty.
  [[nodiscard]] std::string value(std::string_view option) const;
  [[nodiscard]] std::vector<std::string> values(std::string_view option) const;
};

// Returns the exit status. A config::ConfigError from it means 2, any other exception 1.
using CommandFunction = int (*)(const Arguments&);

struct Command {
  // Empty for the one that runs when none is named.
  std::string_view name;
  std::string_view summary;
  // Whole command lines.
  std::vector<std::string_view> examples;
  std::vector<Option> options;
  Positionals positionals;
  // Whether it takes `--config` and the agent's flags.
  bool takes_settings = false;
  CommandFunction run = nullptr;
};

// `--output` and `-o`. The first format is the default.
Option output_option(const std::vector<std::string>& formats);

// Such as "v0.1.0".
std::string_view version();
// Sets the metric `karmada_build_info`.
void export_build_info();

// Every command, in the order of the help.
std::vector<Command> all_commands();

}  // namespace cli
