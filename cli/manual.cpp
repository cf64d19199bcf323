#include <absl/strings/str_replace.h>
#include <boost/algorithm/string/case_conv.hpp>

#include "cli/command_line.hpp"

namespace cli {
namespace {

std::string roff_line(std::string_view text) {
  // Without the first two characters, a line that begins with a dot or a quote would be a request.
  return "\\&" + absl::StrReplaceAll(std::string(text), {{"\\", "\\e"}, {"-", "\\-"}}) + "\n";
}

std::string roff_section(const Command& command) {
  std::string section = roff_line(command.summary);
  Command own = command;
  own.takes_settings = command.name.empty();
  if (command.takes_settings && !own.takes_settings) section += "It also takes the agent's options.\n";
  const auto add = [&section](const std::string& term, std::string_view help) {
    section += ".TP\n.B " + roff_line(term) + roff_line(help);
  };
  if (!command.positionals.placeholder.empty())
    add(std::string(command.positionals.placeholder), command.positionals.help);
  for (const Option& flag : offered_flags(own)) {
    const std::string letter = flag.letter != 0 ? fmt::format("-{}, ", flag.letter) : "";
    add(fmt::format("{}--{}{}{}", letter, flag.name, flag.is_switch() ? "" : " ", flag.placeholder), flag.help);
  }
  section += ".PP\nExamples:\n.RS\n.nf\n";
  for (const std::string_view example : command.examples) section += roff_line(example);
  return section + ".fi\n.RE\n";
}

int print_manual(const Arguments& /*arguments*/) {
  fmt::print(R"(.TH WORKSYNC 1 "" "worksync {}"
.SH NAME
worksync \- light pull-mode agent for Karmada
.SH SYNOPSIS
.B worksync
.RI [ COMMAND ]
.RI [ OPTION ...]
.SH DESCRIPTION
)",
             version());
  for (const Command& command : all_commands()) {
    if (!command.name.empty()) fmt::print(".SH WORKSYNC {}\n", boost::to_upper_copy(std::string(command.name)));
    fmt::print("{}", roff_section(command));
  }
  fmt::print(R"(.SH EXIT STATUS
0 on success, 2 for a mistake in the command line or the configuration,
and 1 otherwise.
.SH FILES
.TP
.I /etc/worksync/worksync.yaml
The configuration. Each option above names its [key].
.TP
.I /usr/share/doc/worksync
The whole manual.
)");
  return 0;
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the manual page, in roff.",
          .examples = {"worksync manual | man -l -"},
          .run = print_manual};
}

}  // namespace cli
