#include "interpret/lua/continue.hpp"

#include <algorithm>
#include <cctype>
#include <map>
#include <vector>

#include "base/error.hpp"

namespace interpret::lua {
namespace {

bool is_word_character(char each) { return std::isalnum(static_cast<unsigned char>(each)) != 0 || each == '_'; }

// The length of the [==[ ]==] that `text` starts with, or 0.
std::size_t long_bracket_length(std::string_view text) {
  const auto second = text.find_first_not_of('=', 1);
  if (!text.starts_with('[') || second == std::string_view::npos || text[second] != '[') return 0;
  const auto close = text.find("]" + std::string(second - 1, '=') + "]", second);
  return close == std::string_view::npos ? text.size() : close + second + 1;
}

std::size_t token_length(std::string_view text) {
  if (text.starts_with("--")) {
    const auto bracket = long_bracket_length(text.substr(2));
    return bracket > 0 ? bracket + 2 : std::min(text.find_first_of("\r\n"), text.size());
  }
  if (text[0] == '"' || text[0] == '\'') {
    std::size_t end = 1;
    while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
    return std::min(end + 1, text.size());
  }
  if (is_word_character(text[0])) return std::ranges::find_if_not(text, is_word_character) - text.begin();
  return text.starts_with("::") ? 2 : std::max<std::size_t>(1, long_bracket_length(text));
}

// Without space and comments.
std::vector<std::string_view> tokens_of(std::string_view script) {
  std::vector<std::string_view> tokens;
  while (!script.empty()) {
    const auto token = script.substr(0, token_length(script));
    script.remove_prefix(token.size());
    if (std::isspace(static_cast<unsigned char>(token[0])) == 0 && !token.starts_with("--")) {
      tokens.push_back(token);
    }
  }
  return tokens;
}

// The body goes inside `repeat ... until true`, so that a goto can be a break. A real break sets a flag as it leaves.
class GotoRewriter {
 public:
  explicit GotoRewriter(std::string_view script) : script_(script), tokens_(tokens_of(script)) {
    std::erase(tokens_, ";");
  }

  std::string rewrite() {
    for (std::size_t i = 0; i < tokens_.size(); ++i) take(i);
    if (!scopes_.front().gotos.empty()) refuse(scopes_.front().gotos.front());
    std::string out;
    std::size_t copied = 0;
    for (const auto& [index, replacement] : edits_) {
      out.append(script_.substr(copied, offset_of(index) - copied)).append(replacement);
      copied = offset_of(index) + tokens_[index].size();
    }
    return out.append(script_.substr(copied));
  }

 private:
  struct Block {
    // Whether it has an entry in scopes_.
    bool scope = false;
    // A `for` or `while` in it is waiting for its `do`.
    bool loop_ahead = false;
  };
  // What a break or a goto cannot leave: a loop's body, or a function.
  struct Scope {
    std::size_t opener = 0;
    std::vector<std::size_t> gotos;
    std::vector<std::size_t> breaks;
  };

  [[nodiscard]] std::string_view token(std::size_t index) const { return index < tokens_.size() ? tokens_[index] : ""; }

  void take(std::size_t index) {
    const auto word = tokens_[index];
    if (word == "for" || word == "while") blocks_.back().loop_ahead = true;
    if (word == "do") open(index, std::exchange(blocks_.back().loop_ahead, false));
    if (word == "if" || word == "function" || word == "repeat") open(index, word != "if");
    if ((word == "end" || word == "until") && blocks_.size() > 1) close(index);
    if (word == "break") scopes_.back().breaks.push_back(index);
    if (word == "goto" && index + 1 < tokens_.size() && is_word_character(tokens_[index + 1][0])) {
      scopes_.back().gotos.push_back(index);
    }
    if (word == "::" && token(index + 2) == "::" && token(index + 3) != "::" && !ends_loop(index + 3)) refuse(index);
  }

  [[nodiscard]] bool ends_loop(std::size_t index) const {
    return token(index) == "end" && blocks_.back().scope && token(scopes_.back().opener) == "do";
  }

  void open(std::size_t index, bool scope) {
    blocks_.push_back({.scope = scope});
    if (scope) scopes_.push_back({.opener = index});
  }

  void close(std::size_t index) {
    const bool labelled = ends_loop(index) && token(index - 1) == "::" && token(index - 3) == "::";
    const bool was_scope = blocks_.back().scope;
    blocks_.pop_back();
    if (!was_scope) return;
    const Scope scope = std::move(scopes_.back());
    scopes_.pop_back();
    for (const auto jump : scope.gotos) {
      if (!labelled || token(jump + 1) != token(index - 2)) refuse(jump);
      edits_[jump] = "do break";
      edits_[jump + 1] = "end";
    }
    if (!labelled) return;
    for (const auto exit : scope.breaks) edits_[exit] = "do __leave_loop = true break end";
    edits_[scope.opener] = "do local __leave_loop repeat";
    edits_[index - 3] = " until true";
    edits_[index - 2] = " if __leave_loop then";
    edits_[index - 1] = " break end ";
  }

  [[nodiscard]] std::size_t offset_of(std::size_t index) const {
    return static_cast<std::size_t>(tokens_[index].data() - script_.data());
  }

  [[noreturn]] void refuse(std::size_t index) const {
    base::fail("line {}: goto is supported only to a label at the end of the innermost for or while loop",
               std::ranges::count(script_.substr(0, offset_of(index)), '\n') + 1);
  }

  std::string_view script_;
  std::vector<std::string_view> tokens_;
  std::vector<Block> blocks_{1};
  std::vector<Scope> scopes_{1};
  std::map<std::size_t, std::string_view> edits_;
};

}  // namespace

std::string without_empty_statements(std::string_view script) {
  std::string out(script);
  bool statement_ended = true;
  bool in_signature = false;
  for (const auto token : tokens_of(script)) {
    if (token == ";" && statement_ended) out[static_cast<std::size_t>(token.data() - script.data())] = ' ';
    statement_ended = token == ";" || token == "do" || token == "then" || token == "else" || token == "repeat" ||
                      (token == ")" && in_signature);
    in_signature = token == "function" || (in_signature && token != ")");
  }
  return out;
}

std::string without_goto(std::string_view script) {
  if (script.find("::") == std::string_view::npos && script.find("goto") == std::string_view::npos) {
    return std::string(script);
  }
  return GotoRewriter(script).rewrite();
}

}  // namespace interpret::lua
