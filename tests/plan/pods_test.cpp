#include "plan/pods.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace plan {
namespace {

using support::yaml;

PodSummary pod_up(const std::string& name, const std::string& revision) {
  return {.name = name, .node = name, .revision = revision, .owned = true, .ready = true};
}

PodSummary pod_down(const std::string& name, const std::string& revision) {
  return {.name = name, .node = name, .revision = revision, .owned = true};
}

// Of a StatefulSet that is going from `old` to `new`.
std::string stuck_names(std::string_view spec, const Pods& pods, bool is_proven = false) {
  const auto set =
      yaml(fmt::format("{{spec: {{replicas: 3, {}}}, status: {{currentRevision: old, updateRevision: new}}}}", spec));
  std::string names;
  for (const PodSummary& pod : stuck_pods(set, pods, is_proven)) names += pod.name;
  return names;
}

TEST(StuckPods, AreUnreadyAndOfASupersededRevision) {
  constexpr std::string_view kRolling = "updateStrategy: {rollingUpdate: {partition: 0}}";
  EXPECT_EQ(stuck_names(kRolling, {pod_down("s-0", "new"), pod_up("s-1", "bad"), pod_down("s-2", "bad")}), "s-2");
  EXPECT_EQ(stuck_names(kRolling, {pod_down("s-0", "old"), pod_down("s-1", "old")}), "s-0s-1");
  EXPECT_EQ(stuck_names("updateStrategy: {type: OnDelete}", {pod_down("s-0", "bad")}), "");
  Pods spared{pod_down("s-0", "bad"), pod_down("s-1", "bad"), pod_down("s-2", ""), pod_down("s-3", "bad")};
  spared[0].owned = false;
  spared[1].terminating = true;
  EXPECT_EQ(stuck_names(kRolling, spared), "");
}

TEST(StuckPods, DoNotSpreadATemplateThatIsNotReadyItself) {
  const Pods pods{pod_down("s-0", "old"), pod_up("s-1", "old"), pod_down("s-2", "new")};
  EXPECT_EQ(stuck_names("updateStrategy: {rollingUpdate: {}}", pods), "");
  EXPECT_EQ(stuck_names("updateStrategy: {rollingUpdate: {}}", pods, true), "s-0");
}

TEST(StuckPods, AreNotThoseThatWouldComeBackTheSame) {
  EXPECT_EQ(stuck_names("updateStrategy: {rollingUpdate: {partition: 2}}",
                        {pod_down("s-0", "old"), pod_down("s-1", "bad"), pod_down("s-2", "old")}),
            "s-1s-2");
  EXPECT_EQ(stuck_names("ordinals: {start: 5}, updateStrategy: {rollingUpdate: {partition: 2}}",
                        {pod_down("s-6", "old"), pod_down("s-7", "old")}),
            "s-7");
  EXPECT_EQ(stuck_names("updateStrategy: {type: RollingUpdate}",
                        {pod_down("s-0", "old"), pod_up("s-1", "old"), pod_down("s-2", "old")}),
            "s-2");
}

TEST(DaemonSets, AreReadyButForNodesThatAreOff) {
  const auto is_ready = [](int updated, int available, const Pods& pods, int misscheduled = 0) {
    const auto set =
        yaml(fmt::format("{{metadata: {{annotations: {{deprecated.daemonset.template.generation: '2'}}}}, status: "
                         "{{desiredNumberScheduled: 3, updatedNumberScheduled: {}, numberAvailable: {}, "
                         "numberMisscheduled: {}}}}}",
                         updated, available, misscheduled));
    return is_ready_but_for(set, pods, {"off"});
  };
  const Pods rolled_out{pod_up("a", "new"), pod_up("b", "new"), pod_down("off", "old")};
  EXPECT_TRUE(is_ready(2, 2, rolled_out));
  EXPECT_FALSE(is_ready(2, 1, rolled_out)) << "one has yet to stay up for minReadySeconds";
  EXPECT_FALSE(is_ready(2, 2, rolled_out, 1)) << "a third live node has no Pod";
  EXPECT_FALSE(is_ready(2, 1, {pod_up("a", "new"), pod_down("b", "new"), pod_down("off", "old")}));
  EXPECT_FALSE(is_ready(2, 2, {pod_up("a", "new"), pod_up("b", "old"), pod_down("off", "new")}));
  EXPECT_FALSE(is_ready(1, 2, {pod_up("a", "old"), pod_up("b", "old"), pod_down("off", "new")}));
  EXPECT_FALSE(is_ready_but_for(yaml("status: {desiredNumberScheduled: 1, updatedNumberScheduled: 1}"),
                                {pod_down("off", "new")}, {"off"}));
  EXPECT_TRUE(is_switched_off(yaml("status: {conditions: [{type: Ready, status: Unknown}]}")));
  EXPECT_FALSE(is_switched_off(yaml("status: {conditions: [{type: Ready, status: 'False'}]}")));
}

TEST(Pods, OfAnotherWorkloadAreLeftOut) {
  const auto till = yaml("{kind: Deployment, metadata: {name: till}, spec: {selector: {matchLabels: {app: till}}}}");
  const auto is_its = [&](std::string_view app, std::string_view kind, std::string_view owner) {
    return summarize_pod(
               till, yaml(fmt::format("metadata: {{labels: {{app: {}}}, ownerReferences: [{{controller: true, uid: x, "
                                      "kind: {}, name: {}}}]}}",
                                      app, kind, owner)))
        .has_value();
  };
  EXPECT_EQ(pod_labels_of(till), "app=till");
  EXPECT_TRUE(is_its("till", "ReplicaSet", "till-abc"));
  EXPECT_FALSE(is_its("scale", "ReplicaSet", "till-abc"));
  EXPECT_FALSE(is_its("till", "Job", "till-migrate"));
}

TEST(Pods, TheWorstIsOfTheReleaseThatIsRollingOut) {
  Pods pods{{.name = "starting", .has_present_images = true, .diagnosis = {Trouble::starting}},
            {.name = "old", .diagnosis = {Trouble::crash_loop}},
            {.name = "new", .has_present_images = true, .diagnosis = {Trouble::no_image}}};
  sort_worst_first(pods);
  EXPECT_EQ(pods[0].name + pods[1].name, "newold");
}

TEST(Claims, AreIdleUntilSomethingBeginsToBindThem) {
  const auto class_of = [](std::string_view metadata, std::string_view spec) {
    return std::string(
        class_of_idle_claim(yaml(fmt::format("{{apiVersion: v1, kind: PersistentVolumeClaim, status: {{phase: "
                                             "Pending}}, metadata: {{{}}}, spec: {{storageClassName: late, {}}}}}",
                                             metadata, spec))));
  };
  EXPECT_EQ(class_of("", ""), "late");
  EXPECT_EQ(class_of("annotations: {volume.kubernetes.io/selected-node: a}", ""), "");
  EXPECT_EQ(class_of("", "volumeName: disk"), "");
}

}  // namespace
}  // namespace plan
