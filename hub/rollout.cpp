#include "hub/rollout.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "base/text.hpp"
#include "plan/standing.hpp"
#include "status/work_status.hpp"

namespace hub {
namespace {

using base::Json;
using plan::Standing;

// Enough for the evidence from a Pod, with the causes around it.
constexpr std::size_t kLongestRolloutCause = 2048;

std::int64_t generation_of_work(const Json& work) { return base::integer(work, {"metadata", "generation"}); }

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

Rollout of_newest_revision(const Json& work, Standing::Phase phase) {
  const Json& applied = kube::condition(work, status::kApplied);
  const Json& ready = kube::condition(work, status::kReady);
  switch (phase) {
    case Standing::Phase::deleting:
      return {RolloutState::behind, "it is deleted, and the site has yet to remove its objects"};
    case Standing::Phase::pending:
      if (applied.is_null()) return {RolloutState::behind, "the site has not reported on it"};
      return {RolloutState::behind,
              fmt::format("the site has reported on generation {}, not yet on {}",
                          base::integer(applied, {"observedGeneration"}), generation_of_work(work))};
    case Standing::Phase::failed:
      return because_of(RolloutState::failed, applied);
    case Standing::Phase::applied:
      return by_health(work);
    case Standing::Phase::progressing:
      if (base::at(ready, {"observedGeneration"}) == base::at(applied, {"observedGeneration"}))
        return because_of(RolloutState::progressing, ready);
      return {RolloutState::progressing, "the site has not said whether it is ready"};
    case Standing::Phase::broken:
      return because_of(RolloutState::failed, ready);
    default:
      return {.state = RolloutState::ready, .arrived = true};
  }
}

std::optional<Rollout> by_hindrance(const Json& work, const Standing& standing) {
  if (standing.blocked_by == release::Hold::suspension)
    return Rollout{RolloutState::held, "SuspendDispatching: it is suspended on the hub"};
  if (standing.blocked_by != release::Hold::none)
    return because_of(RolloutState::held, kube::condition(work, status::kDispatching));
  const Json& deleted = kube::condition(work, status::kDeleted);
  if (standing.deletion == Standing::Deletion::none ||
      base::integer(deleted, {"observedGeneration"}, generation_of_work(work)) < generation_of_work(work))
    return std::nullopt;
  if (standing.deletion == Standing::Deletion::blocked) return because_of(RolloutState::held, deleted);
  return because_of(standing.deletion == Standing::Deletion::failed ? RolloutState::failed : RolloutState::progressing,
                    deleted);
}

}  // namespace

Rollout rollout_of(const Json& work) {
  const Standing standing = plan::classify(work, base::at(work, {"status"}));
  Rollout rollout = of_newest_revision(work, standing.phase);
  std::optional<Rollout> hindered = by_hindrance(work, standing);
  if (hindered && rollout.state != RolloutState::failed)
    rollout = {hindered->state, std::move(hindered->cause), rollout.arrived};
  rollout.is_lost =
      standing.phase == Standing::Phase::broken || (standing.phase == Standing::Phase::failed && standing.rolled_back);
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

}  // namespace hub
