#include "cli/fleet_work.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "status/work_status.hpp"

namespace cli {
namespace {

using base::Json;

constexpr std::size_t kLongestRolloutCause = 1000;

std::int64_t generation_of_work(const Json& work) { return base::integer(work, {"metadata", "generation"}); }

// karmada-agent names no generation, so its conditions are taken at their word.
bool is_about_newest(const Json& condition, const Json& work) {
  const auto newest = generation_of_work(work);
  return !condition.is_null() && base::integer(condition, {"observedGeneration"}, newest) >= newest;
}

bool says_false(const Json& condition) { return base::text(condition, {"status"}) == "False"; }

Rollout because_of(RolloutState state, const Json& condition) {
  return {state,
          base::shortened(fmt::format("{}: {}", base::text(condition, {"reason"}), base::text(condition, {"message"})),
                          kLongestRolloutCause)};
}

// For an agent that reports no `Ready`.
Rollout by_health(const Json& work) {
  for (const auto& entry : base::items(work, {"status", "manifestStatuses"})) {
    if (base::text(entry, {"health"}) == "Unhealthy")
      return {RolloutState::progressing, status::key_of_entry(entry).describe() + " is not healthy"};
  }
  const bool is_dated = base::find(kube::condition(work, status::kApplied), {"observedGeneration"}) != nullptr;
  if (is_dated || generation_of_work(work) <= 1) return {.state = RolloutState::ready, .arrived = true};
  return {RolloutState::ready, "its agent does not say which generation it has applied"};
}

Rollout of_newest_revision(const Json& work) {
  if (kube::is_terminating(work))
    return {RolloutState::behind, "it is deleted, and the site has yet to remove its objects"};
  const Json& applied = kube::condition(work, status::kApplied);
  if (applied.is_null()) return {RolloutState::behind, "the site has not reported on it"};
  if (!is_about_newest(applied, work)) {
    return {RolloutState::behind,
            fmt::format("the site has reported on generation {}, not yet on {}",
                        base::integer(applied, {"observedGeneration"}), generation_of_work(work))};
  }
  if (base::text(applied, {"status"}) != "True") return because_of(RolloutState::failed, applied);
  const Json& ready = kube::condition(work, status::kReady);
  if (ready.is_null()) return by_health(work);
  if (!is_about_newest(ready, work)) return {RolloutState::progressing, "the site has not said whether it is ready"};
  if (base::text(ready, {"status"}) == "True") return {.state = RolloutState::ready, .arrived = true};
  return because_of(base::text(ready, {"reason"}) == "Failed" ? RolloutState::failed : RolloutState::progressing,
                    ready);
}

std::optional<Rollout> by_hindrance(const Json& work) {
  const Json& dispatching = kube::condition(work, status::kDispatching);
  // The hub's own suspension is in the spec, which is never out of date, and it holds no deletion.
  if (says_false(dispatching) && base::text(dispatching, {"reason"}) != status::dispatching(true).reason)
    return because_of(RolloutState::held, dispatching);
  if (base::flag(work, {"spec", "suspendDispatching"}) && !kube::is_terminating(work))
    return Rollout{RolloutState::held, "SuspendDispatching: it is suspended on the hub"};
  const Json& deleted = kube::condition(work, status::kDeleted);
  if (!says_false(deleted) || !is_about_newest(deleted, work)) return std::nullopt;
  const auto reason = base::text(deleted, {"reason"});
  if (reason == status::kDeletionHeld) return because_of(RolloutState::held, deleted);
  return because_of(reason == "DeletionFailed" ? RolloutState::failed : RolloutState::progressing, deleted);
}

}  // namespace

Rollout rollout_of(const Json& work) {
  Rollout rollout = of_newest_revision(work);
  std::optional<Rollout> hindered = by_hindrance(work);
  if (hindered && rollout.state != RolloutState::failed)
    rollout = {hindered->state, std::move(hindered->cause), rollout.arrived};
  // Whoever shows the cause shows the Work's object before it.
  boost::replace_first(rollout.cause, fmt::format(": {}: ", describe_objects(work)), ": ");
  return rollout;
}

std::string describe_objects(const Json& work) {
  const auto& manifests = base::items(work, {"spec", "workload", "manifests"});
  if (manifests.empty()) return "no object";
  const std::string first = base::shortened(kube::ObjectKey::of(manifests[0]).describe(), 400);
  return manifests.size() == 1 ? first : fmt::format("{} and {} more", first, manifests.size() - 1);
}

}  // namespace cli
