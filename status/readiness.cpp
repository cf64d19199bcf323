#include "status/readiness.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "base/text.hpp"
#include "kube/object.hpp"

namespace status {
namespace {

using base::Json;
using State = Readiness::State;
using Caveat = Readiness::Caveat;

constexpr std::size_t kLongestCause = 500;

Readiness is_ready() { return {State::ready}; }
Readiness suspended() { return {.state = State::ready, .caveat = Caveat::suspended}; }
Readiness progressing(std::string cause) { return {State::progressing, std::move(cause)}; }
Readiness failed(std::string cause) { return {State::failed, std::move(cause)}; }

std::string_view state_of(const Json& live, std::string_view type) {
  return base::text(kube::condition(live, type), {"status"});
}

// `opening`, followed by what the condition says.
std::string because(std::string_view opening, const Json& condition) {
  const auto message = base::text(condition, {"message"});
  const auto said = message.empty() ? base::text(condition, {"reason"}) : message;
  return said.empty() ? std::string(opening) : fmt::format("{}: {}", opening, base::shortened(said, kLongestCause));
}

struct Count {
  std::string_view field;
  std::string_view word;
};

Readiness counts_reach(const Json& live, std::int64_t wanted, std::initializer_list<Count> counts) {
  for (const auto& [field, word] : counts) {
    if (const auto count = base::integer(live, {"status", field}); count < wanted)
      return progressing(fmt::format("{} of {} replicas are {}", count, wanted, word));
  }
  return is_ready();
}

std::int64_t wanted_replicas(const Json& live) { return base::integer(live, {"spec", "replicas"}, 1); }

Readiness replicas_rolled_out(const Json& live, std::initializer_list<Count> counts) {
  if (state_of(live, "ReplicaFailure") == "True")
    return progressing(because("its Pods cannot be made", kube::condition(live, "ReplicaFailure")));
  Readiness readiness = counts_reach(live, wanted_replicas(live), counts);
  const auto surplus = base::integer(live, {"status", "replicas"}) - wanted_replicas(live);
  if (readiness.state != State::ready || surplus <= 0) return readiness;
  return progressing(fmt::format("{} replicas are yet to end", surplus));
}

// A pause or a suspension that the site or an operator has added keeps the release from running, and excuses nothing.
bool is_asked_to(std::string_view rest, const Json& live, const Json& manifest) {
  return base::flag(live, {"spec", rest}) && base::flag(manifest, {"spec", rest});
}

Readiness deployment_readiness(const Json& live) {
  const Json& progress = kube::condition(live, "Progressing");
  if (base::text(progress, {"reason"}) == "ProgressDeadlineExceeded")
    return failed(because("its rollout passed its deadline", progress));
  Readiness readiness = replicas_rolled_out(live, {{"updatedReplicas", "updated"}, {"availableReplicas", "available"}});
  if (readiness.state != State::ready && base::flag(live, {"spec", "paused"})) readiness.cause += ", and it is paused";
  return readiness;
}

// Kubernetes makes no Pod for a Deployment that was paused from the start.
Readiness paused_deployment_readiness(const Json& live) {
  const auto pods = base::integer(live, {"status", "replicas"});
  if (pods == 0 && state_of(live, "ReplicaFailure") != "True") return suspended();
  const bool are_up = base::integer(live, {"status", "availableReplicas"}) >= std::max(pods, wanted_replicas(live));
  return are_up ? is_ready() : deployment_readiness(live);
}

Readiness replica_set_readiness(const Json& live) {
  return replicas_rolled_out(live, {{"availableReplicas", "available"}});
}

// How many of its Pods a StatefulSet or a DaemonSet brings to the new template by itself.
std::int64_t to_be_updated(const Json& live, std::int64_t pods) {
  const Json& strategy = base::at(live, {"spec", "updateStrategy"});
  return base::text(strategy, {"type"}) == "OnDelete" ? 0
                                                      : pods - base::integer(strategy, {"rollingUpdate", "partition"});
}

Readiness stateful_set_readiness(const Json& live) {
  const bool must_stay_up = base::integer(live, {"spec", "minReadySeconds"}) > 0;
  Readiness readiness = replicas_rolled_out(
      live, {must_stay_up ? Count{"availableReplicas", "available"} : Count{"readyReplicas", "ready"}});
  if (readiness.state != State::ready) return readiness;
  return counts_reach(live, to_be_updated(live, wanted_replicas(live)), {{"updatedReplicas", "updated"}});
}

Readiness daemon_set_readiness(const Json& live) {
  const auto wanted = base::integer(live, {"status", "desiredNumberScheduled"});
  Readiness readiness = counts_reach(live, to_be_updated(live, wanted), {{"updatedNumberScheduled", "updated"}});
  return readiness.state != State::ready ? readiness : counts_reach(live, wanted, {{"numberAvailable", "available"}});
}

Readiness clone_set_readiness(const Json& live) {
  Readiness readiness = replica_set_readiness(live);
  if (readiness.state != State::ready) return readiness;
  const bool is_partitioned = !base::at(live, {"spec", "updateStrategy", "partition"}).is_null();
  const auto wanted =
      is_partitioned ? base::integer(live, {"status", "expectedUpdatedReplicas"}) : wanted_replicas(live);
  return counts_reach(live, wanted, {{"updatedReplicas", "updated"}});
}

Readiness job_readiness(const Json& live) {
  if (state_of(live, "Failed") == "True") return failed(because("it failed", kube::condition(live, "Failed")));
  if (state_of(live, "Complete") == "True") return is_ready();
  return progressing(base::flag(live, {"spec", "suspend"}) ? "it is suspended" : "it has not completed");
}

Readiness pod_readiness(const Json& live) {
  const auto phase = base::text(live, {"status", "phase"});
  if (phase == "Failed") return failed("it failed");
  if (phase == "Succeeded") return is_ready();
  if (state_of(live, "Ready") == "True") return {.state = State::ready, .caveat = Caveat::running};
  return progressing("it is not ready");
}

Readiness service_readiness(const Json& live) {
  const bool has_address = !base::items(live, {"status", "loadBalancer", "ingress"}).empty() ||
                           !base::items(live, {"spec", "externalIPs"}).empty();
  if (has_address || base::text(live, {"spec", "type"}) != "LoadBalancer") return is_ready();
  return progressing("its load balancer has given it no address");
}

Readiness always_ready(const Json& /*live*/) { return is_ready(); }

Readiness claim_readiness(const Json& live) {
  const auto phase = base::text(live, {"status", "phase"});
  if (phase == "Lost") return failed("it has lost its volume");
  return phase == "Bound" ? is_ready() : progressing("it is not bound");
}

Readiness definition_readiness(const Json& live) {
  if (state_of(live, "NamesAccepted") == "False")
    return failed(because("its names are not accepted", kube::condition(live, "NamesAccepted")));
  return state_of(live, "Established") == "True" ? is_ready() : progressing("it is not established");
}

Readiness api_service_readiness(const Json& live) {
  if (state_of(live, "Available") == "True") return is_ready();
  return progressing(because("it is not available", kube::condition(live, "Available")));
}

// Argo Rollouts writes the number as text. Empty if the holder names none.
std::optional<std::int64_t> generation_named_by(const Json& holder) {
  const Json& named = base::at(holder, {"observedGeneration"});
  return named.is_number() ? base::integer(named) : base::parse_as<std::int64_t>(base::text(named));
}

// A condition that names an older generation is about another spec.
bool is_outdated(const Json& live, const Json& holder) {
  const auto generation = base::integer(live, {"metadata", "generation"});
  return generation_named_by(holder).value_or(generation) < generation;
}

// Empty if the object has none of these conditions, or only such as say that nothing is amiss.
std::optional<Readiness> conventional_readiness(const Json& live) {
  for (const std::string_view type : {"Stalled", "Reconciling", "Ready", "Available"}) {
    const Json& condition = kube::condition(live, type);
    if (condition.is_null()) continue;
    const bool holds = base::text(condition, {"status"}) == "True";
    const bool is_verdict = type == "Ready" || type == "Available";
    if ((holds || is_verdict) && is_outdated(live, condition))
      return progressing("its controller has not seen its latest spec");
    if (is_verdict) return holds ? is_ready() : progressing(because(fmt::format("it is not {}", type), condition));
    if (holds && type == "Stalled") return failed(because("it is stalled", condition));
    if (holds) return progressing(because("it is reconciling", condition));
  }
  return std::nullopt;
}

struct KindReadiness {
  std::string_view group;
  std::string_view kind;
  Readiness (*judge)(const Json& live);
  // Its controller always says which generation it has seen.
  bool observes = false;
};

constexpr auto kKindReadiness = std::to_array<KindReadiness>({
    {"apps", "Deployment", deployment_readiness, true},
    {"apps", "StatefulSet", stateful_set_readiness, true},
    {"apps", "DaemonSet", daemon_set_readiness, true},
    {"apps", "ReplicaSet", replica_set_readiness, true},
    {"", "ReplicationController", replica_set_readiness, true},
    {"apps.kruise.io", "CloneSet", clone_set_readiness, true},
    {"apps.kruise.io", "StatefulSet", stateful_set_readiness, true},
    {"apps.kruise.io", "DaemonSet", daemon_set_readiness, true},
    {"batch", "Job", job_readiness},
    {"batch", "CronJob", always_ready},
    {"", "Service", service_readiness},
    // Many ingress controllers never write an address, and a budget only repeats what its workload says.
    {"networking.k8s.io", "Ingress", always_ready},
    {"policy", "PodDisruptionBudget", always_ready},
    {"", "Pod", pod_readiness},
    {"", "PersistentVolumeClaim", claim_readiness},
    {"apiextensions.k8s.io", "CustomResourceDefinition", definition_readiness},
    {"apiregistration.k8s.io", "APIService", api_service_readiness},
});

// Null for a kind that has no rule of its own.
const KindReadiness* rule_for_kind_of(const Json& live) {
  const auto group = kube::group_part(kube::api_version_of(live));
  const auto* kind = std::ranges::find_if(kKindReadiness, [&](const KindReadiness& each) {
    return each.kind == kube::kind_of(live) && each.group == group;
  });
  return kind == kKindReadiness.end() ? nullptr : kind;
}

Readiness by_status(const Json& live, const Json& manifest, const interpret::Reflection& reflection) {
  if (!controller_has_seen_spec(live)) return progressing("its controller has not seen its latest spec");
  const KindReadiness* kind = rule_for_kind_of(live);
  const bool is_vouched_for = reflection.is_users_verdict && reflection.health == interpret::Health::healthy;
  // Conditions and addresses are only conventions, so a user's rule knows better. Pods that are counted are facts.
  if (is_vouched_for && (kind == nullptr || kind->judge == service_readiness)) return is_ready();
  if (kind != nullptr && kind->judge == deployment_readiness && is_asked_to("paused", live, manifest))
    return paused_deployment_readiness(live);
  if (kind != nullptr) return kind->judge(live);
  if (auto readiness = conventional_readiness(live)) return *readiness;
  // Where an operator reports in words of its own, as Spark's does, the built-in rule is all that can read them.
  if (reflection.health == interpret::Health::unhealthy && !base::fields(live, {"status"}).empty())
    return progressing("the health rule for its kind says Unhealthy");
  return is_ready();
}

}  // namespace

bool controller_has_seen_spec(const Json& live) {
  const KindReadiness* kind = rule_for_kind_of(live);
  const bool is_unseen =
      kind != nullptr && kind->observes && base::integer(live, {"status", "observedGeneration"}) == 0;
  return !is_unseen && !is_outdated(live, base::at(live, {"status"}));
}

bool status_names_generation(const Json& live) {
  const auto names_it = [&](const Json& holder) {
    return generation_named_by(holder) == base::integer(live, {"metadata", "generation"});
  };
  return names_it(base::at(live, {"status"})) ||
         std::ranges::any_of(base::items(live, {"status", "conditions"}), names_it);
}

Readiness readiness_of(const Json& live, const Json& manifest, const interpret::Reflection& reflection) {
  if (kube::is_terminating(live)) return progressing("it is being deleted");
  Readiness readiness = by_status(live, manifest, reflection);
  // Jobs and many custom kinds share this field. Flux does not even note the generation of a suspended object.
  if (readiness.state == State::progressing && is_asked_to("suspend", live, manifest)) readiness = suspended();
  if (readiness.state == State::ready && reflection.is_users_verdict &&
      reflection.health == interpret::Health::unhealthy)
    return progressing("the health rule for its kind says Unhealthy");
  return readiness;
}

}  // namespace status
