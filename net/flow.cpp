#include "net/flow.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace net {
namespace {

constexpr std::chrono::milliseconds kWantedQueue{500};
constexpr std::chrono::seconds kLongestRoundTrip{2};
constexpr std::int64_t kSmallestShare = 8 << 10;

}  // namespace

void Budget::note_round_trip(base::Clock::duration time) {
  round_trip_ = std::min<base::Clock::duration>(time, kLongestRoundTrip);
}

void Budget::note_arrived(std::int64_t bytes, base::Clock::time_point now) {
  recent_ = recent(now) + static_cast<double>(bytes);
  noted_at_ = now;
}

double Budget::recent(base::Clock::time_point now) const {
  return recent_ * std::exp(-std::chrono::duration<double>(now - noted_at_) / (round_trip_ + kWantedQueue));
}

std::int64_t Budget::bytes(base::Clock::time_point now) const {
  return std::min(kSmallestBudget + static_cast<std::int64_t>(recent(now)), kLargestBudget);
}

std::vector<Grant> share_budget(std::vector<Download> downloads, std::int64_t budget) {
  std::ranges::sort(downloads, {}, [](const Download& each) {
    return std::tuple(each.bulk, each.bulk && each.gives_way, each.stream);
  });
  std::int64_t spare = budget;
  for (const Download& each : downloads) spare -= each.window;
  // One ordinary reply moves even while bulk has the whole budget.
  if (!downloads.empty() && !downloads.front().bulk) spare = std::max(spare, kSmallestShare - downloads.front().window);

  std::vector<Grant> grants;
  for (const Download& each : downloads) {
    // A reply's size is unknown, so it is guessed from what has come. Many small replies then move at once.
    const std::int64_t share = each.bulk ? budget : std::clamp(2 * each.received, kSmallestShare, budget);
    const std::int64_t wanted = std::max<std::int64_t>(0, share - each.window);
    if (!each.bulk && each.window > 2 * each.received) continue;
    // Each grant costs two TLS records, so none is tiny. What it saves up for goes to no later one.
    if (const std::int64_t bytes = std::min(wanted, spare); bytes >= std::min(share / 4, kSmallestShare))
      grants.push_back({.stream = each.stream, .bytes = bytes});
    spare -= wanted;
  }
  return grants;
}

std::int64_t opening_grant(std::int64_t budget, std::int64_t unanswered) {
  const std::int64_t more = (budget / (unanswered + 1)) - kFreeBytes;
  return more >= kFreeBytes / 2 ? more : 0;
}

std::int64_t own_grant(const Download& download, std::int64_t budget) {
  return download.window < std::min(budget / 2, download.received) ? budget - download.window : 0;
}

}  // namespace net
