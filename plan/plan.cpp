#include "plan/plan.hpp"

#include <algorithm>
#include <climits>

#include "apply/refusal.hpp"
#include "plan/planner.hpp"

namespace plan {

bool Observation::ended_in(std::initializer_list<Verb> some) const {
  return result && std::ranges::count(some, result->step.verb) > 0;
}

bool Observed::all_applied() const {
  return std::ranges::all_of(manifests, [](const Observation& each) {
    return each.result && !each.has_failed() && !each.ended_in({Verb::wait});
  });
}

bool hub_changed(const InventoryEntry& object, const Observation& observation, const PlanContext& now) {
  const auto last = object.last_applied.manifest_hash;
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
    if (object.listed && !in_force.is_removing()) continue;
    const kube::ObjectKey key = unpack(object.key);
    const int turn = apply::is_custom(key) ? INT_MIN : -apply::rank(key);
    // A ReadOnly object is forgotten last, so that its Namespace is known to hold it.
    turns.emplace_back(object.read_only ? INT_MAX : turn, object.key);
  }
  std::ranges::sort(turns);
  std::vector<std::string> order(turns.size());
  std::ranges::transform(turns, order.begin(), &std::pair<int, std::string>::second);
  return order;
}

std::vector<Step> next_steps(const Revision& in_force, const Inventory& inventory, const Observed& observed,
                             const ClaimsOn& claims, const PlanContext& now) {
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
  std::string_view why_not = in_force.permits.prune_waits;
  if (why_not.empty() && (!steps.empty() || !observed.all_applied())) why_not = "until all manifests have applied";
  // Only a read can show that a deleted Work never wrote an object, or that the object is in its successor's way.
  if (in_force.is_removing() && now.claims_known && (now.online || in_force.is_member)) why_not = {};
  if (why_not.empty()) return planner.for_leaving(leaving);
  for (const auto& key : leaving) {
    if (std::ranges::count(steps, key, &Step::key) == 0) steps.push_back({Verb::wait, key, {}, std::string(why_not)});
  }
  return steps;
}

}  // namespace plan
