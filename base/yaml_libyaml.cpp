// Manifests and kubeconfigs are read by libyaml, of which kubectl's parser is a port.

#include <yaml.h>

#include <algorithm>
#include <memory>
#include <unordered_map>

#include "base/text.hpp"
#include "base/yaml_parsers.hpp"

namespace base {
namespace {

std::string_view text_of(const yaml_char_t* text) { return text != nullptr ? reinterpret_cast<const char*>(text) : ""; }

bool has_dollar_brace_at(std::string_view text, const yaml_mark_t& mark) {
  for (std::size_t line = 0; line < mark.line; ++line) take_until(text, '\n');
  return mark.column > 0 && mark.column < text.size() && text.substr(mark.column - 1, 2) == "${";
}

YamlSyntaxError error_of(const yaml_parser_t& parser, std::string_view text) {
  const std::string problem = parser.problem != nullptr ? parser.problem : "out of memory";
  const std::string_view context = parser.context != nullptr ? parser.context : "";
  const auto line = [](const yaml_mark_t& mark) { return static_cast<int>(mark.line) + 1; };
  if (parser.error == YAML_READER_ERROR) {
    return {static_cast<int>(std::ranges::count(text.substr(0, parser.problem_offset), '\n')) + 1, problem};
  }
  if (context.ends_with("simple key")) return {line(parser.context_mark), "a key needs a colon and a space after it"};
  if (context.ends_with("scanning a quoted scalar")) return {line(parser.context_mark), kYamlQuoteNeverClosed};
  if (context.starts_with("while parsing a flow") && has_dollar_brace_at(text, parser.problem_mark))
    return {line(parser.problem_mark), "between { } or [ ], put a value with ${ in quotes"};
  return {line(parser.problem_mark), problem.ends_with("<document start>") ? kYamlStrayText : problem};
}

}  // namespace

void walk_with_libyaml(const std::string& text, YamlBuilder& builder) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0) throw std::bad_alloc();
  const std::unique_ptr<yaml_parser_t, void (*)(yaml_parser_t*)> parser_owner(&parser, yaml_parser_delete);
  yaml_parser_set_input_string(&parser, reinterpret_cast<const unsigned char*>(text.data()), text.size());
  std::unordered_map<std::string, std::size_t> anchors;
  std::size_t last_anchor = 0;
  const auto define = [&](const yaml_char_t* name) {
    return name == nullptr ? 0 : anchors[std::string(text_of(name))] = ++last_anchor;
  };
  for (;;) {
    yaml_event_t event;
    if (yaml_parser_parse(&parser, &event) == 0) throw error_of(parser, text);
    const std::unique_ptr<yaml_event_t, void (*)(yaml_event_t*)> event_owner(&event, yaml_event_delete);
    const int line = static_cast<int>(event.start_mark.line) + 1;
    switch (event.type) {
      case YAML_STREAM_END_EVENT:
        return;
      case YAML_DOCUMENT_START_EVENT:
        anchors = {};
        break;
      case YAML_SCALAR_EVENT: {
        const auto& found = event.data.scalar;
        const bool plain = found.tag == nullptr && found.style == YAML_PLAIN_SCALAR_STYLE;
        builder.scalar(plain ? YamlTree::Kind::plain : kind_for_tag(text_of(found.tag)),
                       {reinterpret_cast<const char*>(found.value), found.length}, line, define(found.anchor));
        break;
      }
      case YAML_ALIAS_EVENT: {
        const auto anchor = anchors.find(std::string(text_of(event.data.alias.anchor)));
        if (anchor == anchors.end())
          throw YamlSyntaxError(line, "an alias has no anchor; quote a value that starts with *");
        builder.alias(anchor->second, line);
        break;
      }
      case YAML_SEQUENCE_START_EVENT:
        builder.open(YamlTree::Kind::list, line, define(event.data.sequence_start.anchor));
        break;
      case YAML_MAPPING_START_EVENT:
        builder.open(YamlTree::Kind::map, line, define(event.data.mapping_start.anchor));
        break;
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        builder.close();
        break;
      default:
        break;
    }
  }
}

}  // namespace base
