// Library functions as gopher-lua 1.1.1 has them. docs/reference/interpreters.md lists what still differs.

#include <cmath>
#include <limits>

#include "base/text.hpp"
#include "interpret/lua/go_format.hpp"
#include "interpret/lua/libraries.hpp"

namespace interpret::lua {
namespace {

FormatArgument format_argument_at(lua_State* state, int index) {
  using Type = FormatArgument::Type;
  FormatArgument argument{.type = Type::other, .text = as_text(state, index)};
  if (lua_isnil(state, index)) argument.type = Type::nil;
  if (lua_isboolean(state, index)) argument.type = Type::boolean;
  if (lua_type(state, index) == LUA_TSTRING) argument.type = Type::string;
  if (lua_type(state, index) == LUA_TNUMBER) argument.type = Type::number;
  argument.number = lua_tonumber(state, index);
  argument.numeric = lua_isnumber(state, index) != 0;
  return argument;
}

// These are built outside Lua's memory, and many arguments may be one long string.
void require_room(std::size_t bytes) {
  if (bytes > base::kMaxObjectBytes) base::fail("the text is larger than the limit of 16 MiB");
}

int string_format(lua_State* state) {
  std::vector<FormatArgument> arguments;
  std::size_t bytes = 0;
  for (int index = 2; index <= lua_gettop(state); ++index) {
    require_room(bytes += arguments.emplace_back(format_argument_at(state, index)).text.size());
  }
  push_string(state, go_format(string_argument(state, 1), arguments));
  return 1;
}

int string_char(lua_State* state) {
  std::string bytes;
  for (int index = 1; index <= lua_gettop(state); ++index) bytes += static_cast<char>(luaL_checkinteger(state, index));
  push_string(state, bytes);
  return 1;
}

// A range is cut to the list, and a number keeps all its digits.
int table_concat(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  const auto separator = lua_isnoneornil(state, 2) ? std::string_view() : string_argument(state, 2);
  const auto length = static_cast<lua_Integer>(lua_objlen(state, 1));
  const lua_Integer asked = luaL_optinteger(state, 3, 1);
  const lua_Integer first = std::max<lua_Integer>(std::min(asked, length), 1);
  const bool empty = lua_gettop(state) == 3 && asked != first;
  const lua_Integer last = empty ? 0 : std::min(luaL_optinteger(state, 4, length), length);
  std::string joined;
  for (lua_Integer at = first; at <= last; ++at) {
    Limits::of(state).enforce(state);
    lua_rawgeti(state, 1, static_cast<int>(at));
    if (lua_isstring(state, -1) == 0) {
      base::fail("invalid value ({}) at index {} in table for concat", luaL_typename(state, -1), at);
    }
    require_room(joined.append(as_text(state, -1)).append(at < last ? separator : "").size());
    lua_pop(state, 1);
  }
  push_string(state, joined);
  return 1;
}

// Like %, where Lua's own is fmod.
int math_mod(lua_State* state) {
  const double divisor = luaL_checknumber(state, 2);
  const double rest = std::fmod(luaL_checknumber(state, 1), divisor);
  lua_pushnumber(state, rest != 0 && (rest < 0) != (divisor < 0) ? rest + divisor : rest);
  return 1;
}

template <class Number, class... Radix>
std::optional<double> number_filling(std::string_view text, Radix... radix) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  return base::parse_as<Number>(text, radix...);
}

// Only text with a point is read as a real number, so "1e3", "inf" and "nan" are none.
std::optional<double> number_in(std::string_view text, std::optional<lua_Integer> base) {
  text.remove_prefix(std::min(text.find_first_not_of(" \n\t"), text.size()));
  text = text.substr(0, text.find_last_not_of(" \n\t") + 1);
  if (text.find('.') != std::string_view::npos) return number_filling<double>(text);
  if (!base && (text.starts_with("0x") || text.starts_with("0X")))
    return number_filling<std::int64_t>(text.substr(2), 16);
  const lua_Integer radix = base.value_or(10);
  return radix < 2 || radix > 36 ? std::nullopt : number_filling<std::int64_t>(text, static_cast<int>(radix));
}

int base_tonumber(lua_State* state) {
  luaL_checkany(state, 1);
  const auto base = lua_isnoneornil(state, 2) ? std::nullopt : std::optional(luaL_checkinteger(state, 2));
  std::optional<double> number;
  if (lua_type(state, 1) == LUA_TNUMBER) number = lua_tonumber(state, 1);
  if (lua_type(state, 1) == LUA_TSTRING) number = number_in(string_argument(state, 1), base);
  number ? lua_pushnumber(state, *number) : lua_pushnil(state);
  return 1;
}

}  // namespace

std::string as_text(lua_State* state, int index) {
  switch (lua_type(state, index)) {
    case LUA_TNUMBER:
      return number_as_text(lua_tonumber(state, index));
    case LUA_TSTRING:
      return std::string(string_argument(state, index));
    case LUA_TBOOLEAN:
      return lua_toboolean(state, index) != 0 ? "true" : "false";
    case LUA_TNIL:
      return "nil";
    default:
      return fmt::format("{}: {}", luaL_typename(state, index), lua_topointer(state, index));
  }
}

void match_gopher_lua(lua_State* state) {
  lua_register(state, "tonumber", guarded<base_tonumber>);
  lua_getglobal(state, "string");
  set_functions(state, {{"format", guarded<string_format>}, {"char", guarded<string_char>}});
  lua_getglobal(state, "table");
  set_functions(state, {{"concat", guarded<table_concat>}});
  lua_getglobal(state, "math");
  set_functions(state, {{"mod", math_mod}});
  lua_pushnumber(state, std::numeric_limits<double>::max());
  lua_setfield(state, -2, "huge");
  lua_pop(state, 3);
}

}  // namespace interpret::lua
