#include "status/readiness.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "status/work_status.hpp"
#include "tests/support/yaml.hpp"

namespace status {
namespace {

using State = Readiness::State;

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
      {"v1, kind: Pod", "status: {containerStatuses: [{name: a, state: {waiting: {reason: ErrImagePull}}}]}",
       State::progressing, "ErrImagePull"},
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
    const Readiness found = readiness_of(support::yaml(fmt::format("{{apiVersion: {}, {}}}", each.type, each.rest)),
                                         interpret::Health::healthy);
    EXPECT_EQ(found.state, each.state) << each.type << " " << each.rest;
    EXPECT_THAT(found.cause, testing::HasSubstr(each.cause)) << each.type << " " << each.rest;
  }
}

TEST(Readiness, WhatAnInterpreterCallsUnhealthyIsNotReady) {
  EXPECT_EQ(readiness_of(support::yaml("{kind: Kiln}"), interpret::Health::unhealthy).state, State::progressing);
  EXPECT_THAT(
      readiness_of(support::yaml("{kind: Ingress, status: {loadBalancer: {}}}"), interpret::Health::unhealthy).cause,
      testing::HasSubstr("no address"));
}

TEST(Readiness, AWorkNamesWhatFailedFirst) {
  EXPECT_TRUE(ready({{State::ready}}).is_true);
  const Condition mixed = ready({{State::progressing, "a: slow"}, {State::ready}, {State::failed, "b: broken"}});
  EXPECT_THAT(mixed, testing::FieldsAre(kReady, false, "Failed", "[b: broken, a: slow]"));
  EXPECT_THAT(ready(std::vector<Readiness>(12, {State::progressing, "a"})).message, testing::EndsWith("and 2 more]"));
}

}  // namespace
}  // namespace status
