#include "interpret/third_party_health.hpp"

#include <algorithm>

namespace interpret::health {
namespace {

using base::Json;
using Choices = std::initializer_list<std::string_view>;

bool one_of(std::string_view word, Choices words) { return std::ranges::find(words, word) != words.end(); }

bool has_status(const Json& live) { return base::at(live, {"status"}).is_object(); }

// With no reasons given, any will do.
bool holds(const Json& live, std::string_view type, Choices reasons = {}) {
  return std::ranges::any_of(base::items(live, {"status", "conditions"}), [&](const Json& each) {
    return base::text(each, {"type"}) == type && base::text(each, {"status"}) == "True" &&
           (reasons.size() == 0 || one_of(base::text(each, {"reason"}), reasons));
  });
}

// A missing counter gives no verdict, rather than one that could set off a failover.
Verdict at_least(const Json& have, const Json& need) {
  if (!have.is_number() || !need.is_number()) return std::nullopt;
  return base::integer(have) >= base::integer(need);
}

Verdict rolled_out(const Json& live, const Json* wanted, std::string_view updated, std::string_view available) {
  if (!has_status(live)) return std::nullopt;
  if (base::at(live, {"status", "observedGeneration"}) != base::at(live, {"metadata", "generation"})) return false;
  const Json& up_to_date = base::at(live, {"status", updated});
  const Verdict all_updated = wanted != nullptr ? at_least(up_to_date, *wanted) : true;
  return all_updated == true ? at_least(base::at(live, {"status", available}), up_to_date) : all_updated;
}

}  // namespace

Verdict kruise_replicas(const Json& live) {
  return rolled_out(live, base::find(live, {"spec", "replicas"}), "updatedReplicas", "availableReplicas");
}

Verdict kruise_daemons(const Json& live) {
  return rolled_out(live, &base::at(live, {"status", "desiredNumberScheduled"}), "updatedNumberScheduled",
                    "numberAvailable");
}

Verdict united_deployment(const Json& live) {
  return has_status(live) && base::at(live, {"spec"}).is_object() ? kruise_replicas(live) : false;
}

Verdict broadcast_job(const Json& live) {
  if (!has_status(live)) return std::nullopt;
  const auto is_zero = [&](std::string_view counter) { return base::at(live, {"status", counter}) == 0; };
  return is_zero("failed") && !is_zero("desired") && (!is_zero("active") || !is_zero("succeeded"));
}

Verdict sidecar_set(const Json& live) {
  const auto matched = base::integer(live, {"status", "matchedPods"});
  return has_status(live) && (matched == 0 || matched == base::integer(live, {"status", "updatedPods"}));
}

Verdict workflow(const Json& live) { return !one_of(base::text(live, {"status", "phase"}), {"", "Error", "Failed"}); }

Verdict volcano_job(const Json& live) {
  return one_of(base::text(live, {"status", "state", "phase"}),
                {"Aborted", "Aborting", "Completed", "Completing", "Pending", "Restarting", "Running", "Terminated",
                 "Terminating"});
}

// A job that ended, or that cannot start for a fault of its own, would do no better in another cluster.
Verdict flink(const Json& live) {
  const Json& status = base::at(live, {"status"});
  const Json& state = base::at(status, {"jobStatus", "state"});
  if (state.is_null()) {
    return base::text(status, {"jobManagerDeploymentStatus"}) == "READY" &&
           base::text(status, {"lifecycleState"}) == "STABLE";
  }
  if (one_of(base::text(state), {"CREATED", "INITIALIZING", "RECONCILING"})) {
    const Choices own_faults = {"CrashLoopBackOff", "ErrImagePull", "ImagePullBackOff"};
    return std::ranges::any_of(own_faults, [&](std::string_view fault) {
      return base::text(status, {"error"}).find(fault) != std::string_view::npos;
    });
  }
  return one_of(base::text(state),
                {"CANCELED", "CANCELLING", "FAILED", "FAILING", "FINISHED", "RESTARTING", "RUNNING", "SUSPENDED"});
}

Verdict flux_reconciled(const Json& live) { return holds(live, "Ready", {"ReconciliationSucceeded"}); }

Verdict flux_source(const Json& live) { return holds(live, "Ready", {"Succeeded"}); }

Verdict flux_chart(const Json& live) { return holds(live, "Ready", {"Succeeded", "ChartPullSucceeded"}); }

Verdict notebook(const Json& live) {
  const Json& state = base::at(live, {"status", "containerState"});
  if (base::at(state, {"running"}).is_object()) return true;
  if (base::at(state, {"waiting"}).is_object()) return base::text(state, {"waiting", "reason"}) == "ContainerCreating";
  const Json& ended = base::at(state, {"terminated"});
  return ended.is_object() && base::integer(ended, {"exitCode"}) == 0 &&
         !one_of(base::text(ended, {"reason"}), {"ContainerCannotRun", "Error", "OOMKilled"});
}

Verdict training_job(const Json& live) {
  return base::at(live, {"status", "conditions"}).is_array() && !holds(live, "Failed");
}

Verdict mpi_job(const Json& live) {
  return !base::items(live, {"status", "conditions"}).empty() && !holds(live, "Failed");
}

Verdict kyverno_policy(const Json& live) {
  const Json& ready = base::at(live, {"status", "ready"});
  return ready.is_bool() ? ready.get_bool() : holds(live, "Ready", {"Succeeded"});
}

Verdict ray_cluster(const Json& live) {
  return holds(live, "HeadPodReady") && holds(live, "RayClusterProvisioned") &&
         !holds(live, "RayClusterReplicaFailure");
}

Verdict ray_job(const Json& live) {
  const auto deployment = base::text(live, {"status", "jobDeploymentStatus"});
  return deployment == "Running" ||
         (deployment == "Complete" && base::text(live, {"status", "jobStatus"}) == "SUCCEEDED");
}

Verdict ray_service(const Json& live) { return holds(live, "Ready"); }

Verdict spark_application(const Json& live) {
  const Json& state = base::at(live, {"status", "applicationState", "state"});
  return state.is_string() && state != "FAILED";
}

}  // namespace interpret::health
