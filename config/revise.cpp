#include "config/revise.hpp"

#include <fmt/ranges.h>

#include "config/mistake.hpp"
#include "config/table.hpp"
#include "kube/text.hpp"
#include "kube/yaml.hpp"

namespace config {
namespace {

// What the file has turned off stays off, unless it is named.
kube::Array with_controllers_on(const kube::Json& old, const std::vector<std::string>& names) {
  std::vector<std::string> words = kube::split(kube::text(old), ',');
  for (const kube::Json& each : kube::items(old)) words.emplace_back(kube::text(each));
  for (const std::string& name : names) {
    std::erase(words, "-" + name);
    if (name != "*" && std::ranges::count(words, name) == 0) words.push_back(name);
  }
  kube::Array list(words.begin(), words.end());
  return list;
}

void write_setting(kube::Json& tree, const Setting& setting, const std::vector<std::string>& values) {
  const bool is_list = setting.binding.shape == Shape::list;
  const Given given{
      .words = is_list ? kube::split(fmt::to_string(fmt::join(values, ",")), ',') : std::vector{values.back()},
      .folder = "."};
  try {
    setting.binding.set(given);
  } catch (const Mistake& mistake) {
    reject("--{}: {}", setting.flag, mistake.what());
  }
  const auto dot = setting.key.find('.');
  if (!is_list && values.back().empty()) {
    kube::erase(tree, {setting.key.substr(0, dot), setting.key.substr(dot + 1)});
    return;
  }
  kube::Json& section = dot == std::string_view::npos ? tree : kube::ensure(tree, {setting.key.substr(0, dot)});
  const std::string_view name = setting.key.substr(dot + 1);
  if (setting.key == "controllers" && !kube::at(section, {name}).is_null()) {
    kube::ensure(section, {name}) = with_controllers_on(kube::at(section, {name}), given.words);
  } else if (is_list) {
    kube::ensure(section, {name}) = kube::Array(given.words.begin(), given.words.end());
  } else {
    kube::ensure(section, {name}) = values.back();
  }
}

}  // namespace

Revision revise(std::string_view text, const std::filesystem::path& file, const Flags& flags) {
  Settings scratch = parse_file(text, file);
  const auto documents =
      kube::parse_yaml(text, file.string(), {.parser = kube::YamlParser::yaml_cpp, .scalars_as_text = true});
  const kube::Json old = documents.empty() ? kube::Json(kube::Object()) : documents.front().value;
  kube::Json tree = old;
  for (const Setting& setting : table(scratch)) {
    if (const auto found = flags.find(setting.flag); found != flags.end()) write_setting(tree, setting, found->second);
  }
  const bool changed = tree != old;
  for (const auto& section : kube::fields(old)) {
    if (kube::at(tree, {section.key()}).is_null()) kube::erase(tree, {section.key()});
  }
  Revision revision{.text = changed ? kube::to_yaml(tree) : std::string(text)};
  revision.settings = parse_whole_file(revision.text, file);
  return revision;
}

}  // namespace config
