#include "interpret/third_party_health.hpp"

#include <algorithm>

#include "kube/object.hpp"

namespace interpret::health {
namespace {

using kube::Json;
using Choices = std::initializer_list<std::string_view>;

bool one_of(std::string_view word, Choices words) { return std::ranges::find(words, word) != words.end(); }

bool has_status(const Json& live) { return kube::at(live, {"status"}).is_object(); }

// With no reasons given, any will do.
bool holds(const Json& live, std::string_view type, Choices reasons = {}) {
  return std::ranges::any_of(kube::items(live, {"status", "conditions"}), [&](const Json& each) {
    return kube::text(each, {"type"}) == type && kube::text(each, {"status"}) == "True" &&
           (reasons.size() == 0 || one_of(kube::text(each, {"reason"}), reasons));
  });
}

// A missing counter gives no verdict, rather than one that could set off a failover.
Verdict at_least(const Json& have, const Json& need) {
  if (!have.is_number() || !need.is_number()) return std::nullopt;
  return kube::integer(have) >= kube::integer(need);
}

Verdict rolled_out(const Json& live, const Json* wanted, std::string_view updated, std::string_view available) {
  if (!has_status(live)) return std::nullopt;
  if (kube::at(live, {"status", "observedGeneration"}) != kube::at(live, {"metadata", "generation"})) return false;
  const Json& up_to_date = kube::at(live, {"status", updated});
  const Verdict all_updated = wanted != nullptr ? at_least(up_to_date, *wanted) : true;
  return all_updated == true ? at_least(kube::at(live, {"status", available}), up_to_date) : all_updated;
}

}  // namespace

Verdict kruise_replicas(const Json& live) {
  return rolled_out(live, kube::find(live, {"spec", "replicas"}), "updatedReplicas", "availableReplicas");
}

Verdict kruise_daemons(const Json& live) {
  return rolled_out(live, &kube::at(live, {"status", "desiredNumberScheduled"}), "updatedNumberScheduled",
                    "numberAvailable");
}

Verdict united_deployment(const Json& live) {
  return has_status(live) && kube::at(live, {"spec"}).is_object() ? kruise_replicas(live) : false;
}

Verdict broadcast_job(const Json& live) {
  if (!has_status(live)) return std::nullopt;
  const auto is_zero = [&](std::string_view counter) { return kube::at(live, {"status", counter}) == 0; };
  return is_zero("failed") && !is_zero("desired") && (!is_zero("active") || !is_zero("succeeded"));
}

Verdict sidecar_set(const Json& live) {
  const auto matched = kube::integer(live, {"status", "matchedPods"});
  return has_status(live) && (matched == 0 || matched == kube::integer(live, {"status", "updatedPods"}));
}

Verdict workflow(const Json& live) { return !one_of(kube::text(live, {"status", "phase"}), {"", "Error", "Failed"}); }

Verdict volcano_job(const Json& live) {
  return one_of(kube::text(live, {"status", "state", "phase"}),
                {"Aborted", "Aborting", "Completed", "Completing", "Pending", "Restarting", "Running", "Terminated",
                 "Terminating"});
}

// A job that ended, or that cannot start for a fault of its own, would do no better in another cluster.
Verdict flink(const Json& live) {
  const Json& status = kube::at(live, {"status"});
  const Json& state = kube::at(status, {"jobStatus", "state"});
  if (state.is_null()) {
    return kube::text(status, {"jobManagerDeploymentStatus"}) == "READY" &&
           kube::text(status, {"lifecycleState"}) == "STABLE";
  }
  if (one_of(kube::text(state), {"CREATED", "INITIALIZING", "RECONCILING"})) {
    const Choices own_faults = {"CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff"};
    return std::ranges::any_of(own_faults, [&](std::string_view fault) {
      return kube::text(status, {"error"}).find(fault) != std::string_view::npos;
    });
  }
  return one_of(kube::text(state),
                {"CANCELED", "CANCELLING", "FAILED", "FAILING", "FINISHED", "RESTARTING", "RUNNING", "SUSPENDED"});
}

Verdict flux_reconciled(const Json& live) { return holds(live, "Ready", {"ReconciliationSucceeded"}); }

Verdict flux_source(const Json& live) { return holds(live, "Ready", {"Succeeded"}); }

Verdict flux_chart(const Json& live) { return holds(live, "Ready", {"Succeeded", "ChartPullSucceeded"}); }

Verdict notebook(const Json& live) {
  const Json& state = kube::at(live, {"status", "containerState"});
  if (kube::at(state, {"running"}).is_object()) return true;
  if (kube::at(state, {"waiting"}).is_object()) return kube::text(state, {"waiting", "reason"}) == "ContainerCreating";
  const Json& ended = kube::at(state, {"terminated"});
  return ended.is_object() && kube::integer(ended, {"exitCode"}) == 0 &&
         !one_of(kube::text(ended, {"reason"}), {"ContainerCannotRun", "Error", "OOMKilled"});
}

Verdict training_job(const Json& live) {
  return kube::at(live, {"status", "conditions"}).is_array() && !holds(live, "Failed");
}

Verdict mpi_job(const Json& live) {
  return !kube::items(live, {"status", "conditions"}).empty() && !holds(live, "Failed");
}

Verdict kyverno_policy(const Json& live) {
  const Json& ready = kube::at(live, {"status", "ready"});
  return ready.is_bool() ? ready.get_bool() : holds(live, "Ready", {"Succeeded"});
}

Verdict ray_cluster(const Json& live) {
  return holds(live, "HeadPodReady") && holds(live, "RayClusterProvisioned") &&
         !holds(live, "RayClusterReplicaFailure");
}

Verdict ray_job(const Json& live) {
  const auto deployment = kube::text(live, {"status", "jobDeploymentStatus"});
  return deployment == "Running" ||
         (deployment == "Complete" && kube::text(live, {"status", "jobStatus"}) == "SUCCEEDED");
}

Verdict ray_service(const Json& live) { return holds(live, "Ready"); }

Verdict spark_application(const Json& live) {
  const Json& state = kube::at(live, {"status", "applicationState", "state"});
  return state.is_string() && state != "FAILED";
}

}  // namespace interpret::health
