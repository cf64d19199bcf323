#include "cli/command_line.hpp"

#include <fmt/ranges.h>

#include "base/nearest.hpp"
#include "base/text.hpp"
#include "config/config_error.hpp"
#include "config/load.hpp"
#include "config/table.hpp"
#include "config/values.hpp"

namespace cli {
namespace {

using Words = std::vector<std::string>;

constexpr auto kEverydayKeys = std::to_array<std::string_view>(
    {"cluster.name", "cluster.kubeconfig", "hub.kubeconfig", "directory", "stateDirectory", "log.verbosity"});

std::string with_default(std::string_view help, std::string_view value) {
  return value.empty() ? std::string(help) : fmt::format("{} Default: {}.", help, value);
}

std::vector<Option> settings_flags(bool in_help) {
  config::Settings defaults;
  std::vector<Option> flags{{.name = "config",
                             .placeholder = "FILE",
                             .help = fmt::format("The configuration file. Flags beat it. With neither this nor "
                                                 "--cluster-name: {}.",
                                                 config::kUsualFile)}};
  for (const config::Setting& setting : config::table(defaults)) {
    const bool everyday = std::ranges::count(kEverydayKeys, setting.key) > 0;
    flags.push_back(
        {.name = setting.flag,
         .placeholder = std::string(setting.binding.placeholder),
         .help = fmt::format("{} [{}]", with_default(setting.help, setting.binding.default_text), setting.key),
         .letter = setting.flag.size() == 1 ? setting.flag.front() : '\0',
         .shown = !in_help || setting.key.empty() ? Shown::never : (everyday ? Shown::first : Shown::last)});
  }
  return flags;
}

std::vector<Option> flags_of(const Command& command, bool settings_in_help) {
  std::vector<Option> flags = command.options;
  for (Option& flag : flags)
    flag.help = with_default(flag.help, flag.default_value) + (flag.required ? " Required." : "");
  if (command.takes_settings) std::ranges::move(settings_flags(settings_in_help), std::back_inserter(flags));
  return flags;
}

// A word such as `--cluster_name=a`, `--config`, `-v=4` or `-v4`, taken apart.
struct TypedFlag {
  std::string name;
  std::optional<std::string> value;
  const Option* spec = nullptr;
};

bool looks_like_flag(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

TypedFlag take_apart(const std::string& word, const std::vector<Option>& flags) {
  const bool is_long = word.starts_with("--");
  const std::size_t end = is_long ? std::min(word.find('='), word.size()) : 2;
  TypedFlag typed{.name = word.substr(0, end)};
  std::ranges::replace(typed.name, '_', '-');
  if (end < word.size()) typed.value = word.substr(word[end] == '=' ? end + 1 : end);
  const auto found = std::ranges::find_if(
      flags, [&](const Option& flag) { return is_long ? typed.name.substr(2) == flag.name : flag.letter == word[1]; });
  if (found != flags.end()) typed.spec = &*found;
  return typed;
}

// Takes the command's name out of the words. The agent's flags may come before it.
std::string take_command_name(Words& words) {
  const auto flags = settings_flags(false);
  for (std::size_t index = 0; index < words.size() && words[index] != "--"; ++index) {
    std::string word = words[index];
    if (word == "--version" || (!word.empty() && !looks_like_flag(word))) {
      words.erase(words.begin() + static_cast<std::ptrdiff_t>(index));
      return word == "--version" ? "version" : word;
    }
    if (word.empty()) continue;
    const TypedFlag typed = take_apart(word, flags);
    if (typed.spec == nullptr && !(typed.value && word.starts_with("--"))) break;
    if (!typed.value && !typed.spec->is_switch()) ++index;
  }
  return {};
}

const Command& choose_command(const std::vector<Command>& commands, Words& words) {
  std::string name = take_command_name(words);
  if (name == "help") {
    name = take_command_name(words);
    words = {"--help"};
  }
  Words names;
  for (const Command& command : commands) {
    if (command.name == name) return command;
    if (!command.name.empty()) names.emplace_back(command.name);
  }
  if (name.empty()) config::reject("name a command: {}", fmt::join(names, ", "));
  if (name == "true" || name == "false")
    config::reject("a switch takes its value after \"=\", as in --leader-elect={}", name);
  config::reject("\"{}\" is not a command; the nearest is \"{}\". See worksync --help", name,
                 base::nearest(name, names));
}

// The values by flag, or nothing if help is asked for. No library has Go's spellings, which karmada-agent takes: `_`
// for `-`, `-v=4`, and `--zones=` for an empty value.
std::optional<config::Flags> parse_flags(const Words& words, const std::vector<Option>& flags, Words& positionals) {
  config::Flags given;
  for (auto word = words.begin(); word != words.end(); ++word) {
    if (*word == "--") {
      positionals.insert(positionals.end(), word + 1, words.end());
      break;
    }
    if (*word == "--help" || *word == "-h") return std::nullopt;
    if (!looks_like_flag(*word)) {
      positionals.push_back(*word);
      continue;
    }
    TypedFlag typed = take_apart(*word, flags);
    if (typed.spec == nullptr) {
      Words names{"help"};
      for (const Option& flag : flags) names.emplace_back(flag.name);
      const std::string name = word->substr(0, word->find('='));
      config::reject("{} is not a flag; the nearest is --{}", name, base::nearest(name, names));
    }
    if (!typed.value && !typed.spec->is_switch() && word + 1 == words.end())
      config::reject("{} needs a value", typed.name);
    if (!typed.value) typed.value = typed.spec->is_switch() ? "true" : *++word;
    given[std::string(typed.spec->name)].push_back(*typed.value);
  }
  return given;
}

// What is too long for the first column has its help on the next line.
std::string help_row(const std::string& typed, std::string_view help) {
  constexpr std::size_t kColumn = 42;
  if (typed.size() >= kColumn) return fmt::format("  {}\n{}", typed, help_row("", help));
  return fmt::format("  {:<{}}{}\n", typed, kColumn, help);
}

std::string help_of(const Command& command, const std::string& title, const std::vector<Command>& commands) {
  const bool is_agent = command.name.empty();
  std::string help = fmt::format("{}\n", command.summary);
  if (is_agent) help += "\nCommands, each with a --help of its own:\n";
  for (const Command& each : commands) {
    if (is_agent && !each.name.empty()) help += fmt::format("  {:<12}{}\n", each.name, each.summary);
  }
  const Positionals& wanted = command.positionals;
  const std::string word = fmt::format("{}{}", wanted.placeholder, wanted.many ? "..." : "");
  help += fmt::format("\nUsage: {} [OPTIONS]", title);
  if (!word.empty())
    help +=
        fmt::format(" {}\n\nArguments:\n{}", wanted.required ? word : "[" + word + "]", help_row(word, wanted.help));
  help += (word.empty() ? "\n\nOptions:\n" : "\nOptions:\n") + help_row("-h,--help", "Print this help.");
  std::string settings;
  for (const Option& flag : flags_of(command, is_agent)) {
    const std::string letter = flag.letter != 0 ? fmt::format("-{},", flag.letter) : "";
    const std::string row = help_row(fmt::format("{}--{} {}", letter, flag.name, flag.placeholder), flag.help);
    if (flag.shown != Shown::never) (flag.shown == Shown::first ? help : settings) += row;
  }
  if (is_agent) {
    help += "\nOther settings, each with its [key] in the file:\n" + settings +
            "\nA switch is turned off as in --leader-elect=false. Every other flag of karmada-agent is accepted and "
            "does nothing.\n";
  } else if (command.takes_settings) {
    help += "\nIt also takes the agent's settings as flags: see worksync --help.\n";
  }
  return help + fmt::format("\nExamples:\n  {}\n", fmt::join(command.examples, "\n  "));
}

void settle_option(const Option& option, Words given, Arguments& arguments) {
  const auto is_on = [&] { return config::parse_boolean(given.back()); };
  if (option.is_switch() && !given.empty() && !config::or_reject(fmt::format("--{}: ", option.name), is_on)) return;
  if (given.empty() && !option.default_value.empty()) given.push_back(option.default_value);
  if (option.required && (given.empty() || given.back().empty())) config::reject("--{} is required", option.name);
  const Words choices = base::split(option.placeholder, '|');
  for (const std::string& value : given) {
    if (choices.size() > 1 && std::ranges::count(choices, value) == 0)
      config::reject("--{}: \"{}\" is not one of {}", option.name, value, fmt::join(choices, ", "));
  }
  if (!given.empty()) arguments.options.emplace(option.name, std::move(given));
}

}  // namespace

std::vector<Option> offered_flags(const Command& command) {
  auto flags = flags_of(command, true);
  std::erase_if(flags, [](const Option& flag) { return flag.shown == Shown::never; });
  return flags;
}

Invocation parse_command_line(const std::vector<Command>& commands, std::vector<std::string> words) {
  const Command& command = choose_command(commands, words);
  const std::string title = command.name.empty() ? "worksync" : fmt::format("worksync {}", command.name);
  Invocation call{.run = command.run};
  Words& positionals = call.arguments.positionals;
  auto given = parse_flags(words, flags_of(command, false), positionals);
  if (!given) return {.help = help_of(command, title, commands)};

  const Positionals& wanted = command.positionals;
  if (std::erase(positionals, "") > 0 && wanted.refuses_empty)
    config::reject("{} is empty. See {} --help", wanted.placeholder, title);
  if (wanted.required && positionals.empty())
    config::reject("{} is required. See {} --help", wanted.placeholder, title);
  if (const std::ptrdiff_t most = wanted.placeholder.empty() ? 0 : 1; !wanted.many && std::ssize(positionals) > most)
    config::reject("unexpected argument \"{}\". See {} --help",
                   fmt::join(positionals.begin() + most, positionals.end(), " "), title);
  for (const Option& option : command.options) {
    const auto typed = given->extract(std::string(option.name));
    settle_option(option, typed.empty() ? Words() : typed.mapped(), call.arguments);
  }
  if (command.takes_settings) call.arguments.settings = config::load(*given, call.arguments.warnings);
  return call;
}

}  // namespace cli
