#include "base/yaml.hpp"

#include <cmath>
#include <ranges>
#include <set>

#include <boost/locale/encoding_utf.hpp>

#include "base/error.hpp"
#include "base/text.hpp"
#include "base/yaml_scalar.hpp"
#include "base/yaml_tree.hpp"

namespace base {
namespace {

using YamlNode = YamlTree::Node;
using YamlKind = YamlTree::Kind;

class YamlExpander {
 public:
  YamlExpander(const YamlTree& tree, std::string_view file_name, YamlOptions options)
      : tree_(tree), file_name_(file_name), options_(options) {}

  [[nodiscard]] Json value(const YamlNode& node) const {
    switch (node.kind) {
      case YamlKind::null:
        return nullptr;
      case YamlKind::plain:
        return plain(node);
      case YamlKind::string:
        return Json(tree_.text(node));
      case YamlKind::binary:
        return binary(node);
      case YamlKind::list:
        return list(node);
      case YamlKind::map:
        return map(node);
    }
    return nullptr;
  }

 private:
  [[nodiscard]] Json plain(const YamlNode& node) const {
    Json typed = typed_scalar(tree_.text(node));
    if (options_.scalars_as_text && !typed.is_null()) return Json(tree_.text(node));
    if (typed.is_double() && !std::isfinite(typed.get_double())) refuse(node, "JSON has no infinity or NaN; quote it");
    return typed;
  }

  [[nodiscard]] Json binary(const YamlNode& node) const {
    const auto bytes = from_base64(tree_.text(node));
    if (!bytes) refuse(node, "a !!binary value is not base64");
    if (boost::locale::conv::utf_to_utf<char>(*bytes) != *bytes) refuse(node, "a !!binary value is not UTF-8 text");
    return Json(*bytes);
  }

  [[nodiscard]] Array list(const YamlNode& node) const {
    Array values;
    values.reserve(node.size);
    for (const auto& child : tree_.children(node)) values.push_back(value(child));
    return values;
  }

  [[nodiscard]] Object map(const YamlNode& node) const {
    const auto children = tree_.children(node);
    Object values(children.size() / 2);
    std::set<std::string> written;
    for (std::size_t i = 0; i + 1 < children.size(); i += 2) {
      if (children[i].kind == YamlKind::plain && tree_.text(children[i]) == "<<") {
        merge(children[i + 1], values);
        continue;
      }
      const std::string name = key(children[i]);
      if (options_.refuse_duplicate_keys && !written.insert(name).second) {
        refuse(children[i], fmt::format("duplicate key \"{}\"", printable(shortened(name, 80))));
      }
      values[name] = value(children[i + 1]);
    }
    return values;
  }

  [[nodiscard]] std::string key(const YamlNode& node) const {
    const Json name = value(node);
    if (name.is_structured()) refuse(node, "a key is a map or a list; is this a template that was not filled in?");
    if (name.is_null()) refuse(node, "a key is empty or null");
    return name.is_string() ? std::string(text(name)) : to_json(name);
  }

  // In kubectl a merge beats the keys above it, and of a list of maps the first wins.
  void merge(const YamlNode& source, Object& into) const {
    const auto maps = source.kind == YamlKind::list ? tree_.children(source) : std::span(&source, 1);
    for (const YamlNode& each : std::views::reverse(maps)) {
      if (each.kind != YamlKind::map) refuse(each, "<< takes a map or a list of maps");
      for (auto& field : map(each)) into[field.key()] = std::move(field.value());
    }
  }

  [[noreturn]] void refuse(const YamlNode& node, std::string_view cause) const {
    fail("{}:{}: {}", file_name_, node.line, cause);
  }

  const YamlTree& tree_;
  std::string_view file_name_;
  YamlOptions options_;
};

}  // namespace

int YamlDocument::line_of(std::string_view json_pointer) const {
  return tree ? tree->find(index, json_pointer).line : 1;
}

bool YamlDocument::repeats(std::string_view key) const {
  if (!tree || tree->documents()[index].kind != YamlKind::map) return false;
  const auto children = tree->children(tree->documents()[index]);
  int count = 0;
  for (std::size_t i = 0; i < children.size(); i += 2) count += tree->text(children[i]) == key ? 1 : 0;
  return count > 1;
}

std::vector<YamlDocument> parse_yaml(std::string_view text, std::string_view file_name, YamlOptions options) {
  const auto tree = std::make_shared<const YamlTree>(YamlTree::read(text, file_name, options.parser));
  const YamlExpander expander(*tree, file_name, options);
  std::vector<YamlDocument> documents;
  for (std::size_t index = 0; index < tree->documents().size(); ++index) {
    Json value = expander.value(tree->documents()[index]);
    if (!value.is_null()) documents.push_back({std::move(value), tree, index});
  }
  return documents;
}

bool has_plain_scalar(std::string_view yaml, std::string_view scalar) try {
  const YamlTree tree = YamlTree::read(yaml, "", YamlParser::libyaml);
  const auto is_it = [&](const YamlNode& node) { return node.kind == YamlKind::plain && tree.text(node) == scalar; };
  return std::ranges::any_of(tree.inner_nodes(), is_it);
} catch (const Error&) {
  return false;
}

}  // namespace base
