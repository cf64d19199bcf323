// From a file's bytes to a YamlTree, through a YAML parser or, for JSON, Boost.JSON.

#include <sstream>

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json.hpp"
#include "base/yaml_parsers.hpp"

namespace base {
namespace {

namespace utf = boost::locale::utf;
using NodeKind = YamlTree::Kind;

// Windows PowerShell's `>` writes UTF-16, and kubectl reads it.
std::string from_utf16(std::string_view bytes) {
  const std::size_t high = bytes.starts_with("\xfe") ? 0 : 1;
  std::u16string units;
  for (; bytes.size() >= 2; bytes.remove_prefix(2)) {
    units += static_cast<char16_t>(static_cast<unsigned char>(bytes[high]) << 8 |
                                   static_cast<unsigned char>(bytes[1 - high]));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

// Valid UTF-8 in which every line ends in "\n". Joined files leave a byte order mark at the start of any line.
std::string clean_lines(std::string_view bytes, const YamlBuilder& builder) {
  std::string clean;
  clean.reserve(bytes.size() + 8);
  int line = 1;
  for (const auto* next = bytes.begin(); next != bytes.end();) {
    const auto* start = next;
    const utf::code_point point = utf::utf_traits<char>::decode(next, bytes.end());
    if (point == utf::illegal || point == utf::incomplete) builder.refuse(line, "not valid UTF-8; save it as UTF-8");
    if (point == '\r' || point == '\n') {
      if (point == '\r' && next != bytes.end() && *next == '\n') ++next;
      clean += '\n';
      ++line;
    } else if (point < 0x20 && point != '\t') {
      builder.refuse(line, "holds a control character");
    } else if (point != 0xfeff || (!clean.empty() && clean.back() != '\n')) {
      clean.append(start, static_cast<std::size_t>(next - start));
    }
  }
  if (!clean.ends_with('\n')) clean += '\n';
  return clean;
}

// One JSON object or several in a row. Anything else that starts with "{" is tried as YAML, as in kubectl.
bool is_json_stream(std::string_view text) {
  bool any = false;
  for (std::size_t start = 0; (start = text.find_first_not_of(" \t\n")) != std::string_view::npos; any = true) {
    const std::size_t length = text[start] == '{' ? json_prefix(text) : 0;
    if (length == 0) return false;
    text.remove_prefix(length);
  }
  return any;
}

// Boost.JSON keeps no positions, so text that it has accepted is walked once more for its lines.
void walk_json(std::string_view source, YamlBuilder& builder) {
  int line = 1;
  for (std::size_t at = 0, end = 1; at < source.size(); at = end++) {
    const char first = source[at];
    if (first == '\n') {
      ++line;
    } else if (first == '{' || first == '[') {
      builder.open(first == '{' ? NodeKind::map : NodeKind::list, line);
    } else if (first == '}' || first == ']') {
      builder.close();
    } else if (first == '"') {
      while (source[end] != '"') end += source[end] == '\\' ? 2 : 1;
      builder.scalar(NodeKind::string, text(parse_json(source.substr(at, ++end - at))), line);
    } else if (first == '-' || std::isalnum(static_cast<unsigned char>(first)) != 0) {
      end = source.find_first_of(",]} \t\n", at);
      builder.scalar(first == 'n' ? NodeKind::null : NodeKind::plain, source.substr(at, end - at), line);
    }
  }
}

// What pasting from a page or an editor's settings leave behind, and nobody can see in a parser's message.
std::optional<std::pair<int, std::string_view>> unseen_cause(const std::string& text, int failing_line) {
  std::optional<std::pair<int, std::string_view>> nearest;
  std::istringstream lines(text);
  std::string line;
  for (int number = 1; number <= failing_line && std::getline(lines, line); ++number) {
    if (line.starts_with("```")) return {{number, "a Markdown code fence is no part of the file"}};
    if (number + 1 < failing_line) continue;
    if (line.find('\t') < line.find_first_not_of(" \t")) nearest = {number, "indent with spaces, not a tab"};
    if (line.find("\u00a0") != std::string::npos) nearest = {number, "a no-break space stands where a space is due"};
  }
  return nearest;
}

void walk_yaml(const std::string& text, YamlParser parser, YamlBuilder& builder) {
  try {
    parser == YamlParser::libyaml ? walk_with_libyaml(text, builder) : walk_with_yaml_cpp(text, builder);
  } catch (const YamlSyntaxError& error) {
    const int last_line = static_cast<int>(std::ranges::count(text, '\n'));
    const auto [line, cause] =
        unseen_cause(text, error.line).value_or(std::pair(error.line, std::string_view(error.cause)));
    builder.refuse(std::clamp(line, 1, last_line), fmt::format("not valid YAML: {}", cause));
  }
}

}  // namespace

YamlTree::Kind kind_for_tag(std::string_view tag) {
  constexpr std::string_view kStandard = "tag:yaml.org,2002:";
  if (!tag.starts_with(kStandard)) return NodeKind::string;
  tag.remove_prefix(kStandard.size());
  if (tag == "null") return NodeKind::null;
  if (tag == "binary") return NodeKind::binary;
  return tag == "int" || tag == "float" || tag == "bool" || tag == "merge" ? NodeKind::plain : NodeKind::string;
}

YamlTree YamlTree::read(std::string_view bytes, std::string_view file_name, YamlParser parser) {
  if (bytes.size() > kMaxFileBytes) fail("{} is larger than the limit of {} MiB", file_name, kMaxFileBytes >> 20);
  YamlBuilder builder(file_name, bytes.size());
  const bool utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  const std::string text = utf16 ? clean_lines(from_utf16(bytes), builder) : clean_lines(bytes, builder);
  if (is_json_stream(text)) {
    walk_json(text, builder);
  } else {
    walk_yaml(text, parser, builder);
  }
  return std::move(builder).finish();
}

}  // namespace base
