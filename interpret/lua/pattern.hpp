#pragma once

#include <bitset>
#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

namespace interpret::lua {

// A Lua 5.1 pattern. Lua's own matcher can neither be interrupted nor be kept from overflowing the stack.
class Pattern {
 public:
  struct Span {
    std::size_t begin = 0;
    std::size_t end = 0;
    // A capture of the form (), which yields `begin`.
    bool position = false;
  };
  // The whole match, then each capture.
  using Match = std::vector<Span>;

  // Throws base::Error. In gmatch a leading ^ is an ordinary character.
  Pattern(std::string_view text, bool may_anchor);

  // The first match at or after `from`. `pulse` is called now and then, and may throw to end the search.
  [[nodiscard]] std::optional<Match> find(std::string_view subject, std::size_t from,
                                          const std::function<void()>& pulse) const;

 private:
  enum class Op : std::uint8_t { greedy, lazy, open, close, position, repeat_capture, balanced, frontier, end };
  struct Step {
    Op op = Op::greedy;
    std::bitset<256> set;
    std::size_t least = 1;
    std::size_t most = 1;
    std::size_t capture = 0;
    char opener = 0;
    char closer = 0;
  };
  class Compiler;
  class Search;

  std::vector<Step> steps_;
  std::size_t captures_ = 0;
  bool anchored_ = false;
};

}  // namespace interpret::lua
