#pragma once

#include <functional>
#include <string>
#include <string_view>

// Cut a body that arrives in arbitrary pieces into single objects. Both throw Error past kMaxObjectBytes.
namespace kube {

using FrameHandler = std::function<void(std::string_view)>;

// A watch: one event on each line. Blank lines are skipped.
class LineSplitter {
 public:
  explicit LineSplitter(FrameHandler each) : each_(std::move(each)) {}
  void feed(std::string_view piece);

 private:
  FrameHandler each_;
  std::string partial_;
};

// A list: the objects in its top-level `items`.
class ListSplitter {
 public:
  explicit ListSplitter(FrameHandler each) : each_(std::move(each)) {}
  void feed(std::string_view piece);
  // All the rest, with each item replaced by a 0. It parses only if the list was whole.
  [[nodiscard]] const std::string& envelope() const { return envelope_; }

 private:
  std::size_t skip_string(std::string_view piece, std::size_t from);
  [[nodiscard]] bool follows_items_key() const;

  FrameHandler each_;
  std::string envelope_;
  std::string item_;
  long depth_ = 0;
  bool in_string_ = false;
  bool escaped_ = false;
  bool in_items_ = false;
  bool in_item_ = false;
};

}  // namespace kube
