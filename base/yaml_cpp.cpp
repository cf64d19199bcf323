// The configuration file is read by yaml-cpp.

#include <sstream>

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include "base/yaml_parsers.hpp"

namespace base {
namespace {

// yaml-cpp queues every token of a bracketed value, at about 200 bytes each, before it reports the first.
constexpr std::size_t kMaxYamlCppBytes = 512 << 10;

class YamlEvents : public YAML::EventHandler {
 public:
  explicit YamlEvents(YamlBuilder& builder) : builder_(builder) {}

 private:
  using Tag = const std::string&;
  using Style = YAML::EmitterStyle::value;

  void OnDocumentStart(const YAML::Mark& mark) override { separator_at_ = first_document_ ? -1 : mark.pos; }
  void OnDocumentEnd() override { first_document_ = false; }
  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    builder_.scalar(YamlTree::Kind::null, "", line_of(mark), anchor);
  }
  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override { builder_.alias(anchor, line_of(mark)); }
  void OnScalar(const YAML::Mark& mark, Tag tag, YAML::anchor_t anchor, const std::string& value) override {
    builder_.scalar(tag == "?" ? YamlTree::Kind::plain : kind_for_tag(tag), value, line_of(mark), anchor);
  }
  void OnSequenceStart(const YAML::Mark& mark, Tag /*tag*/, YAML::anchor_t anchor, Style /*style*/) override {
    builder_.open(YamlTree::Kind::list, line_of(mark), anchor);
  }
  void OnSequenceEnd() override { builder_.close(); }
  void OnMapStart(const YAML::Mark& mark, Tag /*tag*/, YAML::anchor_t anchor, Style /*style*/) override {
    builder_.open(YamlTree::Kind::map, line_of(mark), anchor);
  }
  void OnMapEnd() override { builder_.close(); }

  // yaml-cpp takes text that it cannot place for a new document, without end if that text is a comma.
  [[nodiscard]] int line_of(const YAML::Mark& mark) const {
    if (mark.pos == separator_at_) throw YamlSyntaxError(mark.line + 1, kYamlStrayText);
    return mark.line + 1;
  }

  YamlBuilder& builder_;
  bool first_document_ = true;
  int separator_at_ = -1;
};

}  // namespace

void walk_with_yaml_cpp(const std::string& text, YamlBuilder& builder) {
  if (text.size() > kMaxYamlCppBytes) builder.refuse(1, "the file is larger than the limit of 512 KiB");
  // yaml-cpp lets the end of the file close a quote, but not the start of another document.
  std::istringstream stream(text + "---\n");
  YamlEvents events(builder);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(events)) {
    }
  } catch (const YAML::Exception& error) {
    if (error.msg == YAML::ErrorMsg::DOC_IN_SCALAR) throw YamlSyntaxError(builder.last_line(), kYamlQuoteNeverClosed);
    // What follows a colon in yaml-cpp's messages is a piece of the file.
    throw YamlSyntaxError(error.mark.line + 1, error.msg.substr(0, error.msg.find(':')));
  }
}

}  // namespace base
