#include <array>

#include "interpret/kind_rules.hpp"
#include "interpret/third_party_health.hpp"

// The custom resources that karmada-agent knows without being told. The hub's own rules for them read these status
// fields, and applications fail over on these verdicts, so both have to stay as karmada-agent gives them.
namespace interpret {
namespace {

using base::Json;
using Words = std::initializer_list<std::string_view>;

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
Json picked(const Json& live, Words fields, Words zero_by_default = {}) {
  base::Object status;
  if (!base::at(live, {"status"}).is_object()) return status;
  for (const auto field : fields) {
    if (const Json& value = base::at(live, {"status", field}); !is_blank(value)) status[field] = without_blanks(value);
  }
  for (const auto field : zero_by_default) status[field] = base::integer(live, {"status", field});
  return status;
}

Json picked_with_generations(const Json& live, Words fields) {
  Json status = picked(live, fields);
  if (base::at(live, {"status"}).is_object()) add_generations(status.get_object(), live);
  return status;
}

Json broadcast_job_status(const Json& live) {
  return picked(live,
                {"active", "completionTime", "conditions", "desired", "failed", "phase", "startTime", "succeeded"});
}

Json clone_set_status(const Json& live) {
  return picked_with_generations(
      live, {"availableReplicas", "currentRevision", "expectedUpdatedReplicas", "labelSelector", "observedGeneration",
             "readyReplicas", "replicas", "updateRevision", "updatedReadyReplicas", "updatedReplicas"});
}

Json kruise_daemon_set_status(const Json& live) {
  return picked_with_generations(
      live, {"currentNumberScheduled", "daemonSetHash", "desiredNumberScheduled", "numberAvailable",
             "numberMisscheduled", "numberReady", "numberUnavailable", "observedGeneration", "updatedNumberScheduled"});
}

Json sidecar_set_status(const Json& live) { return picked(live, {}, {"matchedPods", "readyPods", "updatedPods"}); }

Json united_deployment_status(const Json& live) {
  return picked_with_generations(live, {"availableReplicas", "conditions", "observedGeneration", "readyReplicas",
                                        "replicas", "unavailableReplicas", "updatedReplicas"});
}

Json kruise_stateful_set_status(const Json& live) {
  return picked_with_generations(
      live, {"availableReplicas", "currentReplicas", "currentRevision", "observedGeneration", "readyReplicas",
             "replicas", "updateRevision", "updatedReadyReplicas", "updatedReplicas"});
}

Json volcano_job_status(const Json& live) {
  return picked(live,
                {"conditions", "controlledResources", "failed", "minAvailable", "pending", "retryCount", "running",
                 "runningDuration", "state", "succeeded", "taskStatusCount", "terminating", "unknown", "version"});
}

Json flink_status(const Json& live) {
  return picked(live, {"clusterInfo", "error", "jobManagerDeploymentStatus", "jobStatus", "lifecycleState",
                       "observedGeneration", "reconciliationStatus", "taskManager"});
}

Json helm_release_status(const Json& live) {
  return picked_with_generations(
      live, {"conditions", "failures", "helmChart", "installFailures", "lastAppliedRevision", "lastAttemptedRevision",
             "lastAttemptedValuesChecksum", "lastReleaseRevision", "observedGeneration", "upgradeFailures"});
}

Json kustomization_status(const Json& live) {
  return picked_with_generations(live,
                                 {"conditions", "lastAppliedRevision", "lastAttemptedRevision", "observedGeneration"});
}

Json git_repository_status(const Json& live) {
  return picked_with_generations(
      live, {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedRecurseSubmodules"});
}

Json bucket_status(const Json& live) {
  return picked_with_generations(live, {"artifact", "conditions", "observedGeneration", "observedIgnore", "url"});
}

Json helm_chart_status(const Json& live) {
  return picked_with_generations(
      live, {"artifact", "conditions", "observedChartName", "observedSourceArtifactRevision", "url"});
}

Json helm_repository_status(const Json& live) {
  return picked_with_generations(live, {"artifact", "conditions", "observedGeneration", "url"});
}

Json oci_repository_status(const Json& live) {
  return picked_with_generations(
      live, {"artifact", "conditions", "observedGeneration", "observedIgnore", "observedLayerSelector", "url"});
}

Json notebook_status(const Json& live) { return picked(live, {"conditions", "containerState"}, {"readyReplicas"}); }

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

Json kyverno_status(const Json& live) { return picked(live, {"autogen", "conditions", "ready", "rulecount"}); }

Json spark_status(const Json& live) {
  return picked(live,
                {"applicationState", "driverInfo", "executionAttempts", "executorState", "lastSubmissionAttemptTime",
                 "sparkApplicationId", "submissionAttempts", "submissionID", "terminationTime"});
}

constexpr auto kThirdPartyKinds = std::to_array<KindRules>({
    // Kruise's AdvancedCronJob needs only the defaults.
    {"apps.kruise.io/v1alpha1", "BroadcastJob", retain_pod_labels, broadcast_job_status, health::broadcast_job},
    {"apps.kruise.io/v1alpha1", "CloneSet", nullptr, clone_set_status, health::kruise_replicas},
    {"apps.kruise.io/v1alpha1", "DaemonSet", nullptr, kruise_daemon_set_status, health::kruise_daemons},
    {"apps.kruise.io/v1alpha1", "SidecarSet", nullptr, sidecar_set_status, health::sidecar_set},
    {"apps.kruise.io/v1alpha1", "UnitedDeployment", nullptr, united_deployment_status, health::united_deployment},
    {"apps.kruise.io/v1beta1", "StatefulSet", nullptr, kruise_stateful_set_status, health::kruise_replicas},
    {"argoproj.io/v1alpha1", "Workflow", retain_suspension, nullptr, health::workflow},
    {"batch.volcano.sh/v1alpha1", "Job", nullptr, volcano_job_status, health::volcano_job},
    {"flink.apache.org/v1beta1", "FlinkDeployment", nullptr, flink_status, health::flink},
    {"helm.toolkit.fluxcd.io/v2beta1", "HelmRelease", retain_suspension, helm_release_status, health::flux_reconciled},
    {"kubeflow.org/v1", "Notebook", nullptr, notebook_status, health::notebook},
    {"kubeflow.org/v1", "PyTorchJob", nullptr, nullptr, health::training_job},
    {"kubeflow.org/v1", "TFJob", nullptr, nullptr, health::training_job},
    {"kubeflow.org/v2beta1", "MPIJob", nullptr, mpi_job_status, health::mpi_job},
    {"kustomize.toolkit.fluxcd.io/v1", "Kustomization", retain_suspension, kustomization_status,
     health::flux_reconciled},
    {"kyverno.io/v1", "ClusterPolicy", nullptr, kyverno_status, health::kyverno_policy},
    {"kyverno.io/v1", "Policy", nullptr, kyverno_status, health::kyverno_policy},
    {"ray.io/v1", "RayCluster", nullptr, nullptr, health::ray_cluster},
    {"ray.io/v1", "RayJob", nullptr, nullptr, health::ray_job},
    {"ray.io/v1", "RayService", nullptr, nullptr, health::ray_service},
    {"source.toolkit.fluxcd.io/v1", "GitRepository", retain_suspension, git_repository_status, health::flux_source},
    {"source.toolkit.fluxcd.io/v1beta2", "Bucket", retain_suspension, bucket_status, health::flux_source},
    {"source.toolkit.fluxcd.io/v1beta2", "HelmChart", retain_suspension, helm_chart_status, health::flux_chart},
    {"source.toolkit.fluxcd.io/v1beta2", "HelmRepository", retain_suspension, helm_repository_status,
     health::flux_source},
    {"source.toolkit.fluxcd.io/v1beta2", "OCIRepository", retain_suspension, oci_repository_status,
     health::flux_source},
    {"sparkoperator.k8s.io/v1beta2", "SparkApplication", nullptr, spark_status, health::spark_application},
});

}  // namespace

const KindRules* third_party_rules(std::string_view api_version, std::string_view kind) {
  return find_kind(kThirdPartyKinds, api_version, kind);
}

}  // namespace interpret
