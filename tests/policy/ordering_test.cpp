#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

using testing::AllOf;

std::string waiting(std::string_view name, std::string_view references) {
  return config_map(name, fmt::format("annotations: {{worksync.io/depends-on: '{}'}}", references));
}

// What `render` says, which `publish` must say too.
std::string order_refusal(const std::string& yaml, std::string_view name = "east") {
  const Input input = Input::from(folder_with(yaml + spread()).files);
  const std::string by_render = refusal_of([&] { render_for_cluster(input, name); });
  HubRenderer hub(input, {parsed(cluster(name))}, {});
  EXPECT_EQ(refusal_of([&] { drained(hub.works(hub.clusters()[0], {})); }), by_render);
  return by_render;
}

TEST(Ordering, AMistypedAnnotationIsRefusedWithItsLine) {
  EXPECT_THAT(order_refusal(config_map("a") + waiting("b", "migrate")),
              AllOf(HasSubstr("in.yaml:4: ConfigMap shop/b"), HasSubstr("\"migrate\" is not Kind")));
  EXPECT_THAT(order_refusal(config_map("a") + waiting("b", "Configmap/a")),
              HasSubstr("only in case from the kind of ConfigMap shop/a"));
  EXPECT_THAT(order_refusal(config_map("a", "annotations: {\n  worksync.io/rollback-after: soon}")),
              AllOf(HasSubstr("in.yaml:3"), HasSubstr("rollback-after"), HasSubstr("soon")));
  EXPECT_EQ(order_refusal(config_map("a", "annotations: {worksync.io/rollback-after: 5m}")), "accepted");
}

TEST(Ordering, ACycleIsRefusedNamingItsMembersAndNoOthers) {
  EXPECT_THAT(order_refusal(waiting("a", "ConfigMap/egg") + waiting("egg", "ConfigMap/shop/hen") +
                            waiting("hen", "Job/x, ConfigMap/egg")),
              testing::StartsWith("in.yaml:4: a dependency cycle: ConfigMap shop/egg (in.yaml:4) waits for "
                                  "ConfigMap shop/hen (in.yaml:6) waits for ConfigMap shop/egg"));
  EXPECT_THAT(order_refusal(waiting("self", "ConfigMap/self")), HasSubstr("cycle"));
}

TEST(Ordering, ADiamondAndANamesakeAreNoCycle) {
  EXPECT_EQ(order_refusal(waiting("a", "ConfigMap/b, ConfigMap/c") + waiting("b", "ConfigMap/d") +
                          waiting("c", "ConfigMap/d") + config_map("d")),
            "accepted");
  for (const char* namesake : {"Secret/a", "ConfigMap/other/a", "ConfigMap.example.com/a"}) {
    EXPECT_EQ(order_refusal(waiting("a", namesake)), "accepted");
    EXPECT_THAT(rendered(waiting("a", namesake) + spread()).warnings,
                ElementsAre(HasSubstr("is not among the cluster's Works")));
  }
}

TEST(Ordering, ACycleMayRunThroughAWrittenWorkAndAClusterScopedObject) {
  const std::string written = object("work.karmada.io/v1alpha1", "Work", "name: w",
                                     "spec: {workload: {manifests: [\n{apiVersion: v1, kind: Secret, metadata: {name: "
                                     "s, annotations: {worksync.io/depends-on: ClusterRole/r}}},\n"
                                     "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "
                                     "r, annotations: {worksync.io/depends-on: ConfigMap/shop/a}}}]}}");
  EXPECT_THAT(order_refusal(waiting("a", "Secret/default/s") + written),
              AllOf(HasSubstr("Secret default/s (in.yaml:5)"), HasSubstr("ClusterRole r (in.yaml:6)")));
}

TEST(Ordering, WhatCountsIsEachClustersManifestsAfterItsOverrides) {
  const std::string input =
      waiting("a", "ConfigMap/b") + config_map("b") +
      policy_of("OverridePolicy", "west",
                "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: b}], overrideRules: [{targetCluster: "
                "{clusterNames: [west]}, overriders: {annotationsOverrider: [{operator: add, value: "
                "{worksync.io/depends-on: ConfigMap/a}}]}}]");
  EXPECT_EQ(order_refusal(input, "east"), "accepted");
  EXPECT_THAT(order_refusal(input, "west"), AllOf(HasSubstr("cycle"), HasSubstr("for the cluster west")));
}

TEST(Ordering, ALongCycleIsNamedInBrief) {
  std::string input;
  for (int i = 0; i < 3000; ++i) input += waiting(fmt::format("n{}", i), fmt::format("ConfigMap/n{}", (i + 1) % 3000));
  EXPECT_THAT(order_refusal(input), HasSubstr("waits for 2980 more"));
}

TEST(Ordering, AnAgentsFolderOnlyWarnsSinceEachWorkSaysSoItself) {
  const Rendering rendering =
      rendered(waiting("a", "ConfigMap/a") + waiting("b", "migrate") + config_map("c") + spread());
  EXPECT_THAT(names_in(rendering), ElementsAre("a", "b", "c"));
  EXPECT_THAT(rendering.warnings, testing::UnorderedElementsAre(HasSubstr("cycle"), HasSubstr("migrate")));
}

}  // namespace
}  // namespace policy::writing
