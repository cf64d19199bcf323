#pragma once

#include <cstddef>
#include <string>

#include <lua.hpp>

#include "base/time.hpp"

namespace interpret::lua {

// The time and memory that one call may use. It belongs to the thread that makes the call.
class Limits {
 public:
  Limits();
  Limits(const Limits&) = delete;
  Limits& operator=(const Limits&) = delete;

  // A state that allocates and runs within these limits, or null. They must outlive it.
  lua_State* new_state();
  static Limits& of(lua_State* state);

  // Raises a Lua error once either limit has been passed, and on every later call.
  void enforce(lua_State* state);
  // Which limit was passed, or null.
  [[nodiscard]] const char* passed() const { return passed_; }

 private:
  static void* allocate(void* self, void* block, std::size_t old_size, std::size_t new_size);
  bool resize(std::size_t total);

  std::size_t used_ = 0;
  std::chrono::nanoseconds cpu_at_start_;
  base::Clock::time_point next_look_;
  const char* passed_ = nullptr;
};

// Raises a Lua error that starts with the script's line.
[[noreturn]] void raise(lua_State* state, const std::string& message);

}  // namespace interpret::lua
