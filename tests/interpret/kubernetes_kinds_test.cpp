#include <gmock/gmock.h>

#include "interpret/interpreter.hpp"
#include "tests/interpret/objects.hpp"

namespace interpret {
namespace {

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
    const auto reflection = base::run(interpreter.reflect(live));
    EXPECT_EQ(reflection.status, base::parse_json(c.status)) << c.kind;
    EXPECT_EQ(reflection.health, c.health) << c.kind;
  }
}

}  // namespace
}  // namespace interpret
