#include <gmock/gmock.h>

#include "interpret/interpreter.hpp"
#include "tests/interpret/objects.hpp"

namespace interpret {
namespace {

struct RetainCase {
  const char* api_version;
  const char* kind;
  const char* desired;
  const char* live;
  const char* updated;
};

constexpr auto kRetainCases = std::to_array<RetainCase>({
    {"apps/v1", "Deployment", R"({"spec":{"replicas":1}})", R"({"spec":{"replicas":5}})", R"({"spec":{"replicas":1}})"},
    {"apps/v1", "Deployment",
     R"({"metadata":{"labels":{"resourcetemplate.karmada.io/retain-replicas":"true"}},"spec":{"replicas":1}})",
     R"({"metadata":{"labels":{"resourcetemplate.karmada.io/retain-replicas":"true"}},"spec":{"replicas":0}})",
     R"({"metadata":{"labels":{"resourcetemplate.karmada.io/retain-replicas":"true"}},"spec":{"replicas":0}})"},
    {"v1", "Service", R"({"spec":{}})", R"({"spec":{"clusterIP":"10.0.0.1","healthCheckNodePort":30001}})",
     R"({"spec":{"clusterIP":"10.0.0.1","healthCheckNodePort":30001}})"},
    {"v1", "ServiceAccount", R"({"secrets":[{"name":"a"}]})",
     R"({"secrets":[{"name":"b"},{},{"name":"a"}],"imagePullSecrets":[{"name":"c"}]})",
     R"({"secrets":[{"name":"a"},{"name":"b"},{}],"imagePullSecrets":[{"name":"c"}]})"},
    {"v1", "ServiceAccount", R"({"secrets":[{"name":"a"}]})", R"({"secrets":[{"name":"b"}]})",
     R"({"secrets":[{"name":"a"},{"name":"b"}]})"},
    {"v1", "Pod", R"({"spec":{"volumes":[1],"containers":[{"name":"a"}]}})",
     R"({"spec":{"nodeName":"n","containers":[{"name":"a","volumeMounts":[2]}]}})",
     R"({"spec":{"nodeName":"n","containers":[{"name":"a","volumeMounts":[2]}]}})"},
    {"v1", "PersistentVolumeClaim", R"({"spec":{}})", R"({"spec":{"volumeName":"v"}})",
     R"({"spec":{"volumeName":"v"}})"},
    {"v1", "PersistentVolume", R"({"spec":{"claimRef":{"name":"c"}}})", R"({"spec":{}})",
     R"({"spec":{"claimRef":{"name":"c"}}})"},
    {"v1", "Secret", R"({"data":{"a":"1"}})", R"({"data":{"a":"2"}})", R"({"data":{"a":"1"}})"},
    {"v1", "Secret", R"({"type":"kubernetes.io/service-account-token","data":null})",
     R"({"type":"kubernetes.io/service-account-token","data":{"token":"t"}})",
     R"({"type":"kubernetes.io/service-account-token","data":{"token":"t"}})"},
    {"batch/v1", "Job", R"({"spec":{}})",
     R"({"spec":{"selector":{"matchLabels":{"u":"1"}},"template":{"metadata":{"labels":{"u":"1"}}}}})",
     R"({"spec":{"selector":{"matchLabels":{"u":"1"}},"template":{"metadata":{"labels":{"u":"1"}}}}})"},
    {"rbac.authorization.k8s.io/v1", "ClusterRole", R"({"aggregationRule":{},"rules":[1]})",
     R"({"aggregationRule":{}})", R"({"aggregationRule":{}})"},
    {"rbac.authorization.k8s.io/v1", "ClusterRole", R"({"rules":[1]})", R"({"rules":[2]})", R"({"rules":[1]})"},
});

TEST(KubernetesKinds, AnUpdateKeepsWhatTheMemberOwns) {
  Interpreter interpreter;
  for (const auto& c : kRetainCases) {
    const auto live = typed(c.api_version, c.kind, c.live);
    EXPECT_EQ(kube::run(interpreter.retain(typed(c.api_version, c.kind, c.desired), live)),
              typed(c.api_version, c.kind, c.updated));
  }
}

TEST(KubernetesKinds, DriftShowsExactlyWhereAnUpdateWouldUndoSomething) {
  const Interpreter interpreter;
  for (const auto& c : kRetainCases) {
    const auto desired = typed(c.api_version, c.kind, c.desired);
    auto live = typed(c.api_version, c.kind, c.live);
    auto updated = typed(c.api_version, c.kind, c.updated);
    const bool only_reordered = std::string_view(c.live).find("imagePullSecrets") != std::string_view::npos;
    const bool undoes_nothing = live == updated || only_reordered;
    interpreter.drop_retained(live, desired);
    interpreter.drop_retained(updated, desired);
    EXPECT_EQ(live == updated, undoes_nothing) << c.live;
  }
}

TEST(KubernetesKinds, AChangeToARetainedFieldIsNotDrift) {
  auto live =
      typed("v1", "ServiceAccount", R"({"secrets":[{"name":"b"},{"name":"a"}],"imagePullSecrets":[{"name":"c"}]})");
  const auto desired = typed("v1", "ServiceAccount", R"({"secrets":[{"name":"a"}]})");
  Interpreter().drop_retained(live, desired);
  EXPECT_EQ(live, desired);
}

TEST(KubernetesKinds, ReportStatusAndHealth) {
  struct Case {
    const char* api_version;
    const char* kind;
    const char* live;
    const char* status;
    Health health;
  };
  const std::vector<Case> cases = {
      {"apps/v1", "Deployment",
       R"({"metadata":{"generation":2,"annotations":{"resourcetemplate.karmada.io/generation":"7"}},"spec":{"replicas":1},
           "status":{"observedGeneration":2,"replicas":0,"updatedReplicas":1,"availableReplicas":1,"conditions":[1]}})",
       R"({"generation":2,"resourceTemplateGeneration":7,"observedGeneration":2,"updatedReplicas":1,"availableReplicas":1})",
       Health::healthy},
      {"apps/v1", "StatefulSet",
       R"({"metadata":{"generation":2,"annotations":{"resourcetemplate.karmada.io/generation":"7x"}},
           "status":{"observedGeneration":1}})",
       R"({"generation":2,"observedGeneration":1,"replicas":0,"availableReplicas":0})", Health::unhealthy},
      {"apps/v1", "ReplicaSet", R"({"spec":{"replicas":2},"status":{"availableReplicas":1}})",
       R"({"replicas":0,"availableReplicas":1})", Health::unhealthy},
      {"apps/v1", "DaemonSet", R"({"status":{"desiredNumberScheduled":1,"updatedNumberScheduled":1}})",
       R"({"currentNumberScheduled":0,"desiredNumberScheduled":1,"numberMisscheduled":0,"numberReady":0,
           "updatedNumberScheduled":1})",
       Health::unhealthy},
      {"v1", "Service", R"({"status":{"loadBalancer":{}}})", "null", Health::healthy},
      {"v1", "Service", R"({"spec":{"type":"LoadBalancer"},"status":{}})", R"({"loadBalancer":{}})", Health::unhealthy},
      {"networking.k8s.io/v1", "Ingress", R"({"status":{"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}}})",
       R"({"loadBalancer":{"ingress":[{"ip":"192.0.2.1"}]}})", Health::healthy},
      {"batch/v1", "Job", R"({"status":{"failed":1,"ready":1,"conditions":[]}})", R"({"failed":1})", Health::healthy},
      {"policy/v1", "PodDisruptionBudget", R"({"status":{"desiredHealthy":1}})",
       R"({"disruptionsAllowed":0,"currentHealthy":0,"desiredHealthy":1,"expectedPods":0})", Health::unhealthy},
      {"autoscaling/v2", "HorizontalPodAutoscaler", R"({"status":{"currentMetrics":[1]}})",
       R"({"desiredReplicas":0,"currentMetrics":null})", Health::healthy},
      {"v1", "Pod", R"({"status":{"phase":"Running"}})", R"({"phase":"Running"})", Health::unhealthy},
      {"v1", "PersistentVolumeClaim", R"({"status":{"phase":"Bound"}})", R"({"phase":"Bound"})", Health::healthy},
      {"v1", "ConfigMap", "{}", "null", Health::healthy},
  };
  Interpreter interpreter;
  for (const auto& c : cases) {
    const auto live = typed(c.api_version, c.kind, c.live);
    const auto reflection = kube::run(interpreter.reflect(live));
    EXPECT_EQ(reflection.status, kube::parse_json(c.status)) << c.kind;
    EXPECT_EQ(reflection.health, c.health) << c.kind;
  }
}

}  // namespace
}  // namespace interpret
