#include "base/log.hpp"
#include "base/text.hpp"
#include "interpret/lua/libraries.hpp"

namespace interpret::lua {
namespace {

using FunctionNames = std::initializer_list<const char*>;

// No list that fits in memory is longer. A sparse table can claim to be, and Lua would walk all of it in one step.
constexpr lua_Integer kLongestList = 4'000'000;
constexpr int kMostPrintedLines = 20;

// These three work on the table on top of the stack.
void withhold(lua_State* state, FunctionNames names) {
  for (const char* name : names) {
    lua_pushfstring(state, "%s is not available to scripts", name);
    lua_pushcclosure(state, [](lua_State* inner) -> int { raise(inner, lua_tostring(inner, lua_upvalueindex(1))); }, 1);
    lua_setfield(state, -2, name);
  }
}

void remove_fields(lua_State* state, FunctionNames names) {
  for (const char* name : names) {
    lua_pushnil(state);
    lua_setfield(state, -2, name);
  }
}

// The wrapper ends with call_wrapped().
void wrap(lua_State* state, const char* name, lua_CFunction wrapper) {
  lua_getfield(state, -1, name);
  lua_pushcclosure(state, wrapper, 1);
  lua_setfield(state, -2, name);
}

// In the wrapper's own frame, so that an error names the script's line. None of the wrapped functions has upvalues.
int call_wrapped(lua_State* state) { return lua_tocfunction(state, lua_upvalueindex(1))(state); }

int base_tostring(lua_State* state) {
  luaL_checkany(state, 1);
  push_string(state, as_text(state, 1));
  return 1;
}

// Its upvalue is the number of lines left.
int base_print(lua_State* state) {
  const auto left = lua_tointeger(state, lua_upvalueindex(1));
  if (left == 0) return 0;
  lua_pushinteger(state, left - 1);
  lua_replace(state, lua_upvalueindex(1));
  std::string line;
  for (int i = 1; i <= lua_gettop(state) && line.size() < 1000; ++i) line += (i > 1 ? " " : "") + as_text(state, i);
  base::log::debug("a script printed", {{"text", base::shortened(line, 1000)}});
  return 0;
}

// A script cannot catch the passing of a limit.
int base_pcall(lua_State* state) {
  luaL_checkany(state, 1);
  const bool fine = lua_pcall(state, lua_gettop(state) - 1, LUA_MULTRET, 0) == 0;
  Limits::of(state).enforce(state);
  luaL_checkstack(state, 1, "too many results");
  lua_pushboolean(state, fine ? 1 : 0);
  lua_insert(state, 1);
  return lua_gettop(state);
}

// The handler runs after the stack has unwound. Lua's own runs it inside the hook that raised, where no hook fires.
int base_xpcall(lua_State* state) {
  luaL_checkany(state, 2);
  lua_settop(state, 2);
  lua_insert(state, 1);
  const bool fine = lua_pcall(state, 0, LUA_MULTRET, 0) == 0;
  Limits::of(state).enforce(state);
  luaL_checkstack(state, 2, "too many results");
  if (!fine) {
    lua_pushvalue(state, 1);
    lua_insert(state, 2);
    lua_call(state, 1, 1);
  }
  lua_pushboolean(state, fine ? 1 : 0);
  lua_replace(state, 1);
  return lua_gettop(state);
}

// Its upvalue is package.loaded.
int base_require(lua_State* state) {
  const char* name = luaL_checkstring(state, 1);
  lua_getfield(state, lua_upvalueindex(1), name);
  if (lua_isnil(state, -1)) luaL_error(state, "module %s not found", name);
  return 1;
}

// Without an end it goes on to that of the string, unless it has only a start.
int string_byte(lua_State* state) {
  if (lua_gettop(state) != 2 && lua_isnoneornil(state, 3)) {
    lua_settop(state, 2);
    lua_pushinteger(state, -1);
  }
  return call_wrapped(state);
}

int table_shift(lua_State* state) {
  luaL_checktype(state, 1, LUA_TTABLE);
  Limits::of(state).enforce(state);
  if (lua_objlen(state, 1) > kLongestList) raise(state, "the list is too long");
  return call_wrapped(state);
}

// A position below 1 means the last, and there is always a result.
int table_remove(lua_State* state) {
  if (luaL_optinteger(state, 2, 0) < 1) lua_settop(state, 1);
  if (table_shift(state) == 0) lua_pushnil(state);
  return 1;
}

int table_insert(lua_State* state) {
  if (lua_gettop(state) > 3) lua_settop(state, 3);
  if (lua_gettop(state) == 3) {
    const double position = luaL_checknumber(state, 2);
    luaL_argcheck(state, position <= kLongestList, 2, "position out of bounds");
    // Karmada's Lua shifts nothing then.
    if (position < 1) {
      luaL_checktype(state, 1, LUA_TTABLE);
      lua_rawset(state, 1);
      return 0;
    }
  }
  return table_shift(state);
}

// Its upvalue is the script's comparison, or nil.
int timed_comparison(lua_State* state) {
  Limits::of(state).enforce(state);
  if (lua_isnil(state, lua_upvalueindex(1))) {
    lua_pushboolean(state, lua_lessthan(state, 1, 2));
  } else {
    lua_pushvalue(state, lua_upvalueindex(1));
    lua_insert(state, 1);
    lua_call(state, 2, 1);
  }
  return 1;
}

// Its arguments are the list and a comparison.
void insertion_sort(lua_State* state, int length) {
  for (int next = 2; next <= length; ++next) {
    for (int at = next; at > 1; --at) {
      lua_pushvalue(state, 2);
      lua_rawgeti(state, 1, at);
      lua_rawgeti(state, 1, at - 1);
      lua_call(state, 2, 1);
      const bool before = lua_toboolean(state, -1) != 0;
      lua_pop(state, 1);
      if (!before) break;
      lua_rawgeti(state, 1, at);
      lua_rawgeti(state, 1, at - 1);
      lua_rawseti(state, 1, at);
      lua_rawseti(state, 1, at - 1);
    }
  }
}

// No hook fires while Lua sorts without calling back into the script.
int table_sort(lua_State* state) {
  lua_settop(state, 2);
  lua_pushcclosure(state, timed_comparison, 1);
  luaL_checktype(state, 1, LUA_TTABLE);
  // Go sorts a short list this way, which keeps equal items in order and does not mind a comparison by <=.
  constexpr std::size_t kShortList = 12;
  if (lua_objlen(state, 1) > kShortList) return table_shift(state);
  insertion_sort(state, static_cast<int>(lua_objlen(state, 1)));
  return 0;
}

// Leaves the library's table on the stack.
void open_library(lua_State* state, const char* name, lua_CFunction opener) {
  lua_pushcfunction(state, opener);
  lua_pushstring(state, name);
  lua_call(state, 1, 1);
}

void open_base(lua_State* state, bool may_print) {
  open_library(state, "", luaopen_base);
  lua_pushvalue(state, LUA_GLOBALSINDEX);
  remove_fields(state, {"coroutine", "gcinfo"});
  withhold(state, {"collectgarbage", "dofile", "getfenv", "getmetatable", "load", "loadfile", "loadstring", "module",
                   "newproxy", "rawequal", "rawget", "rawset", "setfenv", "setmetatable"});
  set_functions(state, {{"pcall", base_pcall}, {"xpcall", base_xpcall}, {"tostring", guarded<base_tostring>}});
  lua_pushinteger(state, may_print ? kMostPrintedLines : 0);
  lua_pushcclosure(state, guarded<base_print>, 1);
  lua_setglobal(state, "print");
}

void open_modules(lua_State* state, bool with_priority_class) {
  lua_newtable(state);
  withhold(state, {"loadlib"});
  lua_newtable(state);
  for (const char* name : {"_G", "string", "table", "math", "os"}) {
    lua_getglobal(state, name);
    lua_setfield(state, -2, name);
  }
  push_kube_library(state, with_priority_class);
  lua_setfield(state, -2, "kube");
  lua_pushvalue(state, -1);
  lua_pushcclosure(state, base_require, 1);
  lua_setglobal(state, "require");
  lua_setfield(state, -2, "loaded");
  lua_setglobal(state, "package");
}

}  // namespace

void open_sandbox(lua_State* state, const ScriptCall& call) {
  const int top = lua_gettop(state);
  open_base(state, !call.question.confidential() && base::log::debugging());

  open_library(state, "string", luaopen_string);
  withhold(state, {"dump", "gsub", "rep"});
  add_pattern_functions(state);
  wrap(state, "byte", string_byte);

  open_library(state, "table", luaopen_table);
  remove_fields(state, {"foreach", "foreachi", "setn"});
  wrap(state, "insert", table_insert);
  wrap(state, "remove", table_remove);
  wrap(state, "sort", table_sort);

  open_library(state, "math", luaopen_math);

  open_library(state, "os", luaopen_os);
  lua_newtable(state);
  for (const char* name : {"time", "date"}) {
    lua_getfield(state, -2, name);
    lua_setfield(state, -2, name);
  }
  lua_setglobal(state, "os");

  match_gopher_lua(state);
  open_modules(state, call.with_priority_class);
  lua_settop(state, top);
}

}  // namespace interpret::lua
