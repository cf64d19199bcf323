#include "cli/commands.hpp"

#include <fmt/ranges.h>

namespace cli {

// Each is defined in the file of its name, and `resume` beside `pause`.
Command run_command();
Command status_command();
Command diff_command();
Command check_command();
Command pause_command();
Command resume_command();
Command join_command();
Command render_command();
Command publish_command();
Command fleet_command();
Command completion_command();
Command manual_command();
Command version_command();

std::vector<Command> all_commands() {
  return {run_command(),        status_command(), diff_command(),   check_command(),   pause_command(),
          resume_command(),     join_command(),   render_command(), publish_command(), fleet_command(),
          completion_command(), manual_command(), version_command()};
}

std::string Arguments::value(std::string_view option) const {
  const auto all = values(option);
  return all.empty() ? std::string() : all.back();
}

std::vector<std::string> Arguments::values(std::string_view option) const {
  const auto found = options.find(option);
  return found == options.end() ? std::vector<std::string>() : found->second;
}

Option output_option(const std::vector<std::string>& formats) {
  return {.name = "output",
          .placeholder = fmt::to_string(fmt::join(formats, "|")),
          .help = "How to print the result.",
          .default_value = formats.front(),
          .letter = 'o'};
}

}  // namespace cli
