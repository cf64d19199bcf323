#include "plan/follow_up.hpp"

#include <algorithm>

#include "kube/object.hpp"
#include "status/readiness.hpp"

namespace plan {
namespace {

constexpr base::Clock::duration kSoonestFollowUp = std::chrono::seconds(3);
constexpr base::Clock::duration kLatestFollowUp = std::chrono::minutes(5);
constexpr base::Clock::duration kUsualStartOfAPod = std::chrono::seconds(10);

}  // namespace

bool FollowUp::note_spec(const base::Json& live) {
  const auto generation = static_cast<std::uint64_t>(base::integer(live, {"metadata", "generation"}));
  const std::uint64_t present = base::hash_text(kube::uid_of(live), generation);
  return std::exchange(spec, present) != present;
}

bool FollowUp::doubts_status(const base::Json& live, bool has_status_subresource, const Write& write, Time now) {
  const base::Json& said = base::at(live, {"status"});
  const std::uint64_t status_hash = base::hash_json(said) | 1U;
  // A pass may have been cut short after its write. A new store must not doubt what an earlier agent has reported on.
  const bool has_new_manifest = manifest != write.manifest_hash && (manifest != 0 || !write.was_reported);
  manifest = write.manifest_hash;
  if (note_spec(live) && (write.in_this_pass || has_new_manifest)) {
    stale_status = status_hash;
    since = now;
  }
  if (since == Time()) since = now;
  const bool expects_none = said.is_null() && !has_status_subresource;
  if (stale_status != status_hash || expects_none || status::status_names_generation(live) ||
      now >= since + kPatienceWithOperators)
    stale_status = 0;
  return stale_status != 0;
}

void FollowUp::await_operator() {
  pending = true;
  due = since + kPatienceWithOperators;
}

void FollowUp::await_pods(bool has_changed, bool were_read, Time now) {
  if (has_changed || since == Time()) since = now;
  const Time next = now + std::clamp(now - since, kSoonestFollowUp, kLatestFollowUp);
  due = pending && !were_read ? std::min(due, next) : next;
  pending = true;
}

void FollowUp::await_long(Time now) {
  pending = true;
  due = now + kLatestFollowUp;
}

bool FollowUp::is_stuck(Time now) const { return now - since >= kUsualStartOfAPod; }

}  // namespace plan
