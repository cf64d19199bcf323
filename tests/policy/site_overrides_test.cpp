#include "policy/site_overrides.hpp"

#include "tests/policy/writing.hpp"

namespace policy::writing {
namespace {

SiteOverrides site_with(const std::string& yaml) {
  return SiteOverrides::from(folder_with(yaml), parsed(cluster("east")));
}

TEST(SiteOverrides, ChangeAManifestAndItsRecords) {
  Json manifest = manifest_from(config_map("a") + spread());
  const Json before = manifest;
  SiteOverrides().apply(manifest);
  const std::string rule =
      "targetCluster: {labelSelector: {matchLabels: {tier: edge}}}, overriders: {labelsOverrider: [{operator: add, "
      "value: {a-site: north}}]}";
  site_with(policy_of("OverridePolicy", "p", rule)).apply(manifest);
  EXPECT_EQ(manifest, before);

  site_with(policy_of("OverridePolicy", "p", rule) + cluster("east", "labels: {tier: edge}")).apply(manifest);
  EXPECT_EQ(kube::label(manifest, "a-site"), "north");
  EXPECT_THAT(kube::annotation(manifest, "resourcetemplate.karmada.io/managed-labels"), testing::StartsWith("a-site,"));
}

TEST(SiteOverrides, CannotChangeIdentityOrOwnershipAndFailWhole) {
  const Json before = manifest_from(config_map("a") + spread());
  const auto harmless =
      overriding("labelsOverrider: [{operator: add, value: {k: v}}]", "ClusterOverridePolicy", "first");
  const std::pair<const char*, const char*> cases[] = {
      {"plaintext: [{operator: replace, path: /metadata/name, value: b}]", "the name of"},
      {"plaintext: [{operator: remove, path: /metadata/namespace}]", "the namespace of"},
      {"plaintext: [{operator: replace, path: /kind, value: Secret}]", "the kind of"},
      {"plaintext: [{operator: add, path: /metadata/labels, value: {}}]", "label karmada.io/managed"},
      {"labelsOverrider: [{operator: add, value: {work.karmada.io/permanent-id: x}}]", "permanent-id"},
      {"annotationsOverrider: [{operator: add, value: {work.karmada.io/conflict-resolution: overwrite}}]", "conflict"},
      {"plaintext: [{operator: remove, path: /none}]", "nothing at that path"},
  };
  for (const auto& [overriders, cause] : cases) {
    Json manifest = before;
    const auto site = site_with(harmless + overriding(overriders));
    EXPECT_THAT(refusal_of([&] { site.apply(manifest); }),
                testing::AllOf(HasSubstr("OverridePolicy shop/change"), HasSubstr(cause)));
    EXPECT_EQ(manifest, before);
  }
}

TEST(SiteOverrides, RefuseAFolderThatHoldsATemplate) {
  EXPECT_THAT(refusal_of([] { site_with(config_map("a")); }), HasSubstr("only override policies"));
}

}  // namespace
}  // namespace policy::writing
