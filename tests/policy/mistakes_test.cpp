#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

using testing::Contains;
using testing::ThrowsMessage;

TEST(Mistakes, AFolderThatListsOnlyOtherClustersIsWarnedOf) {
  EXPECT_THAT(rendered(config_map("a") + spread() + cluster("eats")).warnings,
              Contains(HasSubstr("no Cluster named east")));
}

TEST(Mistakes, AClusterThatGetsNothingIsWarnedOf) {
  const auto input = config_map("a") + spread("placement: {clusterAffinity: {clusterNames: [east]}}");
  EXPECT_THAT(rendered(input, "eats").warnings, Contains("nothing goes to the cluster eats"));
}

TEST(Mistakes, AWrittenManifestWithoutANameIsWarnedOf) {
  const auto written = object("work.karmada.io/v1alpha1", "Work", "name: w",
                              "spec: {workload: {manifests: [{apiVersion: v1, kind: Pod}]}}");
  EXPECT_THAT(rendered(written).warnings, Contains(HasSubstr("metadata.name")));
}

TEST(Mistakes, AKindThatOnlySoundsLikeAListIsAnObject) {
  const auto input =
      object("example.com/v1", "AllowList", "name: a, namespace: shop", "items: [x]") +
      policy_of("PropagationPolicy", "p", "resourceSelectors: [{apiVersion: example.com/v1, kind: AllowList}]");
  EXPECT_EQ(rendered(input).works.size(), 1);
}

TEST(Mistakes, AFailedImageOverrideDoesNotQuoteASecret) {
  const auto input =
      object("v1", "Secret", "name: s, namespace: shop", "stringData: {p: HUNTER2}") +
      policy_of("PropagationPolicy", "p", "resourceSelectors: [{apiVersion: v1, kind: Secret}]") +
      overriding("imageOverrider: [{predicate: {path: /stringData/p}, component: Tag, operator: replace, value: x}]");
  EXPECT_THAT([&] { rendered(input); },
              ThrowsMessage<base::Error>(testing::AllOf(HasSubstr("image"), testing::Not(HasSubstr("HUNTER2")))));
}

std::string selecting(std::string_view type, std::string_view kind = "PropagationPolicy") {
  return policy_of(kind, "typed", fmt::format("resourceSelectors: [{{{}}}]", type));
}

TEST(Mistakes, ASelectorInTheWrongCaseIsRefusedByEveryKindOfPolicy) {
  for (const char* kind :
       {"PropagationPolicy", "ClusterPropagationPolicy", "OverridePolicy", "ClusterOverridePolicy"}) {
    EXPECT_THAT(refusal(deployment(1) + selecting("apiVersion: apps/v1, kind: deployment", kind)),
                testing::AllOf(HasSubstr("in.yaml:4"), HasSubstr("resourceSelectors[0].kind"),
                               HasSubstr("from Deployment, the kind of the template at in.yaml:2")));
  }
  EXPECT_THAT(refusal(deployment(1) + selecting("apiVersion: Apps/V1, kind: Deployment")), HasSubstr("from apps/v1"));
  EXPECT_THAT(refusal(deployment(1) + selecting("apiVersion: v1, kind: DEPLOYMENT"), {.propagate_all = true}),
              HasSubstr("from Deployment"));
}

TEST(Mistakes, SoIsATemplateInTheWrongCaseAmongRightOnes) {
  EXPECT_THAT(refusal(config_map("a") + object("v1", "Configmap", "name: b, namespace: shop") + spread()),
              HasSubstr("in.yaml:4: Configmap shop/b: kind: \"Configmap\" is misspelt; write ConfigMap"));
}

TEST(Mistakes, AnUnknownKeyOfOursIsRefusedWithItsLine) {
  const std::string manifest =
      "apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: shop, annotations: {\nworksync.io/Keep: "
      "'true'}}";
  const auto named = testing::AllOf(HasSubstr("in.yaml:3"), HasSubstr("the nearest is worksync.io/keep"));
  EXPECT_THAT(refusal("---\n{" + manifest + "}\n" + spread()), named);
  EXPECT_THAT(refusal(object("work.karmada.io/v1alpha1", "Work", "name: w",
                             "spec: {workload: {manifests: [{" + manifest + "}]}}")),
              named);
  EXPECT_THAT(refusal(config_map("a") + spread() +
                      overriding("annotationsOverrider: [{operator: add, value: {worksync.io/kep: x}}]")),
              HasSubstr("an override added it"));
}

TEST(Mistakes, TwoGroupsMaySpellAKindDifferently) {
  const auto input = object("a.example/v1", "DNSZone", "name: a, namespace: shop") +
                     object("b.example/v1", "DnsZone", "name: b, namespace: shop") +
                     selecting("apiVersion: a.example/v1, kind: DNSZone");
  EXPECT_THAT(names_in(rendered(input)), ElementsAre("a"));
}

TEST(Mistakes, AJobTemplateIsToldThatItsTtlIsDropped) {
  const auto job = [](std::string_view spec) {
    return object("batch/v1", "Job", "name: j, namespace: shop", fmt::format("spec: {{{}}}", spec)) + spread();
  };
  const auto told = ElementsAre(HasSubstr("in.yaml:2: Job shop/j: spec.ttlSecondsAfterFinished: is dropped"));
  EXPECT_THAT(rendered(job("ttlSecondsAfterFinished: 0")).warnings, told);
  EXPECT_THAT(
      rendered(job("") + overriding("plaintext: [{operator: add, path: /spec/ttlSecondsAfterFinished, value: 5}]"))
          .warnings,
      told);
  EXPECT_THAT(rendered(job("")).warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace policy::writing
