#include <algorithm>

#include "base/text.hpp"
#include "interpret/kind_rules.hpp"
#include "kube/object.hpp"

namespace interpret {
namespace {

using base::Json;
using Names = std::vector<std::string_view>;

RetainedFields retain_deployment(const Json& desired, const Json& live) {
  // An update keeps a label that was put on in the member, so that one counts too.
  constexpr std::string_view kLabel = "resourcetemplate.karmada.io/retain-replicas";
  const bool stated = base::find(desired, {"metadata", "labels", kLabel}) != nullptr;
  const auto record = kube::annotation(live, "resourcetemplate.karmada.io/managed-labels");
  const bool withdrawn = record.find(kLabel) != std::string_view::npos;
  if (kube::label(stated || withdrawn ? desired : live, kLabel) != "true") return {};
  return {{"/spec/replicas", Retention::on_request}};
}

RetainedFields retain_service_account(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/secrets", Retention::other_entries}, {"/imagePullSecrets", Retention::other_entries}};
}

RetainedFields retain_pod(const Json& /*desired*/, const Json& /*live*/) {
  return {{"/spec/nodeName", Retention::assigned}};
}

RetainedFields retain_claim(const Json& desired, const Json& /*live*/) {
  RetainedFields fields{{"/spec/volumeName", Retention::assigned}};
  // A controller gives a waiting claim the default class once there is one. "" asks for no class.
  if (base::at(desired, {"spec", "storageClassName"}).is_null())
    fields.push_back({"/spec/storageClassName", Retention::unless_stated});
  return fields;
}

RetainedFields retain_volume(const Json& desired, const Json& live) {
  const Json& stated = base::at(desired, {"spec", "claimRef"});
  const Json& bound = base::at(live, {"spec", "claimRef"});
  if (stated.is_null())
    return {{"/spec/claimRef", base::text(bound, {"uid"}).empty() ? Retention::unless_stated : Retention::assigned}};
  // One claim's UID beside another's name would get the volume released, and perhaps deleted.
  for (const std::string_view part : {"namespace", "name"}) {
    if (base::text(stated, {part}) != base::text(bound, {part})) return {};
  }
  return {{"/spec/claimRef", Retention::other_entries}};
}

RetainedFields retain_secret(const Json& desired, const Json& /*live*/) {
  if (base::text(desired, {"type"}) != "kubernetes.io/service-account-token") return {};
  return {{"/data", Retention::other_entries}};
}

RetainedFields retain_job(const Json& desired, const Json& /*live*/) {
  if (base::flag(desired, {"spec", "manualSelector"})) return {};
  return {{"/spec/selector", Retention::assigned},
          {"/spec/template/metadata/labels/controller-uid", Retention::assigned},
          {"/spec/template/metadata/labels/job-name", Retention::assigned},
          {"/spec/template/metadata/labels/batch.kubernetes.io~1controller-uid", Retention::assigned},
          {"/spec/template/metadata/labels/batch.kubernetes.io~1job-name", Retention::assigned}};
}

RetainedFields retain_cluster_role(const Json& desired, const Json& /*live*/) {
  if (!base::at(desired, {"aggregationRule"}).is_object()) return {};
  return {{"/rules", Retention::always}};
}

std::int64_t count(const Json& live, std::string_view field) { return base::integer(live, {"status", field}); }

// The hub decodes these into Go structs: `always` are the counters that those write even at 0.
Json counters(const Json& live, const Names& always, const Names& unless_empty) {
  if (!has_status(live)) return nullptr;
  base::Object picked;
  for (const auto field : always) picked[field] = count(live, field);
  for (const auto field : unless_empty) {
    if (const Json& value = base::at(live, {"status", field}); !is_blank(value) && value != 0) picked[field] = value;
  }
  return picked;
}

StatusRule rollout(const Names& always, const Names& unless_empty) {
  return [=](const Json& live) {
    Json status = counters(live, always, unless_empty);
    if (status.is_null()) return status;
    if (const auto observed = count(live, "observedGeneration")) status.get_object()["observedGeneration"] = observed;
    add_generations(status.get_object(), live);
    return status;
  };
}

bool is_load_balancer(const Json& service) { return base::text(service, {"spec", "type"}) == "LoadBalancer"; }

Json service_status(const Json& live) {
  if (!is_load_balancer(live)) return nullptr;
  return base::Object{{"loadBalancer", base::fields(live, {"status", "loadBalancer"})}};
}

Json job_status(const Json& live) {
  return counters(live, {}, {"active", "succeeded", "failed", "conditions", "startTime", "completionTime"});
}

Json budget_status(const Json& live) {
  return counters(live, {"disruptionsAllowed", "currentHealthy", "desiredHealthy", "expectedPods"}, {"disruptedPods"});
}

Json autoscaler_status(const Json& live) {
  Json status = counters(live, {"desiredReplicas"}, {"currentReplicas"});
  if (status.is_object()) status.get_object()["currentMetrics"] = nullptr;
  return status;
}

bool is_observed(const Json& live) {
  return count(live, "observedGeneration") == base::integer(live, {"metadata", "generation"});
}

Verdict replicas_rolled_out(const Json& live) {
  const auto updated = count(live, "updatedReplicas");
  return is_observed(live) && updated >= base::integer(live, {"spec", "replicas"}) &&
         count(live, "availableReplicas") >= updated;
}

Verdict replicas_available(const Json& live) {
  return is_observed(live) && count(live, "availableReplicas") >= base::integer(live, {"spec", "replicas"});
}

Verdict daemons_rolled_out(const Json& live) {
  const auto updated = count(live, "updatedNumberScheduled");
  return is_observed(live) && updated >= count(live, "desiredNumberScheduled") &&
         count(live, "numberAvailable") >= updated;
}

Verdict has_address(const Json& live) {
  return std::ranges::any_of(base::items(live, {"status", "loadBalancer", "ingress"}), [](const Json& ingress) {
    return !base::text(ingress, {"ip"}).empty() || !base::text(ingress, {"hostname"}).empty();
  });
}

Verdict service_reachable(const Json& live) { return is_load_balancer(live) ? has_address(live) : true; }

Verdict budget_met(const Json& live) { return count(live, "currentHealthy") >= count(live, "desiredHealthy"); }

Verdict pod_healthy(const Json& live) {
  const auto phase = base::text(live, {"status", "phase"});
  return phase == "Succeeded" ||
         (phase == "Running" && base::text(kube::condition(live, "Ready"), {"status"}) == "True");
}

Verdict claim_bound(const Json& live) { return base::text(live, {"status", "phase"}) == "Bound"; }

}  // namespace

const KindRules& built_in_rules(const Json& object) {
  static const std::vector<KindRules> table{
      {"apps/v1", "Deployment", retain_deployment,
       rollout({}, {"replicas", "updatedReplicas", "readyReplicas", "availableReplicas", "unavailableReplicas"}),
       replicas_rolled_out},
      {"apps/v1", "StatefulSet", nullptr,
       rollout({"replicas", "availableReplicas"}, {"readyReplicas", "currentReplicas", "updatedReplicas"}),
       replicas_rolled_out},
      {"apps/v1", "ReplicaSet", nullptr, rollout({"replicas"}, {"readyReplicas", "availableReplicas"}),
       replicas_available},
      {"apps/v1", "DaemonSet", nullptr,
       rollout({"currentNumberScheduled", "desiredNumberScheduled", "numberMisscheduled", "numberReady"},
               {"updatedNumberScheduled", "numberAvailable", "numberUnavailable"}),
       daemons_rolled_out},
      {"autoscaling/v2", "HorizontalPodAutoscaler", nullptr, autoscaler_status},
      {"batch/v1", "Job", retain_job, job_status},
      {"networking.k8s.io/v1", "Ingress", nullptr, nullptr, has_address},
      {"policy/v1", "PodDisruptionBudget", nullptr, budget_status, budget_met},
      {"rbac.authorization.k8s.io/v1", "ClusterRole", retain_cluster_role},
      {"v1", "PersistentVolume", retain_volume},
      {"v1", "PersistentVolumeClaim", retain_claim, nullptr, claim_bound},
      {"v1", "Pod", retain_pod, nullptr, pod_healthy},
      {"v1", "Secret", retain_secret},
      {"v1", "Service", nullptr, service_status, service_reachable},
      {"v1", "ServiceAccount", retain_service_account},
  };
  static const KindRules defaults;
  const std::pair type(kube::kind_of(object), kube::api_version_of(object));
  for (const auto kinds : {std::span(table), third_party_kinds()}) {
    for (const KindRules& each : kinds) {
      if (std::pair(each.kind, each.api_version) == type) return each;
    }
  }
  return defaults;
}

void add_generations(base::Object& status, const Json& live) {
  if (const auto generation = base::integer(live, {"metadata", "generation"})) status["generation"] = generation;
  const auto text = kube::annotation(live, "resourcetemplate.karmada.io/generation");
  if (const auto number = base::parse_as<std::int64_t>(text).value_or(0)) status["resourceTemplateGeneration"] = number;
}

}  // namespace interpret
