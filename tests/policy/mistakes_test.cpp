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

}  // namespace
}  // namespace policy::writing
