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

constexpr std::size_t kLongestCause = 500;

Readiness is_ready() { return {State::ready}; }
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

Readiness deployment_readiness(const Json& live) {
  const Json& progress = kube::condition(live, "Progressing");
  if (base::text(progress, {"reason"}) == "ProgressDeadlineExceeded")
    return failed(because("its rollout passed its deadline", progress));
  return replicas_rolled_out(live, {{"updatedReplicas", "updated"}, {"availableReplicas", "available"}});
}

Readiness replica_set_readiness(const Json& live) {
  return replicas_rolled_out(live, {{"availableReplicas", "available"}});
}

bool updates_on_delete(const Json& live) { return base::text(live, {"spec", "updateStrategy", "type"}) == "OnDelete"; }

Readiness stateful_set_readiness(const Json& live) {
  Readiness readiness = replicas_rolled_out(live, {{"readyReplicas", "ready"}});
  if (readiness.state != State::ready || updates_on_delete(live)) return readiness;
  const auto partition = base::integer(live, {"spec", "updateStrategy", "rollingUpdate", "partition"});
  return counts_reach(live, wanted_replicas(live) - partition, {{"updatedReplicas", "updated"}});
}

Readiness daemon_set_readiness(const Json& live) {
  const auto wanted = base::integer(live, {"status", "desiredNumberScheduled"});
  if (updates_on_delete(live)) return counts_reach(live, wanted, {{"numberAvailable", "available"}});
  return counts_reach(live, wanted, {{"updatedNumberScheduled", "updated"}, {"numberAvailable", "available"}});
}

Readiness job_readiness(const Json& live) {
  if (state_of(live, "Failed") == "True") return failed(because("it failed", kube::condition(live, "Failed")));
  if (state_of(live, "Complete") == "True") return is_ready();
  return progressing(base::flag(live, {"spec", "suspend"}) ? "it is suspended" : "it has not completed");
}

Readiness pod_readiness(const Json& live) {
  const auto phase = base::text(live, {"status", "phase"});
  if (phase == "Failed") return failed(because("it failed", base::at(live, {"status"})));
  if (phase == "Succeeded" || state_of(live, "Ready") == "True") return is_ready();
  for (const auto& container : base::items(live, {"status", "containerStatuses"})) {
    const auto reason = base::text(container, {"state", "waiting", "reason"});
    if (!reason.empty())
      return progressing(fmt::format("its container {} waits: {}", base::text(container, {"name"}), reason));
  }
  const bool is_placed = state_of(live, "PodScheduled") != "False";
  return progressing(because("it is not ready", kube::condition(live, is_placed ? "Ready" : "PodScheduled")));
}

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

// A condition that names an older generation is about another spec.
bool is_outdated(const Json& live, const Json& holder) {
  const auto generation = base::integer(live, {"metadata", "generation"});
  return base::integer(holder, {"observedGeneration"}, generation) < generation;
}

Readiness conventional_readiness(const Json& live) {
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
  return is_ready();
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
    {"batch", "Job", job_readiness},
    {"", "Pod", pod_readiness},
    {"", "PersistentVolumeClaim", claim_readiness},
    {"apiextensions.k8s.io", "CustomResourceDefinition", definition_readiness},
    {"apiregistration.k8s.io", "APIService", api_service_readiness},
});

}  // namespace

Readiness readiness_of(const Json& live, interpret::Health health) {
  if (kube::is_terminating(live)) return progressing("it is being deleted");
  const auto group = kube::group_part(kube::api_version_of(live));
  const auto* kind = std::ranges::find_if(kKindReadiness, [&](const KindReadiness& each) {
    return each.kind == kube::kind_of(live) && each.group == group;
  });
  const bool is_known = kind != kKindReadiness.end();
  if (is_outdated(live, base::at(live, {"status"})) ||
      (is_known && kind->observes && base::integer(live, {"status", "observedGeneration"}) == 0)) {
    return progressing("its controller has not seen its latest spec");
  }
  Readiness readiness = is_known ? kind->judge(live) : conventional_readiness(live);
  if (readiness.state != State::ready || health != interpret::Health::unhealthy) return readiness;
  if (base::find(live, {"status", "loadBalancer"}) != nullptr &&
      base::items(live, {"status", "loadBalancer", "ingress"}).empty())
    return progressing("its load balancer has given it no address");
  return progressing("the health rule for its kind says Unhealthy");
}

}  // namespace status
