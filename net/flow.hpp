#pragma once

#include <cstdint>
#include <vector>

#include "base/time.hpp"

// How much may be under way on a link. Whatever is sent beyond what the link carries in a round trip only fills
// buffers, and everything else then waits behind it.
namespace net {

// What any request may send, and any reply may bring, without waiting for its turn.
inline constexpr std::int64_t kFreeBytes = 2 << 10;
inline constexpr std::int64_t kSmallestBudget = 16 << 10;
inline constexpr std::int64_t kLargestBudget = 4 << 20;
// A reply that leaves its window unused for this long no longer keeps the others waiting.
inline constexpr std::chrono::seconds kStall{5};

// The bytes that may be in flight in one direction: a little more than arrived in the last round trip and half a
// second. It multiplies with each round trip until the link is full, and then keeps a short queue on it.
class Budget {
 public:
  void note_round_trip(base::Clock::duration time);
  void note_arrived(std::int64_t bytes, base::Clock::time_point now);
  [[nodiscard]] std::int64_t bytes(base::Clock::time_point now) const;

 private:
  [[nodiscard]] double recent(base::Clock::time_point now) const;

  base::Clock::duration round_trip_{0};
  double recent_ = 0;
  base::Clock::time_point noted_at_;
};

// A reply that has begun and has an end.
struct Download {
  std::int32_t stream = 0;
  // What the server may still send.
  std::int64_t window = 0;
  std::int64_t received = 0;
  // Known to be large.
  bool bulk = false;
  bool gives_way = false;
};

struct Grant {
  std::int32_t stream = 0;
  std::int64_t bytes = 0;
  bool operator==(const Grant&) const = default;
};

// Shares the budget among downloads. They finish one after another, the oldest first and bulk last,
// since a cut loses all that is half done.
std::vector<Grant> share_budget(std::vector<Download> downloads, std::int64_t budget);

// What to add to the window of a new request, while `unanswered` others wait for their replies to begin.
std::int64_t opening_grant(std::int64_t budget, std::int64_t unanswered);

// What to add to the window of a watch or a heartbeat, which waits for no other, when it has received something.
std::int64_t own_grant(const Download& download, std::int64_t budget);

}  // namespace net
