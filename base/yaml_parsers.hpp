#pragma once

#include <string>
#include <string_view>

#include "base/yaml_tree.hpp"

namespace base {

// Thrown by the two parsers. The cause quotes nothing of the file.
struct YamlSyntaxError : std::exception {
  YamlSyntaxError(int at_line, std::string why) : line(at_line), cause(std::move(why)) {}
  int line;
  std::string cause;
};

inline constexpr const char* kYamlQuoteNeverClosed = "a quote that opens here or below is never closed";
inline constexpr const char* kYamlStrayText = "this belongs to nothing above it; check its indentation";

// Each takes valid UTF-8 whose lines all end in "\n".
void walk_with_libyaml(const std::string& text, YamlBuilder& builder);
void walk_with_yaml_cpp(const std::string& text, YamlBuilder& builder);

// Of a scalar that has this tag.
YamlTree::Kind kind_for_tag(std::string_view tag);

}  // namespace base
