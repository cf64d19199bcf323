#include "apply/pacing.hpp"

#include <algorithm>

namespace apply {
namespace {

constexpr unsigned kPromptRepairs = 5;
// A fight is over when the object is left in peace for this long after a repair was allowed.
constexpr std::chrono::seconds kPeace{30};

}  // namespace

base::Duration RepairPace::wait_for(std::uint64_t object, base::Clock::time_point now) const {
  const auto found = recent_.find(object);
  if (found == recent_.end() || found->second.next_allowed <= now) return base::Duration(0);
  return std::chrono::ceil<base::Duration>(found->second.next_allowed - now);
}

bool RepairPace::note_repair(std::uint64_t object, base::Clock::time_point now) {
  const auto is_over = [&](const History& history) { return now - history.next_allowed > kPeace; };
  if (now - swept_at_ > kPeace) {
    std::erase_if(recent_, [&](const auto& entry) { return is_over(entry.second); });
    swept_at_ = now;
  }
  History& history = recent_[object];
  history.repairs = is_over(history) ? 1 : history.repairs + 1;
  history.next_allowed = now;
  if (history.repairs >= kPromptRepairs)
    history.next_allowed += base::Backoff{}.delay(history.repairs - kPromptRepairs + 1);
  return history.repairs == kPromptRepairs + 1;
}

bool DeletionGuard::has_room(Now now) {
  while (!admitted_.empty() && now.steady - admitted_.front() >= window_) admitted_.pop_front();
  return !enabled() || admitted_.size() < limit_;
}

bool DeletionGuard::admit(Now now) {
  if (!has_room(now)) return false;
  if (enabled()) admitted_.push_back(now.steady);
  return true;
}

base::Json DeletionGuard::save(Now now) const {
  base::Array times;
  for (const auto when : admitted_) {
    times.emplace_back(base::micro_timestamp(now.wall - std::chrono::floor<base::Duration>(now.steady - when)));
  }
  return times;
}

void DeletionGuard::restore(const base::Json& saved, Now now) {
  admitted_.clear();
  for (const auto& each : base::items(saved)) {
    const auto when = base::parse_timestamp(base::text(each)).value_or(now.wall);
    // After the clock has stepped back, a deletion seems to lie ahead. It counts as just made.
    admitted_.push_back(now.steady -
                        std::clamp(std::chrono::floor<base::Duration>(now.wall - when), base::Duration(0), window_));
  }
}

}  // namespace apply
