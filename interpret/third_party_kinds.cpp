
#include <algorithm>

#include "interpret/kind_rules.hpp"
#include "kube/watch.hpp"

// The custom resources that karmada-agent knows without being told. The hub's own rules for them read these status
// fields, and applications fail over on these verdicts, so both have to stay as karmada-agent gives them.
namespace interpret {
namespace {

using base::Json;
using Words = std::vector<std::string_view>;
using Choices = std::initializer_list<std::string_view>;

RetainedFields retain_suspension(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/spec/suspend", Retention::until_hub_changes}};
}

RetainedFields retain_pod_labels(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/spec/template/metadata/labels", Retention::other_entries}};
}

// Drops empty values, as Karmada does from a status script's result.
Json without_blanks(const Json& value) {
  if (!value.is_structured()) return kube::keep(value);
  base::Array items;
  for (const auto& item : base::items(value)) {
    if (!is_blank(item)) items.push_back(without_blanks(item));
  }
  base::Object fields;
  for (const auto& [key, field] : base::fields(value)) {
    if (!is_blank(field)) fields[key] = without_blanks(field);
  }
  return value.is_array() ? Json(std::move(items)) : Json(std::move(fields));
}

// A field of `zero_by_default` that is missing is reported as 0.
Json picked(const Json& live, const Words& fields, const Words& zero_by_default = {}) {
  base::Object status;
  if (!has_status(live)) return status;
  for (const auto field : fields) {
    if (const Json& value = base::at(live, {"status", field}); !is_blank(value)) status[field] = without_blanks(value);
  }
  for (const auto field : zero_by_default) status[field] = base::integer(live, {"status", field});
  return status;
}

StatusRule picking(const Words& fields, const Words& zero_by_default = {}) {
  return [=](const Json& live) { return picked(live, fields, zero_by_default); };
}

StatusRule with_generations(const Words& fields) {
  return [=](const Json& live) {
    Json status = picked(live, fields);
    if (has_status(live)) add_generations(status.get_object(), live);
    return status;
  };
}

Json mpi_job_status(const Json& live) {
  Json status = picked(live, {"completionTime", "conditions", "lastReconcileTime", "startTime"});
  for (const auto& [role, replicas] : base::fields(live, {"status", "replicaStatuses"})) {
    base::ensure(status, {"replicaStatuses"}) = base::fields(status, {"replicaStatuses"});
    for (const std::string_view field : {"active", "failed", "selector", "succeeded"}) {
      if (const Json* value = base::find(replicas, {field}))
        base::ensure(status, {"replicaStatuses", role, field}) = *value;
    }
  }
  return status;
}

bool one_of(std::string_view word, Choices words) { return std::ranges::find(words, word) != words.end(); }

// With no reasons given, any will do.
bool has_true_condition(const Json& live, std::string_view type, Choices reasons = {}) {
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

Verdict flux_reconciled(const Json& live) { return has_true_condition(live, "Ready", {"ReconciliationSucceeded"}); }

Verdict flux_source(const Json& live) { return has_true_condition(live, "Ready", {"Succeeded"}); }

Verdict flux_chart(const Json& live) { return has_true_condition(live, "Ready", {"Succeeded", "ChartPullSucceeded"}); }

Verdict notebook(const Json& live) {
  const Json& state = base::at(live, {"status", "containerState"});
  if (base::at(state, {"running"}).is_object()) return true;
  if (base::at(state, {"waiting"}).is_object()) return base::text(state, {"waiting", "reason"}) == "ContainerCreating";
  const Json& ended = base::at(state, {"terminated"});
  return ended.is_object() && base::integer(ended, {"exitCode"}) == 0 &&
         !one_of(base::text(ended, {"reason"}), {"ContainerCannotRun", "Error", "OOMKilled"});
}

Verdict training_job(const Json& live) {
  return base::at(live, {"status", "conditions"}).is_array() && !has_true_condition(live, "Failed");
}

Verdict mpi_job(const Json& live) {
  return !base::items(live, {"status", "conditions"}).empty() && !has_true_condition(live, "Failed");
}

Verdict kyverno_policy(const Json& live) {
  const Json& ready = base::at(live, {"status", "ready"});
  return ready.is_bool() ? ready.get_bool() : has_true_condition(live, "Ready", {"Succeeded"});
}

Verdict ray_cluster(const Json& live) {
  return has_true_condition(live, "HeadPodReady") && has_true_condition(live, "RayClusterProvisioned") &&
         !has_true_condition(live, "RayClusterReplicaFailure");
}

Verdict ray_job(const Json& live) {
  const auto deployment = base::text(live, {"status", "jobDeploymentStatus"});
  return deployment == "Running" ||
         (deployment == "Complete" && base::text(live, {"status", "jobStatus"}) == "SUCCEEDED");
}

Verdict ray_service(const Json& live) { return has_true_condition(live, "Ready"); }

Verdict spark_application(const Json& live) {
  const Json& state = base::at(live, {"status", "applicationState", "state"});
  return state.is_string() && state != "FAILED";
}

}  // namespace

std::span<const KindRules> third_party_kinds() {
  static const std::vector<KindRules> table{
      // Kruise's AdvancedCronJob needs only the defaults.
      {"apps.kruise.io/v1alpha1", "BroadcastJob", retain_pod_labels,
       picking({"active", "completionTime", "conditions", "desired", "failed", "phase", "startTime", "succeeded"}),
       broadcast_job},
      {"apps.kruise.io/v1alpha1", "CloneSet", nullptr,
       with_generations({"availableReplicas", "currentRevision", "expectedUpdatedReplicas", "labelSelector",
                         "observedGeneration", "readyReplicas", "replicas", "updateRevision", "updatedReadyReplicas",
                         "updatedReplicas"}),
       kruise_replicas},
      {"apps.kruise.io/v1alpha1", "DaemonSet", nullptr,
       with_generations({"currentNumberScheduled", "daemonSetHash", "desiredNumberScheduled", "numberAvailable",
                         "numberMisscheduled", "numberReady", "numberUnavailable", "observedGeneration",
                         "updatedNumberScheduled"}),
       kruise_daemons},
      {"apps.kruise.io/v1alpha1", "SidecarSet", nullptr, picking({}, {"matchedPods", "readyPods", "updatedPods"}),
       sidecar_set},
      {"apps.kruise.io/v1alpha1", "UnitedDeployment", nullptr,
       with_generations({"availableReplicas", "conditions", "observedGeneration", "readyReplicas", "replicas",
                         "unavailableReplicas", "updatedReplicas"}),
       united_deployment},
      {"apps.kruise.io/v1beta1", "StatefulSet", nullptr,
       with_generations({"availableReplicas", "currentReplicas", "currentRevision", "observedGeneration",
                         "readyReplicas", "replicas", "updateRevision", "updatedReadyReplicas", "updatedReplicas"}),
       kruise_replicas},
      {"argoproj.io/v1alpha1", "Workflow", retain_suspension, nullptr, workflow},
      {"batch.volcano.sh/v1alpha1", "Job", nullptr,
       picking({"conditions", "controlledResources", "failed", "minAvailable", "pending", "retryCount", "running",
                "runningDuration", "state", "succeeded", "taskStatusCount", "terminating", "unknown", "version"}),
       volcano_job},
      {"flink.apache.org/v1beta1", "FlinkDeployment", nullptr,
       picking({"clusterInfo", "error", "jobManagerDeploymentStatus", "jobStatus", "lifecycleState",
                "observedGeneration", "reconciliationStatus", "taskManager"}),
       flink},
      {"helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", retain_suspension,
       with_generations({"conditions", "failures", "helmChart", "installFailures", "lastAppliedRevision",
                         "lastAttemptedRevision", "lastAttemptedValuesChecksum", "lastReleaseRevision",
                         "observedGeneration", "upgradeFailures"}),
       flux_reconciled},
      {"kubeflow.org/v1", "Notebook", nullptr, picking({"conditions", "containerState"}, {"readyReplicas"}), notebook},
      {"kubeflow.org/v1", "PyTorchJob", nullptr, nullptr, training_job},
      {"kubeflow.org/v1", "TFJob", nullptr, nullptr, training_job},
      {"kubeflow.org/v2beta1", "MPIJob", nullptr, mpi_job_status, mpi_job},
      {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", retain_suspension,
       with_generations({"conditions", "lastAppliedRevision", "lastAttemptedRevision", "observedGeneration"}),
       flux_reconciled},
      {"kyverno.io/v1", "ClusterPolicy", nullptr, picking({"autogen", "conditions", "ready", "rulecount"}),
       kyverno_policy},
      {"kyverno.io/v1", "Policy", nullptr, picking({"autogen", "conditions", "ready", "rulecount"}), kyverno_policy},
      {"ray.io/v1", "RayCluster", nullptr, nullptr, ray_cluster},
      {"ray.io/v1", "RayJob", nullptr, nullptr, ray_job},
      {"ray.io/v1", "RayService", nullptr, nullptr, ray_service},
      {"source.toolkit.fluxcd.io/v1", "GitRepository", retain_suspension,
       with_generations(
           {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedRecurseSubmodules"}),
       flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "Bucket", retain_suspension,
       with_generations({"artifact", "conditions", "observedGeneration", "observedIgnore", "url"}), flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "HelmChart", retain_suspension,
       with_generations({"artifact", "conditions", "observedChartName", "observedSourceArtifactRevision", "url"}),
       flux_chart},
      {"source.toolkit.fluxcd.io/v1beta2", "HelmRepository", retain_suspension,
       with_generations({"artifact", "conditions", "observedGeneration", "url"}), flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "OCIRepository", retain_suspension,
       with_generations(
           {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedLayerSelector", "url"}),
       flux_source},
      {"sparkoperator.k8s.io/v1beta2", "SparkApplication", nullptr,
       picking({"applicationState", "driverInfo", "executionAttempts", "executorState", "lastSubmissionAttemptTime",
                "sparkApplicationId", "submissionAttempts", "submissionID", "terminationTime"}),
       spark_application},
  };
  return table;
}

}  // namespace interpret
