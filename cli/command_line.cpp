#include "cli/command_line.hpp"

#include <fmt/ranges.h>
#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "base/nearest.hpp"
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

std::string_view default_of(const Option& option) {
  return option.default_value.empty() && !option.choices.empty() ? option.choices.front() : option.default_value;
}

std::vector<FlagSpec> settings_flags(bool in_help) {
  config::Settings defaults;
  std::vector<FlagSpec> flags{{.name = "config",
                               .placeholder = "FILE",
                               .help = fmt::format("The configuration file. Flags beat it. With neither this nor "
                                                   "--cluster-name: {}.",
                                                   config::kUsualFile)}};
  for (const config::Setting& setting : config::table(defaults)) {
    const bool everyday = std::ranges::count(kEverydayKeys, setting.key) > 0;
    const char* heading = everyday ? "Options" : "Other settings, each with its [key] in the file";
    flags.push_back(
        {.name = std::string(setting.flag),
         .letter = setting.flag.size() == 1 ? setting.flag.front() : '\0',
         .is_switch = setting.binding.shape == config::Shape::boolean,
         .placeholder = std::string(setting.binding.placeholder),
         .help = fmt::format("{} [{}]", with_default(setting.help, setting.binding.default_text), setting.key),
         .heading = in_help && !setting.key.empty() ? heading : ""});
  }
  return flags;
}

std::vector<FlagSpec> flags_of(const Command& command, bool settings_in_help) {
  std::vector<FlagSpec> flags;
  flags.reserve(command.options.size());
  for (const Option& option : command.options) {
    flags.push_back({.name = std::string(option.name),
                     .letter = option.letter,
                     .is_switch = option.placeholder.empty(),
                     .placeholder = option.choices.empty() ? std::string(option.placeholder)
                                                           : fmt::to_string(fmt::join(option.choices, "|")),
                     .help = with_default(option.help, default_of(option)) + (option.required ? " Required." : "")});
  }
  if (command.takes_settings) std::ranges::move(settings_flags(settings_in_help), std::back_inserter(flags));
  return flags;
}

// A word such as `--cluster_name=a`, `--config`, `-v=4` or `-v4`, taken apart.
struct TypedFlag {
  std::string name;
  std::optional<std::string> value;
  const FlagSpec* spec = nullptr;
};

bool looks_like_flag(const std::string& word) { return word.size() > 1 && word.front() == '-'; }

TypedFlag take_apart(const std::string& word, const std::vector<FlagSpec>& flags) {
  const bool is_long = word.starts_with("--");
  const std::size_t end = is_long ? std::min(word.find('='), word.size()) : 2;
  TypedFlag typed{.name = word.substr(0, end)};
  std::ranges::replace(typed.name, '_', '-');
  if (end < word.size()) typed.value = word.substr(word[end] == '=' ? end + 1 : end);
  const auto found = std::ranges::find_if(
      flags, [&](const FlagSpec& flag) { return is_long ? typed.name == "--" + flag.name : flag.letter == word[1]; });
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
    if (!typed.value && !typed.spec->is_switch) ++index;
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

// By their names. Go's flags have spellings that CLI11 lacks: `_` for `-`, `-v=4`, and `--zones=` for an empty value.
// So CLI11 only lays out the help. Empty if that is asked for.
std::optional<config::Flags> parse_flags(const Words& words, const std::vector<FlagSpec>& flags, Words& positionals) {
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
      for (const FlagSpec& flag : flags) names.push_back(flag.name);
      const std::string name = word->substr(0, word->find('='));
      config::reject("{} is not a flag; the nearest is --{}", name, base::nearest(name, names));
    }
    if (!typed.value && !typed.spec->is_switch && word + 1 == words.end())
      config::reject("{} needs a value", typed.name);
    if (!typed.value) typed.value = typed.spec->is_switch ? "true" : *++word;
    given[typed.spec->name].push_back(*typed.value);
  }
  return given;
}

std::string opening_of(const Command& command, const std::vector<Command>& commands) {
  std::string opening(command.summary);
  if (!command.name.empty()) return opening;
  opening += "\n\nCommands, each with a --help of its own:\n";
  for (const Command& each : commands) {
    if (!each.name.empty()) opening += fmt::format("  {:<12}{}\n", each.name, each.summary);
  }
  return opening;
}

std::string footer_of(const Command& command) {
  std::string footer;
  if (command.name.empty()) {
    footer =
        "A switch is turned off as in --leader-elect=false. Every other flag of karmada-agent is accepted and does "
        "nothing.\n\n";
  } else if (command.takes_settings) {
    footer = "It also takes the agent's settings as flags: see worksync --help.\n\n";
  }
  return footer + fmt::format("Examples:\n  {}", fmt::join(command.examples, "\n  "));
}

std::string help_of(const Command& command, const std::string& title, const std::vector<Command>& commands) {
  CLI::App parser(opening_of(command, commands), title);
  parser.footer(footer_of(command));
  parser.set_help_flag("-h,--help", "Print this help.");
  parser.get_formatter()->column_width(44);
  parser.get_formatter()->label("Positionals", "Arguments");
  for (const FlagSpec& flag : flags_of(command, command.name.empty())) {
    const std::string names = flag.letter != 0 ? fmt::format("-{},--{}", flag.letter, flag.name) : "--" + flag.name;
    parser.add_option(names, CLI::callback_t(), flag.help)->type_name(flag.placeholder)->group(flag.heading);
  }
  const Positionals& wanted = command.positionals;
  if (wanted.placeholder.empty()) return parser.help();
  CLI::Option* option = parser.add_option(std::string(wanted.placeholder), CLI::callback_t(), std::string(wanted.help));
  option->required(wanted.required);
  if (wanted.many) option->expected(1, -1)->allow_extra_args();
  return parser.help();
}

void settle_option(const Option& option, Words given, Arguments& arguments) {
  const auto is_on = [&] { return config::parse_boolean(given.back()); };
  if (option.placeholder.empty() && !given.empty() && !config::or_reject(fmt::format("--{}: ", option.name), is_on))
    return;
  if (given.empty() && !default_of(option).empty()) given.emplace_back(default_of(option));
  if (option.required && (given.empty() || given.back().empty())) config::reject("--{} is required", option.name);
  for (const std::string& value : given) {
    if (!option.choices.empty() && std::ranges::count(option.choices, value) == 0) {
      config::reject("--{}: \"{}\" is not one of {}", option.name, value, fmt::join(option.choices, ", "));
    }
  }
  if (!given.empty()) arguments.options.emplace(option.name, std::move(given));
}

}  // namespace

std::vector<FlagSpec> offered_flags(const Command& command) {
  auto flags = flags_of(command, true);
  std::erase_if(flags, [](const FlagSpec& flag) { return flag.heading.empty(); });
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
