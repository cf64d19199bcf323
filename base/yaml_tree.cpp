#include "base/yaml_tree.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/json_patch.hpp"

namespace base {
namespace {

// What a value takes beside its own text: indentation, punctuation and the end of its line.
constexpr std::size_t kBytesAroundValue = 16;
constexpr std::size_t kMaxValues = 8'000'000;

}  // namespace

YamlTree::Found YamlTree::find(std::size_t document, std::string_view json_pointer) const {
  Found found{&documents_[document], documents_[document].line};
  for (const auto& step : parse_pointer(json_pointer).value_or(Pointer())) {
    const Node* parent = std::exchange(found.node, nullptr);
    if (parent->kind == Kind::list) {
      if (const auto item = list_index(step, parent->size))
        found = {&children(*parent)[*item], children(*parent)[*item].line};
    } else if (parent->kind == Kind::map) {
      const auto fields = children(*parent);
      for (std::size_t i = 0; i + 1 < fields.size(); i += 2) {
        if (text(fields[i]) == step) found = {&fields[i + 1], fields[i].line};
      }
    }
    if (found.node == nullptr) break;
  }
  return found;
}

void YamlBuilder::scalar(YamlTree::Kind kind, std::string_view text, int line, std::size_t anchor) {
  count(line, 0);
  if (text.size() > kMaxObjectBytes) {
    refuse(line, fmt::format("a value is larger than the limit of {} MiB", kMaxObjectBytes >> 20));
  }
  pending_.push_back({.kind = kind,
                      .line = line,
                      .first = static_cast<std::uint32_t>(tree_.text_.size()),
                      .size = static_cast<std::uint32_t>(text.size())});
  tree_.text_ += text;
  json_bytes_ += text.size() + (kind == YamlTree::Kind::string ? 3 : 1);
  weight_ += text.size() + kBytesAroundValue;
  remember(anchor, {pending_.back(), text.size() + kBytesAroundValue});
}

void YamlBuilder::open(YamlTree::Kind kind, int line, std::size_t anchor) {
  count(line, 1);
  open_.push_back({{.kind = kind, .height = 1, .line = line}, anchor, pending_.size(), weight_, json_bytes_});
  json_bytes_ += 2;
  weight_ += kBytesAroundValue;
  remember(anchor, {});
}

void YamlBuilder::close() {
  auto [node, anchor, first_child, weight_before, json_bytes_before] = open_.back();
  open_.pop_back();
  node.first = static_cast<std::uint32_t>(tree_.nodes_.size());
  node.size = static_cast<std::uint32_t>(pending_.size() - first_child);
  for (const auto& child : std::span(pending_).subspan(first_child)) {
    node.height = std::max<std::uint16_t>(node.height, child.height + 1);
    tree_.nodes_.push_back(child);
  }
  // Before it is built, which takes many times its size. Only a List may be larger than an object.
  if (node.kind == YamlTree::Kind::map && json_bytes_ - json_bytes_before > kMaxObjectBytes && !has_items(node)) {
    refuse(node.line, fmt::format("an object is larger than the limit of {} MiB", kMaxObjectBytes >> 20));
  }
  pending_.resize(first_child);
  pending_.push_back(node);
  remember(anchor, {node, weight_ - weight_before});
}

void YamlBuilder::alias(std::size_t anchor, int line) {
  if (anchor >= anchors_.size() || anchors_[anchor].weight == 0) refuse(line, "an alias stands inside its own anchor");
  auto [node, weight] = anchors_[anchor];
  count(line, node.height);
  weight_ += weight;
  expanded_ += weight;
  if (expanded_ > kMaxFileBytes) {
    refuse(line,
           fmt::format("with its aliases expanded, the file is larger than the limit of {} MiB", kMaxFileBytes >> 20));
  }
  node.line = line;
  pending_.push_back(node);
}

YamlTree YamlBuilder::finish() && {
  tree_.documents_ = std::move(pending_);
  return std::move(tree_);
}

void YamlBuilder::refuse(int line, std::string_view cause) const { fail("{}:{}: {}", file_name_, line, cause); }

void YamlBuilder::count(int line, std::size_t height) {
  last_line_ = line;
  if (open_.size() + height > kMaxDepth) refuse(line, fmt::format("nested deeper than the limit of {}", kMaxDepth));
  if (++values_ > kMaxValues) refuse(line, fmt::format("more keys and values than the limit of {}", kMaxValues));
}

bool YamlBuilder::has_items(const YamlTree::Node& map) const {
  const auto children = tree_.children(map);
  for (std::size_t i = 0; i < children.size(); i += 2) {
    if (children[i].height == 0 && tree_.text(children[i]) == "items") return true;
  }
  return false;
}

void YamlBuilder::remember(std::size_t anchor, const Anchored& anchored) {
  if (anchor == 0) return;
  if (anchor >= anchors_.size()) anchors_.resize(anchor + 1);
  anchors_[anchor] = anchored;
}

}  // namespace base
