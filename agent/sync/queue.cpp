#include "agent/sync/queue.hpp"

namespace agent {

using kube::Clock;

void Queue::add(const RecordPtr& record, Urgency urgency) {
  if (urgency <= record->queued) return;
  record->queued = urgency;
  if (!record->busy) push(record);
}

void Queue::push(const RecordPtr& record) {
  lanes_.at(static_cast<std::size_t>(record->queued)).push_back(record);
  added_.notify_one();
}

void Queue::add_after(const RecordPtr& record, kube::Duration delay) {
  const auto due = Clock::now() + delay;
  if (due >= record->due) return;
  record->due = due;
  if (delayed_.empty() || due < delayed_.begin()->first) sooner_.notify_all();
  delayed_.emplace(due, record);
}

RecordPtr Queue::take() {
  for (const Urgency urgency : {Urgency::fresh, Urgency::overdue, Urgency::backlog}) {
    for (auto& lane = lanes_.at(static_cast<std::size_t>(urgency)); !lane.empty();) {
      RecordPtr record = std::move(lane.front());
      lane.pop_front();
      // A Work that moved to a faster lane left its old entry behind.
      if (record->queued != urgency || record->busy || record->gone) continue;
      record->queued = Urgency::none;
      record->due = Clock::time_point::max();
      record->busy = true;
      return record;
    }
  }
  return nullptr;
}

std::size_t Queue::length() const {
  std::size_t entries = 0;
  for (const auto& lane : lanes_) entries += lane.size();
  return entries;
}

void Queue::done(const RecordPtr& record) {
  record->busy = false;
  if (record->queued != Urgency::none) push(record);
}

kube::Task<> Queue::run_timer() {
  for (;;) {
    while (!delayed_.empty() && delayed_.begin()->first <= Clock::now()) {
      const auto entry = delayed_.extract(delayed_.begin());
      if (const auto record = entry.mapped().lock(); record && record->due == entry.key())
        add(record, Urgency::overdue);
    }
    co_await sooner_.wait_until(delayed_.empty() ? Clock::time_point::max() : delayed_.begin()->first);
  }
}

}  // namespace agent
