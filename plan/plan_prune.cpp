#include <algorithm>

#include "apply/contents.hpp"
#include "apply/refusal.hpp"
#include "plan/planner.hpp"
#include "work/keys.hpp"

namespace plan {
namespace {

using base::Json;

const Observation& observation_of(const Observed& observed, const std::string& key) {
  static const Observation nothing;
  const auto found = observed.leaving.find(key);
  return found != observed.leaving.end() ? found->second : nothing;
}

}  // namespace

std::vector<Step> Planner::for_leaving(const std::vector<std::string>& keys) const {
  std::vector<Step> steps;
  std::string awaited;
  bool any_left = false;
  for (const auto& key : keys) {
    const kube::ObjectKey object = unpack(key);
    const Observation& seen = observation_of(observed, key);
    const bool read_only = find_in(inventory, key)->read_only;
    const bool is_custom = apply::is_custom(object) && !read_only;
    // Deleting a Namespace or a CRD would take with it the very object that is held or refused.
    const bool goes_last = read_only || apply::rank(object) <= apply::rank({.kind = "Namespace"});
    if (!seen.result) {
      Step step{.verb = Verb::wait, .why = "once all else has gone"};
      if (!is_custom && !awaited.empty()) step.why = fmt::format("once {} has gone", awaited);
      if ((is_custom || awaited.empty()) && !(goes_last && any_left)) step = leaving(key);
      step.key = key;
      if (is_question(steps.emplace_back(std::move(step)))) break;
    }
    // An entry that is still in the inventory has not gone yet, and the rest may be its operator.
    any_left |= !read_only;
    if (is_custom && !seen.ended_in({Verb::block})) awaited = object.describe();
  }
  return steps;
}

Step Planner::leaving(const std::string& key) const {
  const Observation& seen = observation_of(observed, key);
  const InventoryEntry& object = *find_in(inventory, key);
  if (object.read_only) return {Verb::forget};
  // Keep even a deleted Job's entry, or the Job would run again.
  if (revision.undoes() && apply::is_job(unpack(key)))
    return {.verb = Verb::spare, .why = "a rollback neither runs nor removes a Job"};
  if (seen.error) return failure(*seen.error);
  if (seen.races >= apply::kTriesInARace)
    return {.verb = Verb::fail, .why = "it keeps changing in the member faster than it can be deleted"};
  if (!seen.is_read) return {Verb::read};
  const Json& live = seen.live;
  const auto is_it = [&](const Observation& each) { return kube::uid_of(each.live) == kube::uid_of(live); };
  if (live.is_null() || says(inventory, &InventoryEntry::read_only, live) ||
      std::ranges::any_of(observed.manifests, is_it))
    return {Verb::forget};

  const Claims claims = claims_on(pack(kube::ObjectKey::of(live)), live);
  // Until it has written an object that was handed over, the Work answers for it under the id of the last owner.
  const work::Owner last_owner{.id = claims.handed_over_by};
  const work::Owner& owner = apply::carries_id(live, last_owner) ? last_owner : revision.owner;
  if (auto step = apply::carries_id(live, owner) ? spared(object, live) : std::nullopt) return *step;
  const bool keep = revision.preserve || keep_policy_of(inventory, live) == apply::KeepPolicy::always;
  switch (apply::decide_disposal(live, owner, keep, claims.wanted_by_another || claims.owner)) {
    case apply::Disposal::hand_over:
      return {Verb::hand_over};
    case apply::Disposal::detach:
      return {Verb::detach};
    case apply::Disposal::remove:
      return unless_data_is_lost(seen, claims).value_or(guarded(Verb::remove, live));
    default:
      break;
  }
  const bool may_have_operator = apply::is_custom(unpack(key)) && std::ranges::any_of(inventory, [](const auto& each) {
                                   return !each.read_only && !apply::is_custom(unpack(each.key));
                                 });
  if (!apply::carries_id(live, owner) || !may_have_operator) return {Verb::forget};
  return {.verb = Verb::await, .why = fmt::format("finalizers: {}", fmt::join(finalizers_of(live), ", "))};
}

std::optional<Step> Planner::unless_data_is_lost(const Observation& seen, const Claims& claims) const {
  const auto orphan = [](std::string why) { return Step{.verb = Verb::orphan, .why = std::move(why)}; };
  if (apply::is_bound_storage(seen.live) && keep_policy_of(inventory, seen.live) != apply::KeepPolicy::never)
    return orphan(fmt::format(R"(it is bound, and its manifest does not say {}: "false")", work::kKeep));
  if (!apply::is_container(kube::ObjectKey::of(seen.live))) return std::nullopt;
  if (now.confined && kube::kind_of(seen.live) != "Namespace") return orphan("it may hold objects outside the scope");
  if (!claims.holds_wanted.empty()) return orphan("it still holds " + claims.holds_wanted);
  if (!claims.emptied_by.empty())
    return Step{.verb = Verb::await, .why = fmt::format("Work {} is still deleting from it", claims.emptied_by)};
  if (!seen.why_stays) return Step{Verb::survey};
  return seen.why_stays->empty() ? std::nullopt : std::optional(orphan(*seen.why_stays));
}

std::optional<Step> Planner::spared(const InventoryEntry& object, const Json& live) const {
  const bool holds_data = !apply::why_never_recreated(live).empty();
  const bool is_due =
      !revision.is_removing() || revision.permits.prune_waits.empty() || (!holds_data && now.is_in_the_way(live));
  if (!is_due || !may_clear_the_way())
    return Step{.verb = Verb::wait, .why = std::string(revision.permits.prune_waits)};
  if (!revision.undoes()) return std::nullopt;
  if (holds_data) return Step{.verb = Verb::spare, .why = "a rollback never deletes what holds data"};
  if (object.adopted) return Step{.verb = Verb::spare, .why = "the failed release adopted it, and did not create it"};
  if (revision.preserve || keep_policy_of(inventory, live) == apply::KeepPolicy::always)
    return Step{.verb = Verb::spare, .why = "it is to be kept"};
  return std::nullopt;
}

Step Planner::guarded(Verb verb, const Json& live) const {
  const bool confirmed = revision.confirmed || kube::annotation(live, work::kConfirmDeletion) == "true";
  if (!now.guard || now.guard == Guard::approved || confirmed) return {verb};
  if (now.guard == Guard::blocked || !now.guard_has_room)
    return {.verb = Verb::block, .why = "the deletion guard waits for a confirmation"};
  return {.verb = verb, .counts = true};
}

std::vector<Step> Planner::for_blocked() const {
  std::vector<Step> steps;
  for (std::size_t index = 0; index < observed.manifests.size(); ++index) {
    if (observed.manifests[index].result) continue;
    if (is_question(steps.emplace_back(blocked(index, leaving_order(revision, inventory))))) return {steps.back()};
  }
  // A failure comes first, since then nothing is pruned. After a deletion its successor is tried again at once.
  const auto first = std::ranges::min_element(steps, {}, [](const Step& each) { return !each.manifest; });
  return first == steps.end() ? steps : std::vector{*first};
}

Step Planner::blocked(std::size_t index, const std::vector<std::string>& dropped) const {
  const apply::Manifest& manifest = revision.manifests[index];
  const Observation& seen = observed.manifests[index];
  Step refusal = failure(*seen.refusal);
  refusal.key = pack(manifest.key);
  refusal.manifest = index;
  for (const auto& key : dropped) {
    const kube::ObjectKey object = unpack(key);
    const Observation& other = observation_of(observed, key);
    if (object.kind != manifest.key.kind && refusal.why.find(object.name) == std::string::npos) continue;
    if (!other.is_read && !other.error) return {Verb::read, key};
    if (!apply::carries_id(other.live, revision.owner) || !apply::is_blocked_by(manifest, other.live, refusal.why))
      continue;

    Step removal = other.result ? other.result->step : leaving(key);
    std::string why_not = apply::why_never_recreated(other.live);
    if (kube::is_terminating(other.live)) why_not = "it is being deleted";
    if (why_not.empty() && !manifest.controls.recreate && !revision.undoes())
      why_not = fmt::format(R"(to prune it first, annotate the manifest with {}: "true")", work::kRecreate);
    if (why_not.empty() && (!may_clear_the_way() || (now.online && !now.claims_known) ||
                            std::ranges::any_of(observed.manifests, &Observation::has_failed)))
      why_not = "it is pruned first once nothing else fails and the source of Works answers";
    if (why_not.empty() && !seen.invalid) return {Verb::validate, refusal.key, index};
    if (why_not.empty() && !seen.invalid->empty())
      why_not = "it stays, since its successor is refused anyway: " + *seen.invalid;
    const bool is_due = removal.verb == Verb::remove || removal.verb == Verb::block;
    if (why_not.empty() && is_due && !other.result) {
      removal.key = key;
      removal.unblocks = index;
      return removal;
    }
    if (why_not.empty()) why_not = removal.why.empty() ? "it is not to be deleted" : removal.why;
    refusal.why += fmt::format("; {}, which this Work no longer lists, is in the way; {}",
                               kube::ObjectKey::of(other.live).describe(), why_not);
    refusal.lasting = !kube::is_terminating(other.live);
    break;
  }
  return refusal;
}

}  // namespace plan
