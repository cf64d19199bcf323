#include "controller/work_queue.hpp"

namespace controller {

using base::Clock;

namespace {

// Of a Work's first object: most have only one.
std::uint32_t kind_of(const WorkEntry& record) {
  const std::string_view key = record.objects.empty() ? std::string_view() : record.objects.front().key;
  return static_cast<std::uint32_t>(base::hash_text(key.substr(0, key.find('/', key.find('/') + 1))));
}

}  // namespace

void WorkQueue::add(const WorkEntryPtr& record, Urgency urgency) {
  if (urgency <= record->queued) return;
  record->queued = urgency;
  if (!record->busy) push(record);
}

void WorkQueue::push(const WorkEntryPtr& record) {
  kinds_[kind_of(*record)].lanes.at(static_cast<std::size_t>(record->queued)).push_back(record);
  ++length_;
  added_.notify_one();
}

void WorkQueue::add_after(const WorkEntryPtr& record, base::Duration delay) {
  const auto due = Clock::now() + delay;
  if (due >= record->due) return;
  record->due = due;
  if (delayed_.empty() || due < delayed_.begin()->first) sooner_.notify_all();
  delayed_.emplace(due, record);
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
      WorkEntryPtr record = std::move(lane.front());
      lane.pop_front();
      --length_;
      // A Work that moved to a faster lane left its old entry behind.
      if (record->queued != urgency || record->busy || record->gone) continue;
      record->queued = Urgency::none;
      record->due = Clock::time_point::max();
      record->busy = true;
      record->taken_as = kind_of(*record);
      ++kinds_[record->taken_as].in_hand;
      return record;
    }
  }
  return nullptr;
}

void WorkQueue::done(const WorkEntryPtr& record) {
  record->busy = false;
  if (kinds_[record->taken_as].in_hand-- == most_of_a_kind_) added_.notify_one();
  if (record->queued != Urgency::none) push(record);
}

base::Task<> WorkQueue::run_timer() {
  for (;;) {
    while (!delayed_.empty() && delayed_.begin()->first <= Clock::now()) {
      const auto entry = delayed_.extract(delayed_.begin());
      if (const auto record = entry.mapped().lock(); record && record->due == entry.key())
        add(record, Urgency::overdue);
    }
    co_await sooner_.wait_until(delayed_.empty() ? Clock::time_point::max() : delayed_.begin()->first);
  }
}

}  // namespace controller
