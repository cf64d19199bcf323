#include "controller/plan.hpp"

#include <algorithm>
#include <climits>

#include "apply/refusal.hpp"
#include "controller/planner.hpp"
#include "work/keys.hpp"

namespace controller {

Revision Revision::of(base::Json stored, const apply::Customize& customize) {
  Revision revision{.owner = work::Owner::of(stored),
                    .uid = std::string(kube::uid_of(stored)),
                    .generation = base::integer(stored, {"metadata", "generation"}),
                    .suspended = base::flag(stored, {"spec", "suspendDispatching"}),
                    .deleting = kube::is_terminating(stored),
                    .has_finalizer = kube::has_finalizer(stored, work::kFinalizer),
                    .preserve = base::flag(stored, {"spec", "preserveResourcesOnDeletion"}),
                    .confirmed = kube::annotation(stored, work::kConfirmDeletion) == "true"};
  revision.held.newest_generation = revision.generation;
  revision.manifests = apply::prepare(std::move(stored), revision.owner, customize);
  return revision;
}

std::vector<std::size_t> Revision::as_listed() const {
  std::vector<std::size_t> indexes(manifests.size());
  for (std::size_t index = 0; index < manifests.size(); ++index) indexes[manifests[index].ordinal] = index;
  return indexes;
}

std::optional<base::Duration> Revision::rollback_after() const {
  std::optional<base::Duration> longest;
  for (const auto& manifest : manifests) {
    if (manifest.age != apply::Manifest::Age::waiting) longest = std::max(longest, manifest.controls.rollback_after);
  }
  return longest;
}

bool Observation::ended_in(std::initializer_list<Verb> some) const {
  return result && std::ranges::count(some, result->step.verb) > 0;
}

bool Observed::all_applied() const {
  return std::ranges::all_of(manifests, [](const Observation& each) {
    return each.result && !each.has_failed() && !each.ended_in({Verb::wait});
  });
}

bool hub_changed(const InventoryEntry& object, const Observation& observation, const Circumstances& now) {
  const auto last = object.memory.manifest_hash;
  return last != 0 ? last != observation.manifest_hash : !now.reported_applied;
}

Step failure(const base::Error& error) {
  const bool lasting =
      kube::is_refusal(error) && error.cause()->code != 404 && !apply::is_passing_refusal(error.what());
  return {.verb = Verb::fail, .why = error.what(), .lasting = lasting, .transient = kube::is_transient(error)};
}

bool is_question(const Step& step) { return step.verb <= Verb::survey; }

std::vector<std::string_view> finalizers_of(const base::Json& live) {
  std::vector<std::string_view> finalizers;
  for (const std::string_view part : {"metadata", "spec"}) {
    for (const auto& each : base::items(live, {part, "finalizers"})) finalizers.push_back(base::text(each));
  }
  return finalizers;
}

std::vector<std::string> leaving_order(const Revision& in_force, const Inventory& inventory) {
  std::vector<std::pair<int, std::string>> turns;
  for (const auto& object : inventory) {
    if (object.listed && !in_force.deleting) continue;
    const kube::ObjectKey key = unpack(object.key);
    const int turn = apply::is_custom(key) ? INT_MIN : -apply::rank(key);
    // What is only read stays on record to the last, so that its Namespace is spared.
    turns.emplace_back(object.read_only ? INT_MAX : turn, object.key);
  }
  std::ranges::sort(turns);
  std::vector<std::string> order(turns.size());
  std::ranges::transform(turns, order.begin(), &std::pair<int, std::string>::second);
  return order;
}

std::vector<Step> plan(const Revision& in_force, const Inventory& inventory, const Observed& observed,
                       const ClaimsOn& claims, const Circumstances& now) {
  const Planner planner{in_force, inventory, observed, claims, now};
  std::vector<Step> steps;
  for (std::size_t index = 0; index < observed.manifests.size(); ++index) {
    std::optional<Step> step = observed.manifests[index].result ? std::nullopt : planner.for_manifest(index);
    if (!step) continue;
    step->key = pack(in_force.manifests[index].key);
    step->manifest = index;
    if (is_question(steps.emplace_back(std::move(*step)))) return steps;
  }
  if (steps.empty()) steps = planner.for_blocked();
  if (!steps.empty() && is_question(steps.back())) return steps;

  const auto leaving = leaving_order(in_force, inventory);
  std::string_view why_not;
  if (!steps.empty() || !observed.all_applied()) why_not = "until all manifests have applied";
  if (in_force.held.deletions_wait && !in_force.deleting) why_not = "while the Work is held";
  if (in_force.suspended && !in_force.deleting) why_not = "while the Work is suspended";
  // Another agent, with newer Works than the stored ones, may have written these objects since. But what a rollback
  // prunes may be the very thing that has cut the source off.
  if (!now.claims_known && !in_force.is_rolled_back()) why_not = "until the Works that may want it have arrived";
  if (!now.online && !in_force.is_rolled_back()) why_not = "until the source of Works is back";
  if (why_not.empty()) return planner.for_leaving(leaving);
  for (const auto& key : leaving) {
    if (std::ranges::count(steps, key, &Step::key) == 0) steps.push_back({Verb::wait, key, {}, std::string(why_not)});
  }
  return steps;
}

}  // namespace controller
