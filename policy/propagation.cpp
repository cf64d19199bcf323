#include "policy/propagation.hpp"

#include "policy/marks.hpp"

namespace policy {
namespace {

void check_propagation(const Part& spec) {
  const Part selectors = spec["resourceSelectors"];
  if (!selectors.has_items()) selectors.refuse("needs at least one selector");
  if (spec["preemption"].text() == "Always") {
    for (const auto& selector : selectors.items()) {
      if (selector["name"].text().empty()) selector["name"].refuse("is required when preemption is Always");
    }
  }
  const Part suspension = spec["suspension"];
  if (base::flag(suspension["dispatching"].value()) &&
      suspension["dispatchingOnClusters"]["clusterNames"].has_items()) {
    suspension["dispatchingOnClusters"].refuse("cannot be used together with dispatching: true");
  }
  if (spec["failover"]["application"].given() && !base::flag(spec.value(), {"propagateDeps"})) {
    spec["propagateDeps"].refuse("must be true when failover.application is set");
  }
}

void warn_of_idle_fields(const Part& spec, Warnings& warnings) {
  for (const auto& part : {spec["failover"], spec["activationPreference"], spec["schedulePriority"],
                           spec["placement"]["workloadAffinity"], spec["schedulerName"]}) {
    if (part.given() && part.text() != "default-scheduler") {
      warnings.push_back(part.say("has no effect without Karmada's control plane"));
    }
  }
}

// The smallest wins.
auto rank_of(const Candidate& candidate) {
  const Json& policy = candidate.policy->source->object;
  return std::tuple(kube::namespace_of(policy).empty(), -base::integer(policy, {"spec", "priority"}),
                    -static_cast<int>(candidate.exactness), kube::name_of(policy));
}

}  // namespace

Propagations::Propagations(const Input& input, const Fleet& fleet, Warnings& warnings) {
  std::set<std::pair<std::string_view, std::string_view>> overrides;
  for (const auto& each : input.overrides)
    overrides.emplace(kube::namespace_of(each.object), kube::name_of(each.object));
  for (const auto& source : input.propagations) {
    const Part spec = Part(source)["spec"];
    check_propagation(spec);
    warn_of_idle_fields(spec, warnings);
    index_.add(source);
    Propagation policy{&source, permanent_id(source.object), Placement(spec["placement"], fleet, warnings), ""};
    for (const auto& name : spec["dependentOverrides"].items()) {
      if (overrides.contains({"", name.text()}) ||
          overrides.contains({kube::namespace_of(source.object), name.text()})) {
        continue;
      }
      policy.awaited_override = name.text();
      warnings.push_back(name.say(fmt::format("the policy does nothing until the override {} exists", name.text())));
      break;
    }
    policies_.push_back(std::move(policy));
  }
}

std::vector<Candidate> Propagations::candidates(const Json& object) const {
  std::vector<Candidate> found;
  for (const auto& match : index_.matches(object)) found.push_back({&policies_[match.policy], match.exactness});
  std::ranges::sort(found, {}, rank_of);
  return found;
}

std::string_view why_it_lost(const Candidate& loser, const Candidate& winner) {
  const auto lost = rank_of(loser);
  const auto won = rank_of(winner);
  if (get<0>(lost) != get<0>(won)) return "a namespaced policy goes first";
  if (get<1>(lost) != get<1>(won)) return "its priority is lower";
  return get<2>(lost) != get<2>(won) ? "its selector is less exact" : "its name sorts later";
}

}  // namespace policy
