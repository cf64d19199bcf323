#include <algorithm>
#include <bitset>
#include <cctype>
#include <cstdint>
#include <cstring>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/error.hpp"
#include "base/text.hpp"
#include "interpret/lua/libraries.hpp"

namespace interpret::lua {
namespace {

using ByteSet = std::bitset<256>;

constexpr std::size_t kMaxPatternBytes = 4096;
constexpr std::size_t kMaxCaptures = 32;
constexpr std::size_t kWorkPerPulse = 4096;
constexpr std::size_t kNoMatch = std::string_view::npos;

std::size_t byte_of(char each) { return static_cast<unsigned char>(each); }

// What follows a %: a class such as d, its complement D, or a character that stands for itself.
ByteSet escaped_set(char letter) {
  constexpr std::string_view kLetters = "acdlpsuwxz";
  constexpr auto kTests = std::to_array<int (*)(int)>({isalpha, iscntrl, isdigit, islower, ispunct, isspace, isupper,
                                                       isalnum, isxdigit, [](int each) { return each == 0 ? 1 : 0; }});
  ByteSet set;
  const auto index = kLetters.find(static_cast<char>(std::tolower(static_cast<unsigned char>(letter))));
  if (index == std::string_view::npos) return set.set(byte_of(letter));
  for (int each = 0; each < 128; ++each) set[each] = kTests.at(index)(each) != 0;
  return letter == kLetters[index] ? set : ~set;
}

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

class Pattern::Compiler {
 public:
  Compiler(Pattern& pattern, std::string_view text) : pattern_(pattern), rest_(text) {}

  void compile() {
    while (!rest_.empty()) pattern_.steps_.push_back(step());
    if (!open_.empty()) base::fail("unfinished capture");
  }

 private:
  bool skip(std::string_view prefix) {
    if (!rest_.starts_with(prefix)) return false;
    rest_.remove_prefix(prefix.size());
    return true;
  }

  char take() {
    if (rest_.empty()) base::fail("malformed pattern (it ends too soon)");
    return base::take_front(rest_, 1)[0];
  }

  std::size_t new_capture() {
    if (pattern_.captures_ == kMaxCaptures) base::fail("too many captures");
    return ++pattern_.captures_;
  }

  Step step() {
    if (skip("()")) return {.op = Op::position, .capture = new_capture()};
    if (skip("(")) return {.op = Op::open, .capture = open_.emplace_back(new_capture())};
    if (skip(")")) {
      if (open_.empty()) base::fail("invalid pattern capture");
      const Step close{.op = Op::close, .capture = open_.back()};
      open_.pop_back();
      return close;
    }
    if (rest_ == "$" && skip("$")) return {.op = Op::end};
    if (skip("%b")) return {.op = Op::balanced, .opener = take(), .closer = take()};
    if (skip("%f")) {
      if (!skip("[")) base::fail("missing '[' after '%f' in pattern");
      return {.op = Op::frontier, .set = bracketed()};
    }
    if (rest_.size() > 1 && rest_[0] == '%' && rest_[1] >= '0' && rest_[1] <= '9') return back_reference();
    return run_of(single());
  }

  Step back_reference() {
    take();
    const auto capture = static_cast<std::size_t>(take() - '0');
    if (capture == 0 || capture > pattern_.captures_ || std::ranges::count(open_, capture) > 0) {
      base::fail("invalid capture index");
    }
    return {.op = Op::repeat_capture, .capture = capture};
  }

  Step run_of(const ByteSet& set) {
    if (skip("*")) return {.set = set, .least = 0, .most = kNoMatch};
    if (skip("+")) return {.set = set, .most = kNoMatch};
    if (skip("?")) return {.set = set, .least = 0};
    if (skip("-")) return {.op = Op::lazy, .set = set};
    return {.set = set};
  }

  ByteSet single() {
    if (skip(".")) return ByteSet().set();
    if (skip("%")) return escaped_set(take());
    if (skip("[")) return bracketed();
    return ByteSet().set(byte_of(take()));
  }

  // A ] that comes first is a member, not the end.
  ByteSet bracketed() {
    const bool complement = skip("^");
    ByteSet set;
    for (bool first = true; first || !skip("]"); first = false) {
      if (skip("%")) {
        set |= escaped_set(take());
        continue;
      }
      const std::size_t low = byte_of(take());
      const std::size_t high = !rest_.starts_with("-]") && skip("-") ? byte_of(take()) : low;
      for (std::size_t each = low; each <= high; ++each) set.set(each);
    }
    return complement ? ~set : set;
  }

  Pattern& pattern_;
  std::string_view rest_;
  std::vector<std::size_t> open_;
};

// Backtracks over a stack of its own, which holds at most one choice for each step.
class Pattern::Search {
 public:
  Search(const Pattern& pattern, std::string_view subject, const std::function<void()>& pulse)
      : steps_(pattern.steps_), subject_(subject), pulse_(pulse), spans_(pattern.captures_ + 1) {}

  std::optional<Match> from(std::size_t start) {
    std::size_t step = 0;
    for (std::size_t at = start; step < steps_.size() || at == kNoMatch;) {
      spend(1);
      if (at != kNoMatch) {
        at = advance(step++, at);
        spans_[0].end = at;
      } else if (choices_.empty()) {
        return std::nullopt;
      } else {
        step = choices_.back().step + 1;
        spans_[0].end = at = reconsider();
      }
    }
    spans_[0] = {.begin = start, .end = steps_.empty() ? start : spans_[0].end};
    return spans_;
  }

 private:
  // A run that now ends at `at`. A greedy one may shrink to `shortest`; a lazy one may grow.
  struct Choice {
    std::size_t step;
    std::size_t at;
    std::size_t shortest;
  };

  void spend(std::size_t work) {
    work_ += work;
    if (work_ < kWorkPerPulse) return;
    work_ = 0;
    pulse_();
  }

  [[nodiscard]] bool fits(const Step& step, std::size_t at) const {
    return at < subject_.size() && step.set[byte_of(subject_[at])];
  }

  std::size_t advance(std::size_t index, std::size_t at) {
    const Step& step = steps_[index];
    Span& span = spans_[step.capture];
    switch (step.op) {
      case Op::greedy:
        return longest_run(index, at);
      case Op::lazy:
        choices_.push_back({.step = index, .at = at, .shortest = at});
        return at;
      case Op::open:
      case Op::position:
        span = {.begin = at, .end = at, .position = step.op == Op::position};
        return at;
      case Op::close:
        return span.end = at;
      case Op::repeat_capture: {
        const auto captured = subject_.substr(span.begin, span.end - span.begin);
        spend(captured.size());
        return !span.position && subject_.substr(at).starts_with(captured) ? at + captured.size() : kNoMatch;
      }
      case Op::balanced:
        return balanced(step, at);
      case Op::frontier: {
        const bool before = step.set[at == 0 ? 0 : byte_of(subject_[at - 1])];
        return !before && step.set[at == subject_.size() ? 0 : byte_of(subject_[at])] ? at : kNoMatch;
      }
      case Op::end:
        break;
    }
    return at == subject_.size() ? at : kNoMatch;
  }

  std::size_t longest_run(std::size_t index, std::size_t at) {
    const Step& step = steps_[index];
    std::size_t length = 0;
    while (length < step.most && fits(step, at + length)) ++length;
    spend(length);
    if (length < step.least) return kNoMatch;
    if (length > step.least) choices_.push_back({.step = index, .at = at + length, .shortest = at + step.least});
    return at + length;
  }

  std::size_t balanced(const Step& step, std::size_t at) {
    if (!subject_.substr(at).starts_with(step.opener)) return kNoMatch;
    for (std::size_t depth = 1; ++at < subject_.size();) {
      spend(1);
      if (subject_[at] == step.closer) {
        if (--depth == 0) return at + 1;
      } else if (subject_[at] == step.opener) {
        ++depth;
      }
    }
    return kNoMatch;
  }

  // The next length of the latest run, if it has one.
  std::size_t reconsider() {
    Choice& choice = choices_.back();
    const Step& step = steps_[choice.step];
    if (step.op == Op::lazy && fits(step, choice.at)) return ++choice.at;
    if (step.op == Op::greedy && choice.at > choice.shortest) return --choice.at;
    choices_.pop_back();
    return kNoMatch;
  }

  const std::vector<Step>& steps_;
  std::string_view subject_;
  const std::function<void()>& pulse_;
  Match spans_;
  std::vector<Choice> choices_;
  std::size_t work_ = 0;
};

Pattern::Pattern(std::string_view text, bool may_anchor) : anchored_(may_anchor && text.starts_with('^')) {
  if (text.size() > kMaxPatternBytes) base::fail("a pattern is longer than the limit of {} bytes", kMaxPatternBytes);
  Compiler(*this, text.substr(anchored_ ? 1 : 0)).compile();
}

std::optional<Pattern::Match> Pattern::find(std::string_view subject, std::size_t from,
                                            const std::function<void()>& pulse) const {
  Search search(*this, subject, pulse);
  for (std::size_t start = from; start <= subject.size(); ++start) {
    if (auto match = search.from(start); match || anchored_) return match;
  }
  return std::nullopt;
}

std::optional<Pattern::Match> search(lua_State* state, const Pattern& pattern, std::string_view subject,
                                     std::size_t from) {
  return pattern.find(subject, from, [state] { Limits::of(state).enforce(state); });
}

int push_spans(lua_State* state, std::string_view subject, const Pattern::Match& match, std::size_t first) {
  luaL_checkstack(state, static_cast<int>(match.size()), "too many captures");
  for (const auto& span : std::span(match).subspan(first)) {
    if (span.position) {
      lua_pushinteger(state, static_cast<lua_Integer>(span.begin + 1));
    } else {
      push_string(state, subject.substr(span.begin, span.end - span.begin));
    }
  }
  return static_cast<int>(match.size() - first);
}

int push_captures_or_whole(lua_State* state, std::string_view subject, const Pattern::Match& match) {
  return push_spans(state, subject, match, match.size() > 1 ? 1 : 0);
}

int push_no_match(lua_State* state) {
  lua_pushnil(state);
  return 1;
}

// The third argument counts from 1, or from the end if it is negative.
std::size_t start_argument(lua_State* state, std::string_view subject) {
  const lua_Integer size = std::ssize(subject);
  const lua_Integer start = luaL_optinteger(state, 3, 1);
  return static_cast<std::size_t>(std::clamp<lua_Integer>(start < 0 ? size + start : start - 1, 0, size));
}

std::optional<Pattern::Match> find_plain(std::string_view subject, std::string_view wanted, std::size_t from) {
  // Unlike string_view::find, this takes linear time.
  const void* found = memmem(subject.data() + from, subject.size() - from, wanted.data(), wanted.size());
  if (found == nullptr) return std::nullopt;
  const auto begin = static_cast<std::size_t>(static_cast<const char*>(found) - subject.data());
  return Pattern::Match{{.begin = begin, .end = begin + wanted.size()}};
}

int string_find(lua_State* state) {
  const auto subject = string_argument(state, 1);
  const auto text = string_argument(state, 2);
  // As in Karmada's Lua, the empty pattern is found at the beginning, whatever the start.
  const auto from = text.empty() ? 0 : start_argument(state, subject);
  const bool plain = lua_toboolean(state, 4) != 0 || text.find_first_of("^$*+?.([%-") == std::string_view::npos;
  const auto match = plain ? find_plain(subject, text, from) : search(state, Pattern(text, true), subject, from);
  if (!match) return push_no_match(state);
  lua_pushinteger(state, static_cast<lua_Integer>(match->front().begin + 1));
  lua_pushinteger(state, static_cast<lua_Integer>(match->front().end));
  return 2 + push_spans(state, subject, *match, 1);
}

int string_match(lua_State* state) {
  const auto subject = string_argument(state, 1);
  const auto match = search(state, Pattern(string_argument(state, 2), true), subject, start_argument(state, subject));
  return match ? push_captures_or_whole(state, subject, *match) : push_no_match(state);
}

// Its upvalues are the subject, the pattern and where to go on.
int next_match(lua_State* state) {
  const auto subject = string_argument(state, lua_upvalueindex(1));
  const Pattern pattern(string_argument(state, lua_upvalueindex(2)), false);
  const auto match =
      search(state, pattern, subject, static_cast<std::size_t>(lua_tointeger(state, lua_upvalueindex(3))));
  if (!match) return 0;
  lua_pushinteger(state, static_cast<lua_Integer>(std::max(match->front().end, match->front().begin + 1)));
  lua_replace(state, lua_upvalueindex(3));
  return push_captures_or_whole(state, subject, *match);
}

int string_gmatch(lua_State* state) {
  luaL_checkstring(state, 1);
  luaL_checkstring(state, 2);
  lua_settop(state, 2);
  lua_pushinteger(state, 0);
  lua_pushcclosure(state, guarded<next_match>, 3);
  return 1;
}

}  // namespace

void add_pattern_functions(lua_State* state) {
  set_functions(state, {{"find", guarded<string_find>}, {"match", guarded<string_match>}});
  set_functions(state, {{"gmatch", string_gmatch}, {"gfind", string_gmatch}});
}

}  // namespace interpret::lua
