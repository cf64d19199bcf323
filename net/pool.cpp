#include "net/pool.hpp"

#include <algorithm>

namespace net {
namespace {

// A TLS connection costs 90 KiB, so those that a burst opened soon go. The last stays for the next heartbeat.
constexpr std::chrono::seconds kSpareRest{2};
constexpr std::chrono::seconds kLastRest{80};

bool is_idle(const Pool::Slot& slot) { return !slot.busy; }

}  // namespace

Pool::Slot& Pool::take() {
  const auto idle = std::ranges::find_if(slots_, is_idle);
  Slot& slot = idle != slots_.end() ? *idle : slots_.emplace_back();
  slot.busy = true;
  return slot;
}

Pool::Slot& Pool::take_single_use() {
  Slot& slot = slots_.emplace_back();
  slot.retired = true;
  return slot;
}

void Pool::give_back(Slot& slot) {
  const auto place = std::ranges::find_if(slots_, [&](const Slot& each) { return &each == &slot; });
  if (slot.retired || !slot.connection.reusable()) {
    slots_.erase(place);
    if (slots_.empty()) sooner_.notify_all();
    return;
  }
  if (const auto spare = std::ranges::find_if(slots_, is_idle); spare != slots_.end()) set_deadline(*spare, kSpareRest);
  slot.busy = slot.streaming = false;
  slots_.splice(slots_.begin(), slots_, place);
  set_deadline(slot, kLastRest);
}

void Pool::set_deadline(Slot& slot, base::Duration from_now) {
  slot.deadline = base::Clock::now() + from_now;
  if (!enforcing_) {
    enforcing_ = true;
    base::spawn(enforce_deadlines(shared_from_this()));
  } else if (slot.deadline < next_sweep_) {
    next_sweep_ = slot.deadline;
    sooner_.notify_all();
  }
}

void Pool::retire(const std::string& reason) {
  slots_.remove_if(is_idle);
  for (auto& slot : slots_) {
    slot.retired = true;
    if (slot.streaming) slot.connection.close(reason);
  }
  sooner_.notify_all();
}

void Pool::close_all(const std::string& reason) {
  retire(reason);
  for (auto& slot : slots_) slot.connection.close(reason);
}

base::Task<> Pool::enforce_deadlines(std::shared_ptr<Pool> self) {
  for (self->sweep(); !self->slots_.empty(); self->sweep()) co_await self->sooner_.wait_until(self->next_sweep_);
  self->enforcing_ = false;
}

void Pool::sweep() {
  const auto now = base::Clock::now();
  slots_.remove_if([&](const Slot& slot) { return !slot.busy && slot.deadline <= now; });
  next_sweep_ = base::Clock::time_point::max();
  for (auto& slot : slots_) {
    if (slot.deadline > now) {
      next_sweep_ = std::min(next_sweep_, slot.deadline);
    } else {
      slot.timed_out = true;
      slot.connection.close("timed out waiting for the server");
    }
  }
}

}  // namespace net
