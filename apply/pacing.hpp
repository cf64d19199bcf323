#pragma once

#include <cstdint>
#include <deque>
#include <unordered_map>

#include "base/json.hpp"
#include "base/time.hpp"

// Limits on how fast the agent repairs and deletes.
namespace apply {

// The first few repairs of an object come at once. More than that is a fight with a controller, and slows down.
class RepairPace {
 public:
  // Zero if the object may be repaired now.
  [[nodiscard]] base::Duration wait_for(std::uint64_t object, base::Clock::time_point now) const;
  // True for the repair that makes it a fight.
  bool note_repair(std::uint64_t object, base::Clock::time_point now);

 private:
  struct History {
    unsigned repairs = 0;
    base::Clock::time_point next_allowed;
  };
  std::unordered_map<std::uint64_t, History> recent_;
  base::Clock::time_point swept_at_;
};

// Admits at most `limit` deletions within any `window`.
class DeletionGuard {
 public:
  // Both clocks, read together. Only the steady one judges; the wall clock carries times over a restart.
  struct Now {
    base::Clock::time_point steady = base::Clock::now();
    base::WallTime wall = base::wall_now();
  };

  // A limit of 0 admits everything.
  DeletionGuard(int limit, base::Duration window) : limit_(static_cast<std::size_t>(limit)), window_(window) {}

  [[nodiscard]] bool enabled() const { return limit_ > 0; }
  bool has_room(Now now);
  bool admit(Now now);

  [[nodiscard]] base::Json save(Now now) const;
  void restore(const base::Json& saved, Now now);

 private:
  std::size_t limit_;
  base::Duration window_;
  std::deque<base::Clock::time_point> admitted_;
};

}  // namespace apply
