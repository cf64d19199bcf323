#pragma once

#include <array>
#include <climits>
#include <deque>
#include <map>

#include "controller/work_entry.hpp"

namespace controller {

// What a pass leaves for the queue.
struct Requeue {
  // To be retried with backoff, but not before `retry_after`.
  bool failed = false;
  base::Duration retry_after{0};
  std::optional<base::Duration> after;
  // To be taken up again when a link returns.
  bool unfinished = false;
  // Its report is still on its way, so it is too early to forget earlier failures.
  bool awaits_hub = false;

  void fail(base::Duration not_before = {}) {
    failed = true;
    retry_after = std::max(retry_after, not_before);
  }
  void come_back_in(base::Duration delay) { after = std::min(after.value_or(delay), delay); }
};

// The Works that need a pass. Each is in it at most once, and is never in two hands.
class WorkQueue {
 public:
  // No more Works of one kind are in hand at once, so that a kind whose webhook hangs leaves workers for the others.
  explicit WorkQueue(int most_of_a_kind = INT_MAX, base::Backoff backoff = {})
      : most_of_a_kind_(most_of_a_kind), backoff_(backoff) {}

  // Keeps the higher urgency if it is already queued. One that is in hand comes back after done().
  void add(const WorkEntryPtr& entry, Urgency urgency);
  // The same, with the quick first retries due again.
  void add_afresh(const WorkEntryPtr& entry, Urgency urgency);
  // One of its objects has changed. Says whether it was queued for that now.
  bool add_for_change(const WorkEntryPtr& entry, const InventoryEntry& object, Urgency urgency);
  // Keeps the earlier time. A pass that starts sooner cancels it.
  void add_after(const WorkEntryPtr& entry, base::Duration delay);

  // The most urgent, of the kind with the fewest in hand; or null.
  WorkEntryPtr take();
  void done(const WorkEntryPtr& entry, const Requeue& requeue = {});

  // Counts a Work again if it has moved to a faster lane.
  [[nodiscard]] std::size_t length() const { return length_; }

  // Until something is added, or wake().
  base::Task<> wait() { return added_.wait(); }
  void wake() { added_.notify_all(); }
  // Adds delayed Works as they fall due. Never returns.
  base::Task<> run_timer();

 private:
  struct Kind {
    std::array<std::deque<WorkEntryPtr>, 4> lanes;
    int in_hand = 0;
  };
  void push(const WorkEntryPtr& entry);
  Kind* next_kind(Urgency urgency);

  int most_of_a_kind_;
  base::Backoff backoff_;
  std::map<std::uint32_t, Kind> kinds_;
  std::size_t length_ = 0;
  std::multimap<base::Clock::time_point, std::weak_ptr<WorkEntry>> delayed_;
  base::Signal added_;
  base::Signal sooner_;
};

}  // namespace controller
