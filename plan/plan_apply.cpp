#include <algorithm>

#include "apply/refusal.hpp"
#include "apply/sharing.hpp"
#include "plan/planner.hpp"
#include "status/finished_job.hpp"
#include "work/keys.hpp"

namespace plan {
namespace {

using apply::Manifest;
using apply::Strategy;
using base::Json;

Step lasting_failure(std::string why) { return {.verb = Verb::fail, .why = std::move(why), .lasting = true}; }

std::string why_terminating(const Json& live) {
  const auto finalizers = finalizers_of(live);
  if (finalizers.empty()) return "it is being deleted in the member";
  return fmt::format("it is being deleted in the member, and waits for the finalizers {}", fmt::join(finalizers, ", "));
}

}  // namespace

std::optional<Step> Planner::for_manifest(std::size_t index) const {
  const Manifest& manifest = revision.manifests[index];
  const Observation& seen = observed.manifests[index];
  // The object of a waiting manifest can exist only if an agent with another store has written it.
  const bool waits = manifest.age == Manifest::Age::waiting;
  if (waits && !revision.only_observes() && (!manifest.problem.empty() || now.reported(pack(manifest.key)).is_null()))
    return Step{Verb::skip};
  if (!manifest.problem.empty()) return lasting_failure(manifest.problem);
  // A Work that was suspended from the start, like those that only carry a report, has nothing in the member.
  if (revision.only_observes() && !now.applied_before && revision.permits.judges) return Step{Verb::skip};
  if (seen.error) return failure(*seen.error);
  const InventoryEntry* object = seen.resource ? find_in(inventory, pack(manifest.key)) : nullptr;
  if (object == nullptr) return Step{Verb::resolve};
  if (seen.races >= apply::kTriesInARace)
    return Step{
        .verb = Verb::fail, .why = "it keeps changing in the member faster than it can be written", .transient = true};
  if (!seen.is_read) return unread(manifest, seen, *object);

  if (has_run(manifest, seen, *object)) return Step{Verb::finished};
  // An old migration must never run over a newer one.
  const bool is_old_job = manifest.run != 0 && (manifest.age == Manifest::Age::earlier || revision.undoes());
  if (revision.only_observes() || waits || is_old_job) return Step{Verb::observe};
  if (manifest.uses(Strategy::read_only)) {
    if (seen.live.is_null()) return Step{.verb = Verb::fail, .why = "it does not exist, and ReadOnly never creates it"};
    return kube::is_terminating(seen.live) ? Step{.verb = Verb::fail, .why = why_terminating(seen.live)}
                                           : Step{Verb::observe};
  }
  Step step = seen.live.is_null() ? absent(manifest, seen, *object) : present(manifest, seen, *object);
  const bool may_be_blocked = step.verb == Verb::fail && seen.refusal && apply::is_contention(seen.refusal->what()) &&
                              std::ranges::count(inventory, false, &InventoryEntry::listed) > 0;
  return may_be_blocked ? std::nullopt : std::optional(std::move(step));
}

bool Planner::has_run(const Manifest& manifest, const Observation& seen, const InventoryEntry& object) const {
  if (manifest.run == 0 || (!seen.live.is_null() && seen.removed_job.is_null())) return false;
  const status::JobRun marked = object.last_run.of(manifest.run);
  if (marked > status::JobRun::started) return true;
  if (marked == status::JobRun::none && object.last_applied.manifest_hash != seen.manifest_hash) return false;
  // The Job was started. It is put back only if the watch saw it go before it had finished.
  return seen.removed_job.is_null() || status::has_finished(seen.removed_job);
}

Step Planner::unread(const Manifest& manifest, const Observation& seen, const InventoryEntry& object) const {
  // Before pruning, each current object is read afresh: a dropped manifest may be one of them under another name.
  const bool prunes =
      revision.permits.prune_waits.empty() && std::ranges::count(inventory, false, &InventoryEntry::listed) > 0;
  if (!now.thorough && !prunes && seen.resource->watchable && !object.needs_look(seen.manifest_hash) &&
      !(object.last_applied.incomplete && now.retry_dropped_fields)) {
    return {Verb::skip};
  }
  // A write without a read saves a request if all is as expected, and else loses its race cleanly.
  if (now.thorough || seen.asked || manifest.is_hook_run || revision.only_observes() ||
      manifest.age == Manifest::Age::waiting || claims_on(object.key, nullptr).contested)
    return {Verb::read};
  // A store that was filled from the member's record has seen no object, although most of them exist.
  const bool is_new = now.first_try && revision.permits.writes == release::Permits::Writes::change &&
                      !now.applied_before && object.reported_version == 0 &&
                      object.last_run.run == status::JobRun::none && now.reported(object.key).is_null() &&
                      (manifest.uses(Strategy::replace) || manifest.uses(Strategy::create_only));
  if (is_new && std::ranges::none_of(observed.manifests, &Observation::races)) return {Verb::create};
  const bool is_as_left = now.online && object.wholly_ours && object.is_untouched() && hub_changed(object, seen, now);
  return {is_as_left && apply::needs_no_read(manifest, now.interpreter) ? Verb::update : Verb::read};
}

Step Planner::absent(const Manifest& manifest, const Observation& seen, const InventoryEntry& object) const {
  if (seen.refusal) return failure(*seen.refusal);
  if (const auto owner = claims_on(object.key, nullptr).owner) {
    apply::Verdict verdict = apply::against_owner(*owner, manifest.controls.overwrite);
    if (verdict.claim == apply::Claim::refuse)
      return {.verb = Verb::conflict, .why = std::move(verdict.explanation), .lasting = true};
  }
  return {object.last_applied.manifest_hash == seen.manifest_hash && now.repairs_rest(object.key) ? Verb::postpone
                                                                                                  : Verb::create};
}

Step Planner::present(const Manifest& manifest, const Observation& seen, const InventoryEntry& object) const {
  const Json& live = seen.live;
  // A store that was filled from the member's record has written nothing, but knows that a change is under way.
  const bool is_changing = revision.permits.writes == release::Permits::Writes::change || revision.undoes() ||
                           revision.stage == Revision::Stage::on_trial;
  const bool changes_revision =
      object.last_applied.manifest_hash != 0 ? hub_changed(object, seen, now) : is_changing && now.store_is_latest;
  const Claims claims = claims_on(object.key, live);
  // Sets may share a Namespace. The first to write it owns it, and hands it over when it leaves.
  if (revision.is_member && claims.owner && manifest.key.kind == "Namespace" && manifest.key.group.empty())
    return {apply::with_missing_keys(live, manifest.object) == live ? Verb::observe : Verb::share};
  auto [claim, explanation] =
      apply::decide_claim(live, manifest, revision.owner, claims.owner, now.online, changes_revision);
  if (claim == apply::Claim::refuse) return {.verb = Verb::conflict, .why = std::move(explanation), .lasting = true};
  if (claim == apply::Claim::wait) return {.verb = Verb::wait, .why = std::move(explanation)};
  const bool ours = claim == apply::Claim::update;
  if (!ours && !claims.paused_work.empty())
    return {.verb = Verb::fail,
            .why = fmt::format("it is of Work {}, which is paused at the site", claims.paused_work)};
  if (!now.claims_known && (!ours || kube::annotation(live, work::kWorkName) != revision.owner.name))
    return {.verb = Verb::wait, .why = "the Work that holds it may be yet to arrive"};

  if (kube::is_terminating(live)) {
    // The hub may have withdrawn the very finalizer that holds it.
    if (ours && hub_changed(object, seen, now) && !seen.replaced && !seen.refusal && manifest.run == 0)
      return {Verb::update};
    return {.verb = Verb::fail, .why = why_terminating(live) + "; it is recreated once it has gone", .transient = true};
  }
  if (seen.refusal)
    return apply::is_immutable_change(seen.refusal->what()) ? immutable(manifest, seen, object, ours)
                                                            : failure(*seen.refusal);

  if (ours && manifest.is_hook_run && manifest.controls.recreate &&
      kube::annotation(live, work::kRun) != kube::annotation(manifest.object, work::kRun))
    return immutable(manifest, seen, object, ours);

  const apply::LastApplied& last = object.last_applied;
  if (last.manifest_hash == seen.manifest_hash && !(last.incomplete && now.retry_dropped_fields)) {
    const auto drift = ours ? apply::drift_of(manifest, live, last, now.interpreter) : apply::Drift::possible;
    if (drift != apply::Drift::possible)
      return {.verb = Verb::unchanged, .wholly_ours = drift == apply::Drift::none_and_wholly_ours};
    if (now.repairs_rest(object.key)) return {Verb::postpone};
  }
  return {ours ? Verb::update : Verb::adopt};
}

Step Planner::immutable(const Manifest& manifest, const Observation& seen, const InventoryEntry& object,
                        bool ours) const {
  const std::string_view cause = seen.refusal ? seen.refusal->what() : "it is a hook, and runs anew in each release";
  const auto refusal = [&](std::string_view remedy) { return lasting_failure(fmt::format("{}; {}", cause, remedy)); };
  if (const std::string never = apply::why_never_recreated(seen.live); !never.empty()) return refusal(never);
  if (manifest.controls.keeps() || apply::Controls::of(seen.live).keeps())
    return refusal(fmt::format("with {} it is never deleted to be recreated", work::kKeep));
  if (!ours) return refusal("it is not this Work's to delete; delete it in the member, and it is recreated");
  if (!hub_changed(object, seen, now))
    return refusal("the manifest has not changed; delete it in the member, and it is recreated");
  if (!manifest.controls.recreate)
    return refusal(
        fmt::format(R"(to have it deleted and recreated, annotate the manifest with {}: "true")", work::kRecreate));
  if (!may_clear_the_way()) return {.verb = Verb::wait, .why = "it is not deleted until the source of Works is back"};
  if (!seen.invalid) return {Verb::validate};
  if (!seen.invalid->empty()) return lasting_failure(*seen.invalid);
  Step step = guarded(Verb::recreate, seen.live);
  if (step.verb == Verb::block)
    step.why = fmt::format("{}; the deletion guard holds it until {}=true", cause, work::kConfirmDeletion);
  return step;
}

}  // namespace plan
