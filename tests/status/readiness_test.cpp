#include "status/readiness.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "status/work_status.hpp"
#include "tests/support/yaml.hpp"

namespace status {
namespace {

using State = Readiness::State;
using interpret::Health;

Readiness judged(std::string_view type, std::string_view rest, const interpret::Reflection& reflection = {}) {
  const base::Json live = support::yaml(fmt::format("{{apiVersion: {}, {}}}", type, rest));
  return readiness_of(live, live, reflection);
}

TEST(Readiness, FollowsEachKindsConventions) {
  const struct {
    const char* type;
    const char* rest;
    State state;
    const char* cause;
  } cases[] = {
      {"v1, kind: ConfigMap", "", State::ready, ""},
      {"v1, kind: ConfigMap", "metadata: {deletionTimestamp: now}", State::progressing, "being deleted"},
      {"apps/v1, kind: Deployment", "spec: {replicas: 0}", State::progressing, "has not seen"},
      {"apps/v1, kind: Deployment", "spec: {replicas: 0}, status: {observedGeneration: 1}", State::ready, ""},
      {"apps/v1, kind: Deployment", "status: {observedGeneration: 1, updatedReplicas: 1}", State::progressing,
       "0 of 1 replicas are available"},
      {"apps/v1, kind: Deployment",
       "status: {observedGeneration: 1, replicas: 2, updatedReplicas: 1, availableReplicas: 1}", State::progressing,
       "yet to end"},
      {"apps/v1, kind: Deployment",
       "metadata: {generation: 2}, status: {observedGeneration: 1, conditions: [{type: Progressing, reason: "
       "ProgressDeadlineExceeded}]}",
       State::progressing, "has not seen"},
      {"apps/v1, kind: StatefulSet",
       "spec: {replicas: 3, updateStrategy: {rollingUpdate: {partition: 2}}}, "
       "status: {observedGeneration: 1, replicas: 3, readyReplicas: 3, updatedReplicas: 1}",
       State::ready, ""},
      {"apps/v1, kind: DaemonSet", "status: {observedGeneration: 1, desiredNumberScheduled: 2, numberAvailable: 2}",
       State::progressing, "0 of 2 replicas are updated"},
      {"batch/v1, kind: Job", "status: {active: 1}", State::progressing, "not completed"},
      {"batch/v1, kind: Job", "status: {conditions: [{type: Complete, status: 'True'}]}", State::ready, ""},
      {"batch/v1, kind: Job", "status: {conditions: [{type: Failed, status: 'True', reason: Tries}]}", State::failed,
       "Tries"},
      {"v1, kind: Pod", "status: {phase: Running}", State::progressing, "not ready"},
      {"apps/v1, kind: StatefulSet",
       "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1, readyReplicas: 1}", State::ready, ""},
      {"apps/v1, kind: StatefulSet", "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1}",
       State::progressing, "0 of 1 replicas are ready"},
      {"apps/v1, kind: StatefulSet",
       "spec: {minReadySeconds: 9}, status: {observedGeneration: 1, readyReplicas: 1, updatedReplicas: 1}",
       State::progressing, "available"},
      {"apps/v1, kind: DaemonSet",
       "spec: {updateStrategy: {type: OnDelete}}, status: {observedGeneration: 1, desiredNumberScheduled: 2, "
       "numberAvailable: 2}",
       State::ready, ""},
      {"apps/v1, kind: Deployment",
       "spec: {paused: true}, status: {observedGeneration: 1, replicas: 1, availableReplicas: 1}", State::ready, ""},
      {"apps/v1, kind: Deployment",
       "spec: {paused: true}, status: {observedGeneration: 1, replicas: 2, availableReplicas: 1}", State::progressing,
       "paused"},
      {"apps.kruise.io/v1alpha1, kind: CloneSet",
       "spec: {replicas: 2, updateStrategy: {partition: 50%}}, status: {observedGeneration: 1, availableReplicas: 2, "
       "updatedReplicas: 1, expectedUpdatedReplicas: 1}",
       State::ready, ""},
      {"apps.kruise.io/v1alpha1, kind: CloneSet", "status: {observedGeneration: 1, availableReplicas: 1}",
       State::progressing, "updated"},
      {"v1, kind: Service", "spec: {type: LoadBalancer}", State::progressing, "no address"},
      {"v1, kind: Service", "spec: {type: LoadBalancer, externalIPs: [192.0.2.1]}", State::ready, ""},
      {"networking.k8s.io/v1, kind: Ingress", "status: {loadBalancer: {}}", State::ready, ""},
      {"policy/v1, kind: PodDisruptionBudget", "status: {currentHealthy: 0, desiredHealthy: 1}", State::ready, ""},
      {"example.com/v1, kind: Kiln", "metadata: {generation: 2}, status: {observedGeneration: '1'}", State::progressing,
       "has not seen"},
      {"v1, kind: PersistentVolumeClaim", "status: {phase: Lost}", State::failed, "lost"},
      {"apiextensions.k8s.io/v1, kind: CustomResourceDefinition", "", State::progressing, "not established"},
      {"apiregistration.k8s.io/v1, kind: APIService",
       "status: {conditions: [{type: Available, status: 'False', message: no endpoints}]}", State::progressing,
       "no endpoints"},
      {"example.com/v1, kind: Job", "", State::ready, ""},
      {"example.com/v1, kind: Kiln", "status: {conditions: [{type: Ready, status: Unknown}]}", State::progressing,
       "not Ready"},
      {"example.com/v1, kind: Kiln",
       "metadata: {generation: 2}, status: {conditions: [{type: Ready, status: 'True', observedGeneration: 1}]}",
       State::progressing, "has not seen"},
      {"example.com/v1, kind: Kiln",
       "status: {conditions: [{type: Ready, status: 'False'}, {type: Stalled, status: 'True', message: cracked}]}",
       State::failed, "cracked"},
  };
  for (const auto& each : cases) {
    const Readiness found = judged(each.type, each.rest);
    EXPECT_EQ(found.state, each.state) << each.type << " " << each.rest;
    EXPECT_THAT(found.cause, testing::HasSubstr(each.cause)) << each.type << " " << each.rest;
  }
}

TEST(Readiness, ABuiltInHealthRuleCountsOnlyWhereNothingElseIsKnown) {
  const interpret::Reflection unhealthy{.health = Health::unhealthy};
  EXPECT_EQ(judged("networking.k8s.io/v1, kind: Ingress", "status: {loadBalancer: {}}", unhealthy).state, State::ready);
  EXPECT_EQ(judged("a.io/v1, kind: Kiln", "status: {conditions: [{type: Ready, status: 'True'}]}", unhealthy).state,
            State::ready);
  EXPECT_EQ(judged("a.io/v1, kind: Kiln", "", unhealthy).state, State::ready);
  EXPECT_EQ(judged("a.io/v1, kind: Kiln", "status: {phase: Failed}", unhealthy).state, State::progressing);
}

TEST(Readiness, AUsersHealthRuleOverrules) {
  const interpret::Reflection unhealthy{.health = Health::unhealthy, .is_users_verdict = true};
  const interpret::Reflection healthy{.health = Health::healthy, .is_users_verdict = true};
  EXPECT_EQ(judged("v1, kind: ConfigMap", "", unhealthy).state, State::progressing);
  EXPECT_EQ(judged("batch/v1, kind: Job", "spec: {suspend: true}", unhealthy).state, State::progressing);
  EXPECT_EQ(judged("v1, kind: Service", "spec: {type: LoadBalancer}", healthy).state, State::ready);
  EXPECT_EQ(judged("a.io/v1, kind: Kiln", "status: {conditions: [{type: Ready, status: 'False'}]}", healthy).state,
            State::ready);
  EXPECT_EQ(judged("batch/v1, kind: Job", "status: {active: 1}", healthy).state, State::progressing);
}

TEST(Readiness, WhatIsAskedToRestIsReadyAndMeetsNoDependency) {
  for (const Readiness& each :
       {judged("batch/v1, kind: Job", "spec: {suspend: true}"),
        judged("apps/v1, kind: Deployment", "spec: {paused: true}, status: {observedGeneration: 1}"),
        judged("a.io/v1, kind: Kiln", "spec: {suspend: true}, status: {observedGeneration: -1}")}) {
    EXPECT_EQ(each.state, State::ready);
    EXPECT_FALSE(each.meets_dependency() || each.has_completed());
  }
  EXPECT_TRUE(judged("batch/v1, kind: CronJob", "spec: {suspend: true}").meets_dependency());
}

TEST(Readiness, ARestThatTheManifestDoesNotAskForIsNoExcuse) {
  for (const char* live : {"{apiVersion: batch/v1, kind: Job, spec: {suspend: true}}",
                           "{apiVersion: apps/v1, kind: Deployment, spec: {paused: true}, status: {observedGeneration: "
                           "1, replicas: 1, availableReplicas: 1}}"})
    EXPECT_EQ(readiness_of(support::yaml(live), {}, {}).state, State::progressing) << live;
}

TEST(Readiness, OnlyWhatHasRunToItsEndHasCompleted) {
  const Readiness running = judged("v1, kind: Pod", "status: {conditions: [{type: Ready, status: 'True'}]}");
  EXPECT_TRUE(running.meets_dependency());
  EXPECT_FALSE(running.has_completed());
  EXPECT_TRUE(judged("v1, kind: Pod", "status: {phase: Succeeded}").has_completed());
  EXPECT_TRUE(
      judged("batch/v1, kind: Job", "spec: {suspend: true}, status: {conditions: [{type: Complete, status: 'True'}]}")
          .has_completed());
}

TEST(Readiness, AWorksMessageHasRoomForOnlySoMuchEvidence) {
  const Readiness crashing{.state = State::progressing, .cause = "a", .evidence = std::string(1000, 'x')};
  EXPECT_EQ(ready({crashing, crashing}).message, "[a; " + crashing.evidence + ", a]");
}

TEST(Readiness, AWorkNamesWhatFailedFirst) {
  EXPECT_TRUE(ready({{State::ready}}).is_true);
  const Condition mixed = ready({{State::progressing, "a: slow"}, {State::ready}, {State::failed, "b: broken"}});
  EXPECT_THAT(mixed, testing::FieldsAre(kReady, false, "Failed", "[b: broken, a: slow]"));
  EXPECT_THAT(ready(std::vector<Readiness>(12, {State::progressing, "a"})).message, testing::EndsWith("and 2 more]"));
}

}  // namespace
}  // namespace status
