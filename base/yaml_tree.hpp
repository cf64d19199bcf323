#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/yaml.hpp"

namespace base {

// A file's structure, before scalars are typed and aliases expanded. An alias shares its anchor's children, so the
// limits are checked while the tree is still no larger than the file.
class YamlTree {
 public:
  enum class Kind : std::uint8_t { null, plain, string, binary, list, map };

  struct Node {
    Kind kind = Kind::null;
    std::uint16_t height = 0;
    int line = 0;
    // A range of the text for a scalar, and of the nodes otherwise. A map's keys and values alternate.
    std::uint32_t first = 0;
    std::uint32_t size = 0;
  };

  struct Found {
    // Null if there is nothing at that place.
    const Node* node = nullptr;
    // Of its key or item; else of its nearest ancestor.
    int line = 0;
  };

  // Throws Error "file:line: cause".
  static YamlTree read(std::string_view bytes, std::string_view file_name, YamlParser parser);

  [[nodiscard]] const std::vector<Node>& documents() const { return documents_; }
  [[nodiscard]] const std::vector<Node>& inner_nodes() const { return nodes_; }
  [[nodiscard]] Found find(std::size_t document, std::string_view json_pointer) const;
  [[nodiscard]] std::string_view text(const Node& scalar) const {
    return std::string_view(text_).substr(scalar.first, scalar.size);
  }
  [[nodiscard]] std::span<const Node> children(const Node& parent) const {
    return std::span(nodes_).subspan(parent.first, parent.size);
  }

 private:
  friend class YamlBuilder;

  std::string text_;
  std::vector<Node> nodes_;
  std::vector<Node> documents_;
};

// Grows a tree from a parser's events, and refuses what passes a limit. Anchor 0 is no anchor.
class YamlBuilder {
 public:
  YamlBuilder(std::string_view file_name, std::size_t file_size) : file_name_(file_name), expanded_(file_size) {}

  void scalar(YamlTree::Kind kind, std::string_view text, int line, std::size_t anchor = 0);
  void open(YamlTree::Kind kind, int line, std::size_t anchor = 0);
  void close();
  void alias(std::size_t anchor, int line);
  YamlTree finish() &&;

  [[noreturn]] void refuse(int line, std::string_view cause) const;
  [[nodiscard]] int last_line() const { return last_line_; }

 private:
  struct Open {
    YamlTree::Node node;
    std::size_t anchor;
    std::size_t first_child;
    std::size_t weight_before;
    std::size_t json_bytes_before;
  };
  struct Anchored {
    YamlTree::Node node;
    // About the bytes that it takes when written out; 0 while it is still open.
    std::size_t weight = 0;
  };

  void count(int line, std::size_t height);
  [[nodiscard]] bool has_items(const YamlTree::Node& map) const;
  void remember(std::size_t anchor, const Anchored& anchored);

  std::string_view file_name_;
  YamlTree tree_;
  std::vector<Open> open_;
  std::vector<YamlTree::Node> pending_;
  std::vector<Anchored> anchors_;
  std::size_t expanded_;
  std::size_t weight_ = 0;
  // About what has been read takes as compact JSON, without its aliases.
  std::size_t json_bytes_ = 0;
  std::size_t values_ = 0;
  int last_line_ = 1;
};

}  // namespace base
