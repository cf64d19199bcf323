#include "tests/policy/writing.hpp"
#include "work/keys.hpp"

// Vendors' bundles, as they come.
namespace policy::writing {
namespace {

using testing::IsEmpty;

const RenderOptions kAll{.propagate_all = true};
const RenderOptions kAllStrictly{.propagate_all = true, .strict = true};

std::string map_in(std::string_view ns) {
  return object("v1", "ConfigMap", fmt::format("name: in-{0}, namespace: {0}", ns));
}

std::string maps_policy(const std::string& spec) {
  return policy_of("PropagationPolicy", "maps", "resourceSelectors: [{apiVersion: v1, kind: ConfigMap}], " + spec);
}

std::string hook(std::string_view name, std::string_view occasions, std::string_view metadata = "") {
  return object(
      "batch/v1", "Job",
      fmt::format("name: {}, namespace: shop, annotations: {{helm.sh/hook: '{}'}}, {}", name, occasions, metadata),
      "spec: {template: {spec: {containers: [{name: main, image: web}]}}}");
}

TEST(PropagateAll, SendsWhatNoPolicySelectsAndLeavesTheRestToItsPolicy) {
  const std::string input = object("v1", "Secret", "name: free, namespace: shop") + config_map("claimed") +
                            maps_policy("placement: {clusterAffinity: {clusterNames: [west]}}");
  EXPECT_THAT(names_in(rendered(input, "east", kAll)), ElementsAre("free"));
  EXPECT_THAT(names_in(rendered(input, "west", kAll)), ElementsAre("claimed", "free"));
  EXPECT_THAT(rendered(input, "west", kAll).warnings, IsEmpty());
  EXPECT_THAT(rendered(config_map("a") + maps_policy("dependentOverrides: [absent]"), "east", kAll).works, IsEmpty());
}

TEST(PropagateAll, HeedsNeitherTaintsNorACountOfZero) {
  const std::string input =
      deployment(0, "nodeSelector: {disk: ssd}") + cluster("east", "", "taints: [{key: busy, effect: NoSchedule}]");
  EXPECT_EQ(base::at(manifest_in(rendered(input, "east", kAllStrictly).works.at(0)), {"spec", "replicas"}), 0);
}

TEST(PropagateAll, GivesTheWorkThatAPolicyWouldTakeOver) {
  const Json before = rendered(config_map("a"), "east", kAll).works.at(0);
  EXPECT_EQ(base::at(before, {"metadata"}), base::at(rendered(config_map("a") + spread()).works.at(0), {"metadata"}));
  const Json changed =
      rendered(config_map("a") + overriding("labelsOverrider: [{operator: add, value: {x: z}}]"), "east", kAll)
          .works.at(0);
  EXPECT_EQ(kube::label(manifest_in(changed), "x"), "z");
}

TEST(PropagateAll, LeavesOutTheNamespacesThatAreNotToBeMade) {
  const std::string input =
      object("v1", "Namespace", "name: default") + object("v1", "Namespace", "name: kube-flannel") +
      object("v1", "Namespace", "name: own, labels: {namespace.karmada.io/skip-auto-propagation: 'true'}") +
      object("v1", "Namespace", "name: shop");
  const Rendering rendering = rendered(input, "east", kAll);
  EXPECT_THAT(names_in(rendering), ElementsAre("shop"));
  EXPECT_THAT(rendering.warnings, ElementsAre(HasSubstr("already"), HasSubstr("--skipped-propagating-namespaces"),
                                              HasSubstr("skip-auto-propagation")));
  EXPECT_THAT(names_in(rendered(input, "east", {.skipped = kube::SkippedNamespaces(std::vector<std::string>())})),
              ElementsAre("kube-flannel", "shop"));
}

TEST(SkippedNamespaces, AreWholeNamesAndNeverIncludeLessThanKarmadasOwn) {
  const std::string input =
      map_in("karmada-system") + map_in("kube-public") + map_in("kube-system") + map_in("my-kube-app");
  const auto sent = [&](const std::vector<std::string>& patterns) {
    return names_in(rendered(input, "east", {.propagate_all = true, .skipped = kube::SkippedNamespaces(patterns)}));
  };
  EXPECT_THAT(names_in(rendered(input, "east", kAll)), ElementsAre("in-my-kube-app"));
  EXPECT_THAT(sent({std::string(kube::kUsuallySkipped)}), ElementsAre("in-my-kube-app"));
  EXPECT_THAT(sent({"kube-*"}), ElementsAre("in-my-kube-app"));
  EXPECT_THAT(sent({"kube-(public|lease)", "my-.+"}), ElementsAre("in-kube-system"));
  EXPECT_THAT(sent({"kube"}), ElementsAre("in-kube-public", "in-kube-system", "in-my-kube-app"));
  EXPECT_THAT(refusal_of([&] { sent({"kube-("}); }), HasSubstr("not a regular expression"));
}

TEST(Strict, RefusesEachWayOfGoingNowhereThatIsElseAWarning) {
  const std::string to_north = spread("placement: {clusterAffinity: {clusterNames: [north]}}");
  const std::pair<std::string, const char*> cases[] = {
      {config_map("a"), "no propagation policy selects it"},
      {map_in("kube-system") + spread("", "ClusterPropagationPolicy"), "--skipped-propagating-namespaces"},
      {config_map("a") + spread("dependentOverrides: [absent]"), "waits for the override"},
      {config_map("a") + to_north + cluster("east") + cluster("west"), "no Cluster fits"},
      {object("work.karmada.io/v1alpha1", "Work", "name: w, namespace: shop", "spec: {workload: {manifests: []}}"),
       "karmada-es-<cluster>"}};
  for (const auto& [input, cause] : cases) {
    EXPECT_THAT(rendered(input).warnings, testing::Contains(HasSubstr(cause)));
    EXPECT_THAT(refusal(input, {.strict = true}), testing::AllOf(HasSubstr("in.yaml:2"), HasSubstr(cause)));
  }
  // It goes, or may go, to another cluster.
  EXPECT_EQ(refusal(config_map("a") + to_north + cluster("east") + cluster("north"), {.strict = true}), "accepted");
  EXPECT_EQ(refusal(config_map("a") + to_north, {.strict = true}), "accepted");
}

TEST(HelmHooks, OnlyThoseForInstallingOrUpgradingStay) {
  for (const char* occasions :
       {"test", "test-success", "pre-delete", "post-delete", "pre-rollback", "Post-Rollback, test", "pre-instal"}) {
    const Rendering rendering = rendered(config_map("a") + hook("h", occasions), "east", kAllStrictly);
    EXPECT_THAT(names_in(rendering), ElementsAre("a")) << occasions;
    EXPECT_THAT(rendering.warnings, ElementsAre(HasSubstr("in.yaml:4: Job shop/h: is left out")));
  }
  for (const char* occasions :
       {"pre-install", "post-install", "pre-upgrade", " POST-UPGRADE ,pre-delete", "crd-install"})
    EXPECT_THAT(names_in(rendered(hook("h", occasions), "east", kAll)), ElementsAre("h")) << occasions;
}

TEST(HelmHooks, OneThatIsLeftOutNeedsNoNameOfItsOwn) {
  const std::string nameless = object("v1", "Pod", "generateName: t-, annotations: {helm.sh/hook: test}");
  EXPECT_THAT(names_in(rendered(hook("h", "pre-delete") + hook("h", "pre-install") + nameless, "east", kAll)),
              ElementsAre("h"));
  const Rendering both = rendered(
      config_map("a", "annotations: {helm.sh/hook: pre-install}", "by: hook") + config_map("a", "", "by: chart"),
      "east", kAll);
  EXPECT_EQ(base::text(manifest_in(both.works.at(0)), {"data", "by"}), "chart");
}

TEST(HelmHooks, AJobMayBeRecreated) {
  const Json job = manifest_in(rendered(hook("h", "pre-upgrade"), "east", kAll).works.at(0));
  EXPECT_EQ(kube::annotation(job, work::kRecreate), "true");
}

TEST(HelmHooks, AJobThatSaysNotToRecreateIsLeftAsItIs) {
  const std::string input =
      object("batch/v1", "Job", "name: h, annotations: {helm.sh/hook: pre-install, worksync.io/recreate: 'false'}",
             "spec: {template: {}}");
  const Json job = manifest_in(rendered(input, "east", kAll).works.at(0));
  EXPECT_EQ(kube::annotation(job, work::kRecreate), "false");
  EXPECT_THAT(base::fields(job, {"spec", "template"}), IsEmpty());
}

}  // namespace
}  // namespace policy::writing
