// From a file's bytes to a YamlTree, through yaml-cpp or, for JSON, Boost.JSON.

#include <istream>
#include <sstream>
#include <streambuf>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>
#include <boost/locale/encoding_utf.hpp>

#include "kube/error.hpp"
#include "kube/files.hpp"
#include "kube/json.hpp"
#include "kube/yaml_tree.hpp"

namespace kube {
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
  boost::json::parse_options options;
  options.max_depth = kMaxDepth + 1;
  bool any = false;
  for (std::size_t start = 0; (start = text.find_first_not_of(" \t\n")) != std::string_view::npos; any = true) {
    if (text[start] != '{') return false;
    boost::json::parser parser({}, options);
    boost::json::error_code error;
    text.remove_prefix(parser.write_some(text, error));
    // The walk stops at the same depth, and names the line.
    if (error) return error == boost::json::error::too_deep;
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

// yaml-cpp queues every token of a bracketed value, at about 200 bytes each, before it reports the first.
// So the text is handed over in pieces, and only while values keep coming out.
class MeteredText : public std::streambuf {
 public:
  MeteredText(std::string& text, const YamlBuilder& builder) : rest_(text), builder_(builder) {}

 private:
  static constexpr std::size_t kMaxMarks = 500'000;

  int_type underflow() override {
    if (rest_.empty()) return traits_type::eof();
    if (std::exchange(values_seen_, builder_.values()) != builder_.values()) marks_ = 0;
    const auto piece = rest_.first(std::min<std::size_t>(rest_.size(), 4096));
    rest_ = rest_.subspan(piece.size());
    for (const char each : piece) marks_ += std::string_view("[]{},:?&*!\"'").find(each) != std::string_view::npos;
    if (marks_ > kMaxMarks) {
      builder_.refuse(builder_.last_line(),
                      fmt::format("one value has more brackets, commas and quotes than the limit of {}", kMaxMarks));
    }
    setg(piece.data(), piece.data(), piece.data() + piece.size());
    return traits_type::to_int_type(piece.front());
  }

  std::span<char> rest_;
  const YamlBuilder& builder_;
  std::size_t values_seen_ = 0;
  std::size_t marks_ = 0;
};

// yaml-cpp turns the escapes \_ and \N into their Latin-1 bytes.
std::string with_escapes_as_utf8(std::string_view value) {
  std::string mended;
  for (const auto* next = value.begin(); next != value.end();) {
    const auto* start = next;
    if (utf::utf_traits<char>::decode(next, value.end()) == utf::illegal) mended += '\xc2';
    mended.append(start, static_cast<std::size_t>(next - start));
  }
  return mended;
}

class YamlEvents : public YAML::EventHandler {
 public:
  explicit YamlEvents(YamlBuilder& builder) : builder_(builder) {}

 private:
  using Tag = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const YAML::Mark& mark) override { separator_at_ = first_document_ ? -1 : mark.pos; }
  void OnDocumentEnd() override { first_document_ = false; }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.scalar(NodeKind::null, "", line_of(mark), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { builder_.alias(anchor, line_of(mark)); }
  void OnScalar(const YAML::Mark& mark, Tag tag, YAML::anchor_t anchor, const std::string& value) override {
    const NodeKind kind = kind_for(tag);
    builder_.scalar(kind, kind == NodeKind::string ? with_escapes_as_utf8(value) : value, line_of(mark), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, Tag /*tag*/, YAML::anchor_t anchor, Style /*style*/) override {
    builder_.open(NodeKind::list, line_of(mark), anchor);
  }
  void OnSequenceEnd() override { builder_.close(); }
  void OnMapStart(const YAML::Mark& mark, Tag /*tag*/, YAML::anchor_t anchor, Style /*style*/) override {
    builder_.open(NodeKind::map, line_of(mark), anchor);
  }
  void OnMapEnd() override { builder_.close(); }

  static NodeKind kind_for(std::string_view tag) {
    constexpr std::string_view kStandard = "tag:yaml.org,2002:";
    if (!tag.starts_with(kStandard)) return tag == "?" ? NodeKind::plain : NodeKind::string;
    tag.remove_prefix(kStandard.size());
    if (tag == "null") return NodeKind::null;
    if (tag == "binary") return NodeKind::binary;
    return tag == "int" || tag == "float" || tag == "bool" || tag == "merge" ? NodeKind::plain : NodeKind::string;
  }

  // yaml-cpp takes text that it cannot place for a new document, without end if that text is a comma.
  [[nodiscard]] int line_of(const YAML::Mark& mark) const {
    if (mark.pos == separator_at_) {
      builder_.refuse(mark.line + 1, "not valid YAML: this belongs to nothing above it; check its indentation");
    }
    return mark.line + 1;
  }

  YamlBuilder& builder_;
  bool first_document_ = true;
  int separator_at_ = -1;
};

// What pasting from a page or an editor's settings leave behind, and nobody can see in yaml-cpp's message.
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

void walk_yaml(std::string& text, YamlBuilder& builder) {
  const int lines = static_cast<int>(std::ranges::count(text, '\n'));
  // yaml-cpp lets the end of the file close a quote, but not the start of another document.
  text += "---\n";
  MeteredText metered(text, builder);
  std::istream stream(&metered);
  YamlEvents events(builder);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) {
      builder.refuse(builder.last_line(), "not valid YAML: a quote that opens here or below is never closed");
    }
    if (const auto cause = unseen_cause(text, error.mark.line + 1))
      builder.refuse(cause->first, fmt::format("not valid YAML: {}", cause->second));
    // What follows a colon in yaml-cpp's messages is a piece of the file.
    builder.refuse(std::clamp(error.mark.line + 1, 1, lines),
                   "not valid YAML: " + error.msg.substr(0, error.msg.find(':')));
  }
}

}  // namespace

YamlTree YamlTree::read(std::string_view bytes, std::string_view file_name) {
  if (bytes.size() > kMaxFileBytes) fail("{} is larger than the limit of {} MiB", file_name, kMaxFileBytes >> 20);
  YamlBuilder builder(file_name, bytes.size());
  const bool utf16 = bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff");
  std::string text = utf16 ? clean_lines(from_utf16(bytes), builder) : clean_lines(bytes, builder);
  if (is_json_stream(text)) {
    walk_json(text, builder);
  } else {
    walk_yaml(text, builder);
  }
  return std::move(builder).finish();
}

}  // namespace kube
