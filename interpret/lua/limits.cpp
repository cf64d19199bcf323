#include "interpret/lua/limits.hpp"

#include <atomic>
#include <cstdlib>
#include <ctime>

namespace interpret::lua {
namespace {

constexpr std::chrono::seconds kCpuTime{1};
// One instruction can compare or join strings of many megabytes, so the clock is read often.
constexpr int kInstructionsPerLook = 32;
// Each call is sure of its own share. Beyond that, all calls together draw on one pool, so that several greedy
// scripts cost the agent little more than one does.
constexpr std::size_t kOwnBytes = std::size_t{4} << 20;
constexpr std::size_t kPooledBytes = std::size_t{60} << 20;
// What malloc adds to each block, which for Lua's many small ones is a large part.
constexpr std::size_t kBlockOverhead = 16;

std::atomic<std::size_t> pooled_in_use = 0;

// Processor time, so that a busy or throttled machine fails no script.
std::chrono::nanoseconds thread_cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::size_t pooled_part(std::size_t total) { return total > kOwnBytes ? total - kOwnBytes : 0; }

std::size_t block_cost(std::size_t size) { return size == 0 ? 0 : size + kBlockOverhead; }

}  // namespace

Limits::Limits() : cpu_at_start_(thread_cpu_time()), next_look_(base::Clock::now() + kCpuTime) {}

lua_State* Limits::new_state() {
  lua_State* state = lua_newstate(allocate, this);
  if (state == nullptr) return nullptr;
  const lua_Hook hook = [](lua_State* running, lua_Debug*) { of(running).enforce(running); };
  lua_sethook(state, hook, LUA_MASKCOUNT, kInstructionsPerLook);
  return state;
}

Limits& Limits::of(lua_State* state) {
  void* self = nullptr;
  lua_getallocf(state, &self);
  return *static_cast<Limits*>(self);
}

void Limits::enforce(lua_State* state) {
  if (const auto now = base::Clock::now(); passed_ == nullptr && now >= next_look_) {
    const auto left = kCpuTime - (thread_cpu_time() - cpu_at_start_);
    next_look_ = now + left;
    if (left <= std::chrono::nanoseconds(0)) passed_ = "it ran past the time limit of 1 s";
  }
  if (passed_ != nullptr) raise(state, passed_);
}

void* Limits::allocate(void* self, void* block, std::size_t old_size, std::size_t new_size) {
  auto& limits = *static_cast<Limits*>(self);
  const std::size_t before = limits.used_;
  if (new_size > kOwnBytes + kPooledBytes || !limits.resize(before - block_cost(old_size) + block_cost(new_size))) {
    limits.passed_ = "it ran past the memory limit of 64 MiB";
    return nullptr;
  }
  // NOLINTBEGIN(cppcoreguidelines-no-malloc): Lua's allocator has the contract of realloc.
  if (new_size == 0) {
    std::free(block);
    return nullptr;
  }
  void* moved = std::realloc(block, new_size);
  // NOLINTEND(cppcoreguidelines-no-malloc)
  if (moved == nullptr) limits.resize(before);
  return moved;
}

bool Limits::resize(std::size_t total) {
  const std::size_t held = pooled_part(used_);
  const std::size_t wanted = pooled_part(total);
  if (wanted < held) pooled_in_use -= held - wanted;
  if (wanted > held && pooled_in_use.fetch_add(wanted - held) + (wanted - held) > kPooledBytes) {
    pooled_in_use -= wanted - held;
    return false;
  }
  used_ = total;
  return true;
}

void raise(lua_State* state, const std::string& message) {
  luaL_error(state, "%s", message.c_str());
  __builtin_unreachable();
}

}  // namespace interpret::lua
