#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "config/settings.hpp"

namespace config {

// What the user wrote for one setting.
struct Given {
  // One word, unless the setting is a list.
  std::vector<std::string> words;
  // In place of words, for the shape `tree`.
  base::Json tree;
  // The configuration file's folder; empty for a flag.
  std::filesystem::path folder;
  // Receives what karmada-agent passes over in a flag, and so must not stop the agent.
  std::vector<std::string>* warnings = nullptr;

  [[nodiscard]] bool in_file() const { return !folder.empty(); }
};

// `switches` is a list of `Name=bool`, which the file may also write as a map. A flag gives a `tree` as YAML.
enum class Shape : std::uint8_t { word, boolean, list, switches, tree };

// How one setting's text reaches its field.
struct Binding {
  Shape shape = Shape::word;
  std::string_view placeholder;
  std::string default_text;
  // Throws ConfigError.
  std::function<void(const Given&)> set;
  // For a list whose absence means more than an empty one.
  std::string_view absence_means;
};

struct Setting {
  // Such as "cluster.name". Empty for a flag of karmada-agent that is accepted and does nothing.
  std::string_view key;
  // Without the dashes.
  std::string_view flag;
  Binding binding;
  std::string_view help;
};

// Every setting, bound to the fields of `all`, which must outlive the result.
std::vector<Setting> table(Settings& all);

}  // namespace config
