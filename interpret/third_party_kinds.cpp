
#include "interpret/kind_rules.hpp"
#include "interpret/third_party_health.hpp"

// The custom resources that karmada-agent knows without being told. The hub's own rules for them read these status
// fields, and applications fail over on these verdicts, so both have to stay as karmada-agent gives them.
namespace interpret {
namespace {

using base::Json;
using Words = std::vector<std::string_view>;

RetainedFields retain_suspension(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/spec/suspend", Retention::until_hub_changes}};
}

RetainedFields retain_pod_labels(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/spec/template/metadata/labels", Retention::other_entries}};
}

bool is_blank(const Json& value) {
  return value.is_null() || (value.is_structured() && base::items(value).empty() && base::fields(value).empty());
}

// As a status script's result has it.
Json without_blanks(const Json& value) {
  Json kept;
  if (value.is_array()) {
    auto& items = kept.emplace_array();
    for (const auto& item : value.get_array()) {
      if (!is_blank(item)) items.push_back(without_blanks(item));
    }
  } else if (value.is_object()) {
    auto& fields = kept.emplace_object();
    for (const auto& [key, field] : value.get_object()) {
      if (!is_blank(field)) fields[key] = without_blanks(field);
    }
  } else {
    kept = value;
  }
  return kept;
}

// A field of `zero_by_default` that is missing is reported as 0.
Json picked(const Json& live, const Words& fields, const Words& zero_by_default = {}) {
  base::Object status;
  if (!base::at(live, {"status"}).is_object()) return status;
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
    if (base::at(live, {"status"}).is_object()) add_generations(status.get_object(), live);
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

}  // namespace

std::span<const KindRules> third_party_kinds() {
  static const std::vector<KindRules> table{
      // Kruise's AdvancedCronJob needs only the defaults.
      {"apps.kruise.io/v1alpha1", "BroadcastJob", retain_pod_labels,
       picking({"active", "completionTime", "conditions", "desired", "failed", "phase", "startTime", "succeeded"}),
       health::broadcast_job},
      {"apps.kruise.io/v1alpha1", "CloneSet", nullptr,
       with_generations({"availableReplicas", "currentRevision", "expectedUpdatedReplicas", "labelSelector",
                         "observedGeneration", "readyReplicas", "replicas", "updateRevision", "updatedReadyReplicas",
                         "updatedReplicas"}),
       health::kruise_replicas},
      {"apps.kruise.io/v1alpha1", "DaemonSet", nullptr,
       with_generations({"currentNumberScheduled", "daemonSetHash", "desiredNumberScheduled", "numberAvailable",
                         "numberMisscheduled", "numberReady", "numberUnavailable", "observedGeneration",
                         "updatedNumberScheduled"}),
       health::kruise_daemons},
      {"apps.kruise.io/v1alpha1", "SidecarSet", nullptr, picking({}, {"matchedPods", "readyPods", "updatedPods"}),
       health::sidecar_set},
      {"apps.kruise.io/v1alpha1", "UnitedDeployment", nullptr,
       with_generations({"availableReplicas", "conditions", "observedGeneration", "readyReplicas", "replicas",
                         "unavailableReplicas", "updatedReplicas"}),
       health::united_deployment},
      {"apps.kruise.io/v1beta1", "StatefulSet", nullptr,
       with_generations({"availableReplicas", "currentReplicas", "currentRevision", "observedGeneration",
                         "readyReplicas", "replicas", "updateRevision", "updatedReadyReplicas", "updatedReplicas"}),
       health::kruise_replicas},
      {"argoproj.io/v1alpha1", "Workflow", retain_suspension, nullptr, health::workflow},
      {"batch.volcano.sh/v1alpha1", "Job", nullptr,
       picking({"conditions", "controlledResources", "failed", "minAvailable", "pending", "retryCount", "running",
                "runningDuration", "state", "succeeded", "taskStatusCount", "terminating", "unknown", "version"}),
       health::volcano_job},
      {"flink.apache.org/v1beta1", "FlinkDeployment", nullptr,
       picking({"clusterInfo", "error", "jobManagerDeploymentStatus", "jobStatus", "lifecycleState",
                "observedGeneration", "reconciliationStatus", "taskManager"}),
       health::flink},
      {"helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", retain_suspension,
       with_generations({"conditions", "failures", "helmChart", "installFailures", "lastAppliedRevision",
                         "lastAttemptedRevision", "lastAttemptedValuesChecksum", "lastReleaseRevision",
                         "observedGeneration", "upgradeFailures"}),
       health::flux_reconciled},
      {"kubeflow.org/v1", "Notebook", nullptr, picking({"conditions", "containerState"}, {"readyReplicas"}),
       health::notebook},
      {"kubeflow.org/v1", "PyTorchJob", nullptr, nullptr, health::training_job},
      {"kubeflow.org/v1", "TFJob", nullptr, nullptr, health::training_job},
      {"kubeflow.org/v2beta1", "MPIJob", nullptr, mpi_job_status, health::mpi_job},
      {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", retain_suspension,
       with_generations({"conditions", "lastAppliedRevision", "lastAttemptedRevision", "observedGeneration"}),
       health::flux_reconciled},
      {"kyverno.io/v1", "ClusterPolicy", nullptr, picking({"autogen", "conditions", "ready", "rulecount"}),
       health::kyverno_policy},
      {"kyverno.io/v1", "Policy", nullptr, picking({"autogen", "conditions", "ready", "rulecount"}),
       health::kyverno_policy},
      {"ray.io/v1", "RayCluster", nullptr, nullptr, health::ray_cluster},
      {"ray.io/v1", "RayJob", nullptr, nullptr, health::ray_job},
      {"ray.io/v1", "RayService", nullptr, nullptr, health::ray_service},
      {"source.toolkit.fluxcd.io/v1", "GitRepository", retain_suspension,
       with_generations(
           {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedRecurseSubmodules"}),
       health::flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "Bucket", retain_suspension,
       with_generations({"artifact", "conditions", "observedGeneration", "observedIgnore", "url"}),
       health::flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "HelmChart", retain_suspension,
       with_generations({"artifact", "conditions", "observedChartName", "observedSourceArtifactRevision", "url"}),
       health::flux_chart},
      {"source.toolkit.fluxcd.io/v1beta2", "HelmRepository", retain_suspension,
       with_generations({"artifact", "conditions", "observedGeneration", "url"}), health::flux_source},
      {"source.toolkit.fluxcd.io/v1beta2", "OCIRepository", retain_suspension,
       with_generations(
           {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedLayerSelector", "url"}),
       health::flux_source},
      {"sparkoperator.k8s.io/v1beta2", "SparkApplication", nullptr,
       picking({"applicationState", "driverInfo", "executionAttempts", "executorState", "lastSubmissionAttemptTime",
                "sparkApplicationId", "submissionAttempts", "submissionID", "terminationTime"}),
       health::spark_application},
  };
  return table;
}

}  // namespace interpret
