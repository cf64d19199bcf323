#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"

namespace base {

class YamlTree;

enum class YamlParser : std::uint8_t { libyaml, yaml_cpp };

struct YamlOptions {
  YamlParser parser = YamlParser::libyaml;
  // Otherwise the last of two equal keys wins, as in kubectl.
  bool refuse_duplicate_keys = false;
  // Every scalar but a null is a string, as it was typed: `no` and `007` stay "no" and "007".
  bool scalars_as_text = false;
};

struct YamlDocument {
  Json value;
  std::shared_ptr<const YamlTree> tree;
  std::size_t index = 0;

  // The line, from 1, of that key or item; else of its nearest ancestor.
  [[nodiscard]] int line_of(std::string_view json_pointer) const;
  // Whether the document is a map in which this key was written more than once.
  [[nodiscard]] bool repeats(std::string_view key) const;
};

// Reads YAML or JSON as kubectl does. Empty documents are left out.
// Throws Error "file:line: cause", which quotes no value, since values may be secrets.
std::vector<YamlDocument> parse_yaml(std::string_view text, std::string_view file_name, YamlOptions options = {});

// Whether a key, value or item of this YAML is `scalar`, without quotes. False if it is not YAML.
bool has_plain_scalar(std::string_view yaml, std::string_view scalar);

// Block style with sorted keys, as `kubectl -o yaml` prints it. Reads back equal.
std::string to_yaml(const Json& value);

}  // namespace base
