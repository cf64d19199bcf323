#include <random>

#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

std::string weighted(int east, int west) {
  return fmt::format(
      "placement: {{replicaScheduling: {{weightPreference: {{staticWeightList: [{{targetCluster: {{clusterNames: "
      "[east]}}, weight: {}}}, {{targetCluster: {{clusterNames: [west]}}, weight: {}}}]}}}}}}",
      east, west);
}

TEST(Propagation, ChoosesByKindThenPriorityThenExactnessThenName) {
  const auto winner = [](const std::string& policies) {
    return std::string(
        kube::annotation(manifest_from(config_map("a") + policies), "propagationpolicy.karmada.io/name"));
  };
  const auto by_name =
      policy_of("PropagationPolicy", "z", "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: a}]");
  EXPECT_EQ(winner(spread("priority: -1") + spread("priority: 5", "ClusterPropagationPolicy")), "all");
  EXPECT_EQ(winner(spread("priority: 1") + by_name), "all");
  EXPECT_EQ(winner(spread() + by_name), "z");
  EXPECT_EQ(winner(spread("", "PropagationPolicy", "b") + spread()), "all");
}

TEST(Propagation, IdsDependOnNeitherFilesNorTheMatchingPolicy) {
  const auto id_of = [](const Rendering& rendering) {
    return std::string(kube::label(rendering.works.at(0), "work.karmada.io/permanent-id"));
  };
  const FolderRead split{.files = {{"1.yml", spread("", "ClusterPropagationPolicy", "other")},
                                   {"2.yml", config_map("b") + config_map("a", "", "k: v")}}};
  const auto id = id_of(rendered(config_map("a") + spread()));
  EXPECT_EQ(id_of(render_for_agent(split, parsed(cluster("east")))), id);
  EXPECT_NE(id_of(rendered(config_map("a") + spread(), "west")), id);
  // The version 5 UUID of https://worksync.io/Work/karmada-es-east/w. Another release must give the same.
  EXPECT_EQ(id_of(rendered(object("work.karmada.io/v1alpha1", "Work", "name: w", "spec: {workload: {manifests: []}}"))),
            "6dc1240c-ce78-5217-a709-68915b4ea54a");
}

TEST(Propagation, UsesTheFirstTermThatLeavesAnUntaintedCluster) {
  const std::string fleet =
      config_map("a") + cluster("west") + cluster("east", "", "taints: [{key: drained, value: x, effect: NoSchedule}]");
  const std::string terms =
      "clusterAffinities: [{affinityName: one, clusterNames: [east]}, {affinityName: two, clusterNames: [west]}]";
  const auto strict = fleet + spread("placement: {" + terms + "}");
  const auto tolerant = fleet + spread("placement: {clusterTolerations: [{operator: Exists}], " + terms + "}");
  EXPECT_THAT(names_in(rendered(strict, "east")), ElementsAre());
  EXPECT_THAT(names_in(rendered(strict, "west")), ElementsAre("a"));
  EXPECT_THAT(names_in(rendered(tolerant, "east")), ElementsAre("a"));
  EXPECT_THAT(names_in(rendered(tolerant, "west")), ElementsAre());
}

TEST(Propagation, TheFoldersClusterAddsLabelsToTheAgentsOwn) {
  const auto folder =
      folder_with(config_map("a") + cluster("east", "labels: {tier: edge}", "region: stale") +
                  spread("placement: {clusterAffinity: {labelSelector: {matchLabels: {tier: edge}}, fieldSelector: "
                         "{matchExpressions: [{key: region, operator: In, values: [north]}]}}}"));
  EXPECT_THAT(names_in(render_for_agent(folder, parsed(cluster("east", "", "region: north")))), ElementsAre("a"));
  EXPECT_THAT(names_in(render_for_agent(folder, parsed(cluster("west", "", "region: north")))), ElementsAre());
}

TEST(Propagation, DividesAmongTheClustersThatItNamesWhenNoneIsListed) {
  const auto input = deployment(9) + spread(weighted(2, 1));
  EXPECT_EQ(base::integer(manifest_from(input, "east"), {"spec", "replicas"}), 6);
  EXPECT_EQ(base::integer(manifest_from(input, "west"), {"spec", "replicas"}), 3);
  EXPECT_THAT(names_in(rendered(input, "lab")), ElementsAre());
  EXPECT_THAT(rendered(input).warnings, ElementsAre(HasSubstr("depends on which clusters there are")));
}

TEST(Propagation, DividesAJobsCompletionsLikeItsParallelism) {
  const auto job = object("batch/v1", "Job", "name: j, namespace: shop", "spec: {parallelism: 4, completions: 20}");
  EXPECT_EQ(base::at(manifest_from(job + spread(weighted(3, 1))), {"spec"}),
            parsed("{parallelism: 3, completions: 15}"));
}

TEST(Propagation, DealsAsIfOneReplicaAtATime) {
  std::mt19937 random(7);
  for (int round = 0; round < 300; ++round) {
    Counts weights;
    Counts expected;
    for (unsigned i = 0, clusters = 1 + random() % 6; i < clusters; ++i) {
      weights[std::to_string(i)] = static_cast<std::int64_t>(1 + random() % (random() % 2 == 0 ? 3 : 90));
      expected[std::to_string(i)] = 0;
    }
    const auto total = static_cast<std::int64_t>(random() % 120);
    for (std::int64_t i = 0; i < total; ++i) {
      ++std::ranges::min_element(expected, {}, [&](const auto& share) {
          return std::pair(static_cast<double>(2 * share.second + 1) / static_cast<double>(weights[share.first]),
                           share.second);
        })->second;
    }
    ASSERT_EQ(deal(total, weights, false), expected) << "round " << round;
  }
  EXPECT_EQ(deal(2147483647, {{"a", INT64_MAX}, {"b", INT64_MAX}}, true),
            (Counts{{"a", 1073741823}, {"b", 1073741824}}));
}

TEST(Propagation, DependenciesFollowTheirWorkloadButNotItsSuspension) {
  const auto rendering = rendered(
      deployment(1,
                 "initContainers: [{envFrom: [{configMapRef: {name: early}}]}], volumes: [{projected: {sources: "
                 "[{configMap: {name: mounted}}, {secret: {name: absent}}]}}]") +
      config_map("early") + config_map("mounted") + config_map("unrelated") +
      policy_of("PropagationPolicy", "p",
                "resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], propagateDeps: true, "
                "conflictResolution: Overwrite, suspension: {dispatching: true}"));
  ASSERT_THAT(names_in(rendering), ElementsAre("early", "mounted", "web"));
  EXPECT_EQ(kube::annotation(manifest_in(rendering.works[0]), "work.karmada.io/conflict-resolution"), "overwrite");
  EXPECT_FALSE(base::flag(rendering.works[0], {"spec", "suspendDispatching"}));
  EXPECT_TRUE(base::flag(rendering.works[2], {"spec", "suspendDispatching"}));
}

TEST(Propagation, WarnsOfWhatGoesNowhereOrMatchesNothing) {
  EXPECT_THAT(rendered(config_map("a") + object("v1", "Secret", "name: s, namespace: shop") +
                       spread("dependentOverrides: [missing]") +
                       policy_of("OverridePolicy", "idle", "resourceSelectors: [{apiVersion: v1, kind: Pod}]"))
                  .warnings,
              ElementsAre(HasSubstr("does nothing until the override missing exists"),
                          HasSubstr("ConfigMap shop/a: goes to no cluster"),
                          "in.yaml:4: Secret shop/s: goes to no cluster: no propagation policy selects it, and "
                          "--propagate-all is off",
                          "in.yaml:8: OverridePolicy shop/idle: matches no template"));
}

}  // namespace
}  // namespace policy::writing
