#include "policy/site_overrides.hpp"
#include "tests/policy/writing.hpp"

// A template lands as it was written and only where it was meant to, or the input is refused.
namespace policy::writing {
namespace {

using testing::AllOf;

const RenderOptions kEverything{.propagate_all = true};

Json first_manifest(const std::string& yaml, const RenderOptions& options = kEverything) {
  return manifest_in(rendered(yaml, "east", options).works.at(0));
}

TEST(AsWritten, AFileWithoutAnObjectIsRefusedBesideOthers) {
  for (const char* text :
       {"", "\n", "\xEF\xBB\xBF", "# nothing\r\n", "---\n---\n", "Pulled: a/b:1\nDigest: sha256:ab\n"}) {
    EXPECT_THAT(refusal_of([&] { Input::from({{"a.yaml", config_map("a")}, {"b.yaml", text}}); }),
                HasSubstr("no object in b.yaml"))
        << text;
  }
}

TEST(AsWritten, HelmsOutputIsReadAsHelmReadsIt) {
  const std::string pulled = "Pulled: registry.example.com/charts/shop:1.0.0\nDigest: sha256:abab\n";
  const std::string chart =
      "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: a\n  labels: {part: earlier, part: later}\n";
  const Json plain = first_manifest(chart);
  EXPECT_EQ(kube::label(plain, "part"), "later");
  EXPECT_EQ(first_manifest(pulled + "---\n" + chart + pulled), plain);
  EXPECT_THAT(refusal(chart + chart), AllOf(HasSubstr("in.yaml:7"), HasSubstr("two objects")));
}

TEST(AsWritten, AMisspeltBuiltInTypeIsRefusedWithTheRightOne) {
  for (const char* kind :
       {"CONFIGMAP", "configMap", "ConfigMaps", "'ConfigMap,'", "'Config Map '", "ConfgiMap", "ConfigMap\xC2\xA0"})
    EXPECT_THAT(refusal(object("v1", kind, "name: a")), HasSubstr("write ConfigMap")) << kind;
  EXPECT_THAT(refusal(object("Apps/v1", "Deployment", "name: a")), HasSubstr("write apps/v1"));
  EXPECT_THAT(refusal(object("rbac.authorization.k8s.io/v1", "Rolebinding", "name: a")),
              HasSubstr("write RoleBinding"));
  EXPECT_THAT(refusal(object("work.karmada.io/v1alpha1", "Work", "name: w",
                             "spec: {workload: {manifests: [{apiVersion: v1, kind: secret}]}}")),
              HasSubstr("write Secret"));
  EXPECT_EQ(refusal(object("example.com/v1", "Configmap", "name: a") + object("apps/v1", "FutureSet", "name: a")),
            "accepted");
}

TEST(AsWritten, AnObjectWithoutANamespaceGoesHomeOrIsRefused) {
  const auto homeless = object("v1", "ConfigMap", "name: a");
  const auto in = [](std::string_view ns) { return object("v1", "Secret", fmt::format("name: s, namespace: {}", ns)); };
  for (const auto& rest :
       {in("shop"), in("shop") + in("kube-system"), object("v1", "Namespace", "name: shop"), spread()})
    EXPECT_THAT(refusal(homeless + rest), AllOf(HasSubstr("in.yaml:2"), HasSubstr("--namespace shop"))) << rest;
  for (const auto& rest : {std::string(), in("default"), in("one") + in("two")})
    EXPECT_EQ(kube::namespace_of(first_manifest(homeless + rest)), "default") << rest;

  const auto written = object("work.karmada.io/v1alpha1", "Work", "name: w",
                              "spec: {workload: {manifests: [{apiVersion: v1, kind: Pod, metadata: {name: p}}]}}");
  std::vector<std::string> homes;
  const std::string all = homeless + object("v1", "Namespace", "name: m") + in("other") + written;
  for (const auto& made : rendered(all, "east", {.propagate_all = true, .home = "shop"}).works)
    homes.emplace_back(kube::namespace_of(manifest_in(made)));
  EXPECT_THAT(homes, ElementsAre("shop", "", "other", "shop"));
}

TEST(AsWritten, AClusterIpLandsUnlessItWasExported) {
  const auto spec_of = [](std::string_view metadata, const std::string& more = "") {
    return base::at(first_manifest(object("v1", "Service", fmt::format("name: dns, namespace: shop, {}", metadata),
                                          "spec: {clusterIP: 10.0.0.53, clusterIPs: [10.0.0.53]}") +
                                   more),
                    {"spec"});
  };
  EXPECT_EQ(spec_of("creationTimestamp: null"), parsed("{clusterIP: 10.0.0.53, clusterIPs: [10.0.0.53]}"));
  EXPECT_EQ(spec_of("uid: u"), parsed("{}"));
  EXPECT_EQ(spec_of("uid: u", overriding("plaintext: [{operator: replace, path: /spec/clusterIP, value: 10.1.0.53}]")),
            parsed("{clusterIP: 10.1.0.53}"));
}

TEST(AsWritten, ASitesMirrorReachesEveryPod) {
  const auto mirror = SiteOverrides::from(
      folder_with(overriding("imageOverrider: [{component: Registry, operator: replace, value: m.example}]")),
      parsed(cluster("east")));
  const auto workloads = [](std::string_view registry) {
    const auto pod = fmt::format(
        "{{containers: [{{image: {0}/a}}], initContainers: [{{image: {0}/b}}], volumes: [{{image: {{reference: "
        "{0}/c}}}}]}}",
        registry);
    const auto* named = "name: a, namespace: shop";
    return base::parse_yaml(
        object("apps/v1", "Deployment", named, "spec: {template: {spec: " + pod + "}}") +
            object("batch/v1", "CronJob", named, "spec: {jobTemplate: {spec: {template: {spec: " + pod + "}}}}") +
            object("x.example/v1", "Rollout", named,
                   "spec: {pods: [" + pod + ", {containers: [{image: '*:latest'}]}]}"),
        "test");
  };
  const auto expected = workloads("m.example");
  for (auto& each : workloads("far.example")) {
    mirror.apply(each.value);
    EXPECT_EQ(base::at(each.value, {"spec"}), base::at(expected[each.index].value, {"spec"}));
  }
}

TEST(Leaks, ASelectionThatWasEmptiedIsRefused) {
  for (const std::string clusters : {"{clusterNames: []}", "{clusterNames: null}", "{labelSelector: {}}",
                                     "{labelSelector: {matchLabels: null, matchExpressions: []}}",
                                     "{fieldSelector: {matchExpressions: []}}", "null"}) {
    EXPECT_THAT(refusal(spread("placement: {clusterAffinity: " + clusters + "}")), HasSubstr("is empty")) << clusters;
    EXPECT_THAT(
        refusal(policy_of("OverridePolicy", "p", "overrideRules: [{overriders: {}, targetCluster: " + clusters + "}]")),
        HasSubstr("is empty"));
  }
  for (const std::string placement :
       {"null", "{clusterAffinities: []}", "{clusterAffinities: [{affinityName: a, clusterNames: []}]}",
        "{replicaScheduling: {weightPreference: {staticWeightList: []}}}"})
    EXPECT_THAT(refusal(spread("placement: " + placement)), HasSubstr("is empty")) << placement;
  for (const std::string narrowing : {"name: ''", "name: null", "labelSelector: {matchLabels: {}}"})
    EXPECT_THAT(refusal(policy_of("PropagationPolicy", "p",
                                  "resourceSelectors: [{apiVersion: v1, kind: Secret, " + narrowing + "}]")),
                HasSubstr("is empty"));
  EXPECT_THAT(refusal(spread("placement: {clusterAffinity: {labelSelector: {matchLabels: {a: b, ring: null}}}}")),
              HasSubstr("ring: has no value"));
  EXPECT_EQ(
      refusal(spread(
          "placement: {clusterAffinity: {exclude: [], labelSelector: {matchLabels: {a: ''}, matchExpressions: []}}}")),
      "accepted");
}

TEST(Leaks, WithPropagateAllEachSelectorMustSelectSomething) {
  for (const std::string selector : {"apiVersion: v1, kind: Secret, name: kye", "apiVersion: v2, kind: Secret",
                                     "apiVersion: v1, kind: Secret, labelSelector: {matchLabels: {a: b}}"}) {
    const auto input = config_map("a") + object("v1", "Secret", "name: key, namespace: shop") +
                       policy_of("PropagationPolicy", "p",
                                 "resourceSelectors: [{apiVersion: v1, kind: ConfigMap}, {" + selector + "}]");
    EXPECT_THAT(refusal(input, kEverything), HasSubstr("resourceSelectors[1]: selects no template"));
    EXPECT_EQ(refusal(input), "accepted");
  }
}

TEST(Leaks, WithPropagateAllASecretFollowsItsWorkloadAndGoesNoFurther) {
  const std::string pod = "imagePullSecrets: [{name: key}]";
  const auto input = object("v1", "Secret", "name: key, namespace: shop") + deployment(1, pod) +
                     policy_of("PropagationPolicy", "p",
                               "resourceSelectors: [{apiVersion: apps/v1, kind: Deployment}], propagateDeps: true, "
                               "placement: {clusterAffinity: {clusterNames: [east]}}");
  EXPECT_THAT(names_in(rendered(input, "east", kEverything)), ElementsAre("key", "web"));
  EXPECT_THAT(names_in(rendered(input, "west", kEverything)), ElementsAre());
  const auto another = object("v1", "Pod", "name: p, namespace: shop", "spec: {" + pod + "}");
  EXPECT_THAT(names_in(rendered(input + another, "west", kEverything)), ElementsAre("p", "key"));
}

}  // namespace
}  // namespace policy::writing
