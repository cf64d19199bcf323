#include <algorithm>
#include <cstring>
#include <span>

#include "interpret/lua/libraries.hpp"
#include "interpret/lua/pattern.hpp"

namespace interpret::lua {
namespace {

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
