#include "policy/publication.hpp"
#include "tests/policy/writing.hpp"

// What a cluster that already has an earlier input keeps, and what it loses.
namespace policy::writing {
namespace {

using testing::IsEmpty;

Holdings holdings_after(const std::string& yaml) {
  Holdings held;
  for (const auto& made : rendered(yaml).works) held.add(made);
  return held;
}

Rendering rendered_next(const std::string& before, const std::string& after) {
  return render_for_agent(folder_with(after), parsed(cluster("east")), {}, holdings_after(before));
}

// The templates' names, which their Works' names begin with.
std::vector<std::string> kept_after(const std::string& before, const std::string& after) {
  std::vector<std::string> names;
  for (const auto& [name, warning] : rendered_next(before, after).kept)
    names.push_back(name.substr(0, name.rfind('-')));
  return names;
}

std::string only_on(std::string_view affinity) {
  return spread(fmt::format("placement: {{clusterAffinity: {{{}}}}}", affinity));
}
std::string tainted_east(std::string_view effect) {
  return cluster("east", "", fmt::format("taints: [{{key: stocktaking, effect: {}}}]", effect)) + cluster("west");
}
std::string web_using(std::string_view map, int replicas = 1) {
  return deployment(replicas, fmt::format("nodeSelector: {{disk: ssd}}, volumes: [{{configMap: {{name: {}}}}}]", map)) +
         config_map(map);
}
std::string web_policy(std::string_view rest) {
  return policy_of(
      "PropagationPolicy", "web",
      "resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], propagateDeps: true, " + std::string(rest));
}

const std::string kEastAndWest = cluster("east") + cluster("west");
constexpr std::string_view kDivided = "placement: {replicaScheduling: {replicaSchedulingType: Divided}}";

TEST(Pruning, ATemplateThatGoesNowhereIsKept) {
  for (const std::string& rest :
       {std::string(), kEastAndWest, spread("dependentOverrides: [absent]"), only_on("clusterNames: [eats]"),
        only_on("clusterNames: [eats]") + kEastAndWest, only_on("labelSelector: {matchLabels: {ring: typo}}"),
        policy_of("PropagationPolicy", "p", "resourceSelectors: [{apiVersion: v1, kind: ConfigMap, name: b}]")}) {
    EXPECT_THAT(kept_after(config_map("a") + config_map("gone") + spread(), config_map("a") + rest), ElementsAre("a"))
        << rest;
  }
}

TEST(Pruning, OneThatMovesToAnotherClusterIsNot) {
  for (const std::string& rest : {only_on("clusterNames: [west]") + kEastAndWest, only_on("exclude: [east]"),
                                  spread() + tainted_east("NoExecute")}) {
    const Rendering next = rendered_next(config_map("a") + spread(), config_map("a") + rest);
    EXPECT_THAT(next.works, IsEmpty()) << rest;
    EXPECT_THAT(next.kept, IsEmpty()) << rest;
  }
}

TEST(Pruning, WhatAKeptWorkloadUsesIsKeptEvenIfItGoesElsewhere) {
  const auto to_west = policy_of(
      "PropagationPolicy", "maps",
      "resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], placement: {clusterAffinity: {clusterNames: [west]}}");
  EXPECT_THAT(kept_after(web_using("a") + web_policy(""), web_using("a") + to_west + kEastAndWest),
              ElementsAre("a", "web"));
  EXPECT_THAT(
      kept_after(web_using("a") + web_policy(""),
                 web_using("a") + web_policy("placement: {clusterAffinity: {clusterNames: [eats]}}") + kEastAndWest),
      ElementsAre("a", "web"));
}

TEST(Pruning, ATemplateThatAnOverrideRenamedOrAWorkWithAMistypedNamespaceIsKept) {
  const auto renamed = config_map("a") + overriding("plaintext: [{operator: replace, path: /metadata/name, value: b}]");
  EXPECT_THAT(kept_after(renamed + spread(), renamed), ElementsAre("b"));
  const auto written = [](std::string_view ns) {
    return object("work.karmada.io/v1alpha1", "Work", fmt::format("name: w-1, namespace: {}", ns),
                  "spec: {workload: {manifests: []}}");
  };
  EXPECT_THAT(kept_after(written("karmada-es-east"), written("karmada-es-eats")), ElementsAre("w"));
}

TEST(Pruning, NoScheduleKeepsOnlyNewTemplatesAway) {
  const Rendering next = rendered_next(web_using("v1") + spread(),
                                       web_using("v2") + config_map("new") + spread() + tainted_east("NoSchedule"));
  EXPECT_THAT(names_in(next), ElementsAre("v2", "web"));
  const auto divided = deployment(6) + spread(kDivided);
  const Json web = manifest_in(rendered_next(divided + kEastAndWest, divided + tainted_east("NoSchedule")).works.at(0));
  EXPECT_EQ(base::integer(web, {"spec", "replicas"}), 3);
}

TEST(Pruning, AWorkloadScaledToZeroStaysAtZero) {
  for (const std::string_view placement : {std::string_view(), kDivided}) {
    const Rendering next = rendered(web_using("a", 0) + web_policy(placement));
    ASSERT_THAT(names_in(next), ElementsAre("a", "web"));
    EXPECT_EQ(base::at(manifest_in(next.works[1]), {"spec", "replicas"}), 0);
  }
}

TEST(Pruning, SoDoesOneWhoseShareComesToZero) {
  const auto mostly_west =
      kEastAndWest + web_policy(
                         "placement: {replicaScheduling: {weightPreference: {staticWeightList: [{targetCluster: "
                         "{clusterNames: [east]}, weight: 1}, {targetCluster: {clusterNames: [west]}, weight: 9}]}}}");
  EXPECT_THAT(rendered(web_using("a", 1) + mostly_west).works, IsEmpty());
  const Rendering next = rendered_next(web_using("a", 10) + mostly_west, web_using("a", 1) + mostly_west);
  ASSERT_THAT(names_in(next), ElementsAre("a", "web"));
  EXPECT_EQ(base::at(manifest_in(next.works[1]), {"spec", "replicas"}), 0);
}

TEST(Pruning, IsExcessivePastFiveObjectsAndPastHalf) {
  const auto excess = [](int had, int going) {
    PruneCount count;
    for (int i = 0; i < had; ++i) {
      count.before.insert({.name = std::to_string(i)});
      count.after.insert({.name = std::to_string(i + going)});
    }
    return count.excess();
  };
  EXPECT_EQ(excess(5, 5), "");
  EXPECT_EQ(excess(12, 6), "");
  EXPECT_EQ(excess(11, 6), "6 of 11");
}

TEST(Storable, CountsWhatTheServerStores) {
  const auto verdict = [](const std::string& text, std::string_view place) {
    Json made = rendered(config_map("a") + spread()).works.at(0);
    base::ensure(made, {place, "annotations", "text"}) = text;
    return refusal_of([&] { require_storable(made); });
  };
  EXPECT_EQ(verdict(std::string(1500 << 10, 'x'), "spec"), "accepted");
  EXPECT_THAT(verdict(std::string(1536 << 10, 'x'), "spec"), HasSubstr("too large"));
  EXPECT_THAT(verdict(std::string(300 << 10, '<'), "spec"), HasSubstr("too large"));
  EXPECT_THAT(verdict(std::string(300 << 10, 'x'), "metadata"), HasSubstr("its annotations"));
}

}  // namespace
}  // namespace policy::writing
