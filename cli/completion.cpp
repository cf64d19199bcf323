#include <fmt/ranges.h>

#include "base/text.hpp"
#include "cli/command_line.hpp"
#include "config/config_error.hpp"

namespace cli {
namespace {

using Commands = std::vector<Command>;

bool is_path(std::string_view placeholder) {
  return placeholder == "FILE" || placeholder == "DIR" || placeholder == "PATH";
}

// With spaces between; empty if the value is free.
std::string choices_in(std::string_view placeholder) {
  const auto choices = base::split(placeholder, '|');
  return choices.size() > 1 ? fmt::to_string(fmt::join(choices, " ")) : "";
}

std::string command_names(const Commands& commands, std::string_view separator) {
  std::vector<std::string_view> names;
  for (const Command& command : commands) {
    if (!command.name.empty()) names.push_back(command.name);
  }
  return fmt::to_string(fmt::join(names, separator));
}

// The first sentence, without the characters that any of the three shells would need escaped.
std::string brief(std::string_view help) {
  std::string sentence(help.substr(0, std::min(help.find(". "), help.find(" ["))));
  std::erase_if(sentence, [](char each) { return std::string_view("[]\\\"$`").find(each) != std::string_view::npos; });
  if (sentence.ends_with('.')) sentence.pop_back();
  return sentence;
}

// The arguments of compgen.
std::string bash_values(std::string_view placeholder) {
  return is_path(placeholder) ? "-f" : fmt::format("-W '{}'", choices_in(placeholder));
}

std::string bash_script(const Commands& commands) {
  std::string cases;
  for (const Command& command : commands) {
    std::string flags = "--help";
    std::string values;
    for (const Option& flag : offered_flags(command)) {
      flags += fmt::format(" --{}", flag.name);
      if (flag.is_switch()) continue;
      const std::string letter = flag.letter != 0 ? fmt::format("|-{}", flag.letter) : "";
      values += fmt::format("        --{}{}) offer=({}) ;;\n", flag.name, letter, bash_values(flag.placeholder));
    }
    const std::string positionals = command.name.empty() ? fmt::format("-W '{}'", command_names(commands, " "))
                                                         : bash_values(command.positionals.placeholder);
    cases += fmt::format(R"(    '{}')
      case $previous in
{}        *) if [[ $current == -* ]]; then offer=(-W '{}'); else offer=({}); fi ;;
      esac
      ;;
)",
                         command.name, values, flags, positionals);
  }
  return fmt::format(R"sh(_worksync() {{
  local current=${{COMP_WORDS[COMP_CWORD]}} previous=${{COMP_WORDS[COMP_CWORD - 1]}} command='' word offer=()
  # Bash makes three words of --flag=value.
  if [[ $current == = ]]; then current=; elif [[ $previous == = ]]; then previous=${{COMP_WORDS[COMP_CWORD - 2]}}; fi
  for word in "${{COMP_WORDS[@]:1:COMP_CWORD-1}}"; do
    case $word in {}) command=${{command:-$word}} ;; esac
  done
  case $command in
{}  esac
  if [[ ${{offer[0]}} == -f ]]; then compopt -o filenames 2>/dev/null; fi
  mapfile -t COMPREPLY < <(compgen "${{offer[@]}}" -- "$current")
}}
complete -F _worksync worksync
)sh",
                     command_names(commands, "|"), cases);
}

std::string zsh_values(std::string_view placeholder) {
  return is_path(placeholder) ? "_files" : "( " + choices_in(placeholder) + ")";
}

std::string zsh_script(const Commands& commands) {
  std::string cases;
  for (const Command& command : commands) {
    cases += fmt::format("    '{}') _arguments \"--help[Print the help]\"", command.name);
    for (const Option& flag : offered_flags(command)) {
      cases += fmt::format(" \\\n      \"*--{}{}[{}]{}\"", flag.name, flag.is_switch() ? "" : "=", brief(flag.help),
                           flag.is_switch() ? "" : ":value:" + zsh_values(flag.placeholder));
    }
    const std::string words =
        command.name.empty() ? command_names(commands, "|") : std::string(command.positionals.placeholder);
    cases += fmt::format(" \\\n      \"*:argument:{}\" ;;\n", zsh_values(words));
  }
  return fmt::format(R"sh(#compdef worksync
_worksync() {{
  case ${{${{words[2,CURRENT-1]}}[(r)({})]}} in
{}  esac
}}
if [[ $funcstack[1] == _worksync ]]; then _worksync "$@"; else compdef _worksync worksync; fi
)sh",
                     command_names(commands, "|"), cases);
}

std::string fish_values(std::string_view placeholder) {
  return is_path(placeholder) ? "-F" : fmt::format("-f -a '{}'", choices_in(placeholder));
}

std::string fish_script(const Commands& commands) {
  std::string script = "complete -c worksync -f -l help -d \"Print the help\"\ncomplete -c worksync -f\n";
  const auto start = [&](std::string_view name) {
    return fmt::format("complete -c worksync -n '{}__fish_seen_subcommand_from {}'", name.empty() ? "not " : "",
                       name.empty() ? command_names(commands, " ") : std::string(name));
  };
  for (const Command& command : commands) {
    if (!command.name.empty())
      script += fmt::format("{} -a {} -d \"{}\"\n", start(""), command.name, brief(command.summary));
    if (!command.positionals.placeholder.empty())
      script += fmt::format("{} {}\n", start(command.name), fish_values(command.positionals.placeholder));
    for (const Option& flag : offered_flags(command)) {
      script += fmt::format("{} -l {}{}{} -d \"{}\"\n", start(command.name), flag.name,
                            flag.letter != 0 ? fmt::format(" -s {}", flag.letter) : "",
                            flag.is_switch() ? "" : " -r " + fish_values(flag.placeholder), brief(flag.help));
    }
  }
  return script;
}

int print_completion(const Arguments& arguments) {
  const std::string& shell = arguments.positionals.front();
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    config::reject("\"{}\" is not one of bash, zsh, fish", shell);
  const auto script = shell == "bash" ? bash_script : shell == "zsh" ? zsh_script : fish_script;
  fmt::print("{}", script(all_commands()));
  return 0;
}

}  // namespace

Command completion_command() {
  return {.name = "completion",
          .summary = "Print the completion script for a shell.",
          .examples = {"source <(worksync completion bash)", "worksync completion fish | source"},
          .positionals = {.placeholder = "bash|zsh|fish", .help = "The shell.", .required = true},
          .run = print_completion};
}

}  // namespace cli
