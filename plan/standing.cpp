#include "plan/standing.hpp"

#include "status/work_status.hpp"

namespace plan {

Standing classify(const base::Json& work, const base::Json& status) {
  using Phase = Standing::Phase;
  using release::Hold;
  using Readiness = status::Readiness::State;
  const auto newest = base::integer(work, {"metadata", "generation"});
  // karmada-agent names no generation, so its conditions are taken at their word.
  const auto is_current = [&](const base::Json& condition) {
    return !condition.is_null() && base::integer(condition, {"observedGeneration"}, newest) >= newest;
  };
  const base::Json& applied = status::find_condition(status, status::kApplied);
  const base::Json& ready = status::find_condition(status, status::kReady);
  const auto failure = status::why_false(status, status::kApplied);
  Standing standing{.rolled_back = failure == status::kRolledBack, .out_of_scope = failure == status::kOutOfScope};

  if (!ready.is_null())
    standing.readiness = base::text(ready, {"status"}) == "True" ? Readiness::ready : Readiness::progressing;
  if (status::why_false(status, status::kReady) == "Failed") standing.readiness = Readiness::failed;
  static constexpr std::array kByReadiness{Phase::applied, Phase::ready, Phase::progressing, Phase::broken};
  standing.phase = kByReadiness.at(static_cast<std::size_t>(standing.readiness));
  if (!ready.is_null() && !is_current(ready)) standing.phase = Phase::progressing;
  if (base::text(applied, {"status"}) != "True") standing.phase = Phase::failed;
  if (!is_current(applied)) standing.phase = Phase::pending;
  if (kube::is_terminating(work)) standing.phase = Phase::deleting;

  // The hub's own suspension is in the spec, which is never out of date, and it holds no deletion.
  if (base::flag(work, {"spec", "suspendDispatching"}) && !kube::is_terminating(work))
    standing.blocked_by = Hold::suspension;
  for (const Hold hold : release::kSitesHolds) {
    if (status::why_false(status, status::kDispatching) == release::reason_of(hold)) standing.blocked_by = hold;
  }

  const auto not_deleted = status::why_false(status, status::kDeleted);
  if (!not_deleted.empty()) standing.deletion = Standing::Deletion::awaits_finalizers;
  if (not_deleted == status::kDeletionFailed) standing.deletion = Standing::Deletion::failed;
  if (not_deleted == status::kDeletionHeld) standing.deletion = Standing::Deletion::blocked;
  return standing;
}

release::InForce infer_in_force(const base::Json& work, const base::Json& status, const release::ReleasePtr& newest) {
  const Standing standing = classify(work, status);
  if (standing.phase == Standing::Phase::pending || standing.phase == Standing::Phase::deleting)
    return release::Nothing();
  const base::Json& applied = status::find_condition(status, status::kApplied);
  if (standing.rolled_back) return release::RolledBack{nullptr, newest, std::string(base::text(applied, {"message"}))};
  // A revision that is still held can have been refused for a part of it.
  if (standing.phase == Standing::Phase::failed && !status::why_false(status, status::kDispatching).empty())
    return release::Nothing();
  if (standing.phase == Standing::Phase::ready) return release::Settled{newest, newest};
  return release::Rolling{.to = newest, .landed = newest};
}

}  // namespace plan
