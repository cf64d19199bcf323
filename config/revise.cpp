#include "config/revise.hpp"

#include <fmt/ranges.h>

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "config/config_error.hpp"
#include "config/table.hpp"

namespace config {
namespace {

// What the file has turned off stays off, unless it is named.
base::Array with_controllers_on(const base::Json& old, const std::vector<std::string>& names) {
  std::vector<std::string> words = base::split(base::text(old), ',');
  for (const base::Json& each : base::items(old)) words.emplace_back(base::text(each));
  for (const std::string& name : names) {
    std::erase(words, "-" + name);
    if (name != "*" && std::ranges::count(words, name) == 0) words.push_back(name);
  }
  base::Array list(words.begin(), words.end());
  return list;
}

void write_setting(base::Json& tree, const Setting& setting, const std::vector<std::string>& values) {
  const bool is_list = setting.binding.shape == Shape::list;
  const Given given{
      .words = is_list ? base::split(fmt::to_string(fmt::join(values, ",")), ',') : std::vector{values.back()},
      .folder = "."};
  or_reject(fmt::format("--{}: ", setting.flag), [&] { setting.binding.set(given); });
  const auto dot = setting.key.find('.');
  if (!is_list && values.back().empty()) {
    base::erase(tree, {setting.key.substr(0, dot), setting.key.substr(dot + 1)});
    return;
  }
  base::Json& section = dot == std::string_view::npos ? tree : base::ensure(tree, {setting.key.substr(0, dot)});
  const std::string_view name = setting.key.substr(dot + 1);
  if (setting.key == "controllers" && !base::at(section, {name}).is_null()) {
    base::ensure(section, {name}) = with_controllers_on(base::at(section, {name}), given.words);
  } else if (is_list) {
    base::ensure(section, {name}) = base::Array(given.words.begin(), given.words.end());
  } else {
    base::ensure(section, {name}) = values.back();
  }
}

}  // namespace

Revision revise(std::string_view text, const std::filesystem::path& file, const Flags& flags) {
  Settings scratch = parse_file(text, file);
  const auto documents =
      base::parse_yaml(text, file.string(), {.parser = base::YamlParser::yaml_cpp, .scalars_as_text = true});
  const base::Json old = documents.empty() ? base::Json(base::Object()) : documents.front().value;
  base::Json tree = old;
  for (const Setting& setting : table(scratch)) {
    if (const auto found = flags.find(setting.flag); found != flags.end()) write_setting(tree, setting, found->second);
  }
  const bool changed = tree != old;
  for (const auto& section : base::fields(old)) {
    if (base::at(tree, {section.key()}).is_null()) base::erase(tree, {section.key()});
  }
  Revision revision{.text = changed ? base::to_yaml(tree) : std::string(text)};
  revision.settings = parse_file(revision.text, file, /*whole=*/true);
  return revision;
}

}  // namespace config
