#pragma once

#include <string_view>

#include <lua.hpp>

#include "interpret/lua/limits.hpp"
#include "interpret/lua/script.hpp"

namespace interpret::lua {

// Fills a new state with what Karmada gives its scripts: no files, programs, metatables or loading of code.
void open_sandbox(lua_State* state, const ScriptCall& call);
// Into the table on top of the stack: find, match and gmatch.
void add_pattern_functions(lua_State* state);
// Replaces the global functions whose results differ in gopher-lua, Karmada's Lua.
void match_gopher_lua(lua_State* state);
// What tostring() gives.
std::string as_text(lua_State* state, int index);
// Pushes what require("kube") returns.
void push_kube_library(lua_State* state, bool with_priority_class);

// Lua would catch a C++ exception too, but lose its message.
template <lua_CFunction Function>
int guarded(lua_State* state) {
  try {
    return Function(state);
  } catch (const std::exception& error) {
    raise(state, error.what());
  }
}

inline std::string_view string_argument(lua_State* state, int index) {
  std::size_t size = 0;
  const char* bytes = luaL_checklstring(state, index, &size);
  return {bytes, size};
}

// Into the table on top of the stack.
inline void set_functions(lua_State* state, std::initializer_list<luaL_Reg> functions) {
  for (const auto& [name, function] : functions) {
    lua_pushcfunction(state, function);
    lua_setfield(state, -2, name);
  }
}

inline void push_string(lua_State* state, std::string_view text) { lua_pushlstring(state, text.data(), text.size()); }

}  // namespace interpret::lua
