#include "controller/work_queue.hpp"

#include <algorithm>

namespace controller {

using base::Clock;

namespace {

// Of a Work's first object: most have only one.
std::uint32_t kind_of(const WorkEntry& entry) {
  const std::string_view key = entry.objects.empty() ? std::string_view() : entry.objects.front().key;
  return static_cast<std::uint32_t>(base::hash_text(key.substr(0, key.find('/', key.find('/') + 1))));
}

}  // namespace

void WorkQueue::add(const WorkEntryPtr& entry, Urgency urgency) {
  if (urgency <= entry->queue.queued) return;
  entry->queue.queued = urgency;
  if (!entry->queue.busy) push(entry);
}

void WorkQueue::add_afresh(const WorkEntryPtr& entry, Urgency urgency) {
  entry->queue.failures = 0;
  entry->queue.unfinished = true;
  add(entry, urgency);
}

bool WorkQueue::add_for_change(const WorkEntryPtr& entry, const InventoryEntry& object, Urgency urgency) {
  // While it is in hand this is most often the echo of its own write, which the end of the pass can tell.
  entry->queue.dirty |= entry->queue.busy;
  if (entry->queue.busy || object.observed_version == object.reported_version) return false;
  add(entry, urgency);
  return true;
}

void WorkQueue::push(const WorkEntryPtr& entry) {
  kinds_[kind_of(*entry)].lanes.at(static_cast<std::size_t>(entry->queue.queued)).push_back(entry);
  ++length_;
  added_.notify_one();
}

void WorkQueue::add_after(const WorkEntryPtr& entry, base::Duration delay) {
  const auto due = Clock::now() + delay;
  if (due >= entry->queue.due) return;
  entry->queue.due = due;
  if (delayed_.empty() || due < delayed_.begin()->first) sooner_.notify_all();
  delayed_.emplace(due, entry);
}

WorkQueue::Kind* WorkQueue::next_kind(Urgency urgency) {
  Kind* chosen = nullptr;
  for (auto& [hash, kind] : kinds_) {
    const bool waits = !kind.lanes.at(static_cast<std::size_t>(urgency)).empty();
    if (waits && kind.in_hand < (chosen != nullptr ? chosen->in_hand : most_of_a_kind_)) chosen = &kind;
  }
  return chosen;
}

WorkEntryPtr WorkQueue::take() {
  for (const Urgency urgency : {Urgency::fresh, Urgency::overdue, Urgency::backlog}) {
    while (Kind* kind = next_kind(urgency)) {
      auto& lane = kind->lanes.at(static_cast<std::size_t>(urgency));
      WorkEntryPtr entry = std::move(lane.front());
      lane.pop_front();
      --length_;
      // A Work that moved to a faster lane left its old entry behind.
      if (entry->queue.queued != urgency || entry->queue.busy || entry->at_source.gone) continue;
      entry->queue.queued = Urgency::none;
      entry->queue.due = Clock::time_point::max();
      entry->queue.busy = true;
      entry->queue.taken_as = kind_of(*entry);
      ++kinds_[entry->queue.taken_as].in_hand;
      return entry;
    }
  }
  return nullptr;
}

void WorkQueue::done(const WorkEntryPtr& entry, const Requeue& requeue) {
  WorkEntry::QueueState& ticket = entry->queue;
  ticket.unfinished = requeue.failed || requeue.unfinished;
  if (requeue.failed || !requeue.awaits_hub) ticket.failures = requeue.failed ? ticket.failures + 1 : 0;
  if (requeue.failed) add_after(entry, requeue.retry_after + backoff_.delay(ticket.failures));
  if (requeue.after) add_after(entry, *requeue.after);
  const auto has_news = [](const InventoryEntry& object) {
    return object.observed_version != 0 && object.observed_version != object.reported_version;
  };
  if (std::exchange(ticket.dirty, false) && std::ranges::any_of(entry->objects, has_news)) add(entry, Urgency::fresh);
  entry->queue.busy = false;
  if (kinds_[entry->queue.taken_as].in_hand-- == most_of_a_kind_) added_.notify_one();
  if (entry->queue.queued != Urgency::none) push(entry);
}

base::Task<> WorkQueue::run_timer() {
  for (;;) {
    while (!delayed_.empty() && delayed_.begin()->first <= Clock::now()) {
      const auto due = delayed_.extract(delayed_.begin());
      if (const auto entry = due.mapped().lock(); entry && entry->queue.due == due.key()) add(entry, Urgency::overdue);
    }
    co_await sooner_.wait_until(delayed_.empty() ? Clock::time_point::max() : delayed_.begin()->first);
  }
}

}  // namespace controller
