#include <sys/stat.h>

#include "tests/policy/writing.hpp"
#include "tests/support/scratch.hpp"

namespace policy::writing {
namespace {

namespace fs = std::filesystem;

std::string written_work(std::string_view metadata) {
  return object("work.karmada.io/v1alpha1", "Work", metadata, "spec: {workload: {manifests: [{kind: Any}]}}");
}

TEST(Input, RefusesWhatIsInvalidOrNeedsCapacityByName) {
  const std::pair<std::string, const char*> cases[] = {
      {spread("placement: {replicaScheduling: {replicaDivisionPreference: Aggregated}}"), "Aggregated needs"},
      {spread("placement: {replicaScheduling: {weightPreference: {dynamicWeight: AvailableReplicas}}}"),
       "dynamicWeight needs"},
      {spread("placement: {spreadConstraints: [{maxGroups: 1}]}"), "spreadConstraints needs"},
      {spread("placment: {}"), "in.yaml:2: PropagationPolicy shop/all: spec.placment: unknown field"},
      {spread("conflictResolution: overwrite"), "must be one of Abort, Overwrite"},
      {spread("priority: '1'"), "spec.priority: must be a whole number"},
      {spread("preemption: Always"), "resourceSelectors[0].name: is required"},
      {spread("placement: {clusterAffinity: {clusterNames: [no]}}"), "put it in quotes"},
      {spread("placement: {clusterAffinity: {}, clusterAffinities: [{affinityName: a}]}"), "together with"},
      {spread("placement: {clusterAffinities: [{affinityName: a}, {affinityName: a}]}"), "used twice"},
      {spread("placement: {clusterTolerations: [{operator: Gt}]}"), "Equal, Exists"},
      {spread("suspension: {dispatching: true, dispatchingOnClusters: {clusterNames: [a]}}"), "together with"},
      {spread("", "PropogationPolicy"), "no such kind of policy"},
      {policy_of("PropagationPolicy", "p", "resourceSelectors: []"), "at least one selector"},
      {policy_of("OverridePolicy", "p", "resourceSelectors: [{apiVersion: v1, kind: Pod, namespace: b}]"),
       "own namespace"},
      {policy_of("OverridePolicy", "p", "targetCluster: {}, overrideRules: [{overriders: {}}]"), "move it into a rule"},
      {object("policy.karmada.io/v1", "OverridePolicy", "name: p"), "must be policy.karmada.io/v1alpha1"},
      {overriding("labelsOverrider: [{operator: add, value: {a: b c}}]"), "value.a: must be at most 63"},
      {overriding("fieldOverrider: [{fieldPath: /a}]"), "either json or yaml"},
      {overriding("fieldOverrider: [{fieldPath: /a, json: [{subPath: b, operator: remove}]}]"), "must start with /"},
      {config_map("a", "labels: {version: 1}"), "version in metadata.labels must be a string"},
      {config_map("a") + config_map("a", "", "k: v"),
       "in.yaml:4: ConfigMap shop/a: is also defined, differently, at in.yaml:2"},
      {deployment(-1) + spread(), "spec.replicas: must be a whole number"},
      {object("work.karmada.io/v1alpha1", "Work", "name: w", "spec: {workload: {}}"), "manifests: is required"},
      {"kind: ConfigMap\n", "apiVersion: is required"},
      {"just words\n", "in.yaml:1: expected an object"},
      {"# truncated\n", "no object in in.yaml"},
  };
  for (const auto& [yaml, message] : cases) EXPECT_THAT(refusal(yaml), HasSubstr(message)) << yaml;
}

TEST(Input, AnEmptyListMeansNothingOnPurpose) { EXPECT_THAT(rendered("{kind: List, items: []}").works, ElementsAre()); }

TEST(Input, TakesAnExportedListAsThePlainObjects) {
  const std::string exported = R"(kind: List
items:
- apiVersion: v1
  kind: ConfigMap
  data: {}
  metadata:
    name: a
    namespace: shop
    uid: 1234-5678
    resourceVersion: "9"
    labels: {clusterpropagationpolicy.karmada.io/permanent-id: old}
    annotations: {resourcetemplate.karmada.io/uid: old}
)";
  EXPECT_EQ(rendered(exported + spread()).works, rendered(config_map("a") + config_map("a") + spread()).works);
  EXPECT_THAT(refusal(exported + "- {apiVersion: v1, kind: Secret}\n"), HasSubstr("in.yaml:13: Secret: metadata.name"));
}

TEST(Input, LearnsACustomKindsScopeFromItsDefinition) {
  const auto input =
      object("x.example/v1", "Site", "name: s") +
      policy_of("ClusterPropagationPolicy", "p", "resourceSelectors: [{apiVersion: x.example/v1, kind: Site}]");
  EXPECT_EQ(kube::namespace_of(manifest_from(input)), "default");
  EXPECT_THAT(rendered(input).warnings, ElementsAre(HasSubstr("add its CustomResourceDefinition")));
  const auto definition = object("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: sites.x.example",
                                 "spec: {group: x.example, scope: Cluster, names: {kind: Site}}");
  EXPECT_EQ(kube::namespace_of(manifest_from(input + definition)), "");
}

TEST(Input, TakesOnlyThisClustersWorksAndKeepsTheirIds) {
  const auto works =
      rendered(written_work("name: bare, uid: u") + written_work("name: other, namespace: karmada-es-west") +
               written_work("name: own, namespace: karmada-es-east, labels: {work.karmada.io/permanent-id: mine}"))
          .works;
  ASSERT_EQ(works.size(), 2U);
  EXPECT_EQ(kube::namespace_of(works[0]), "karmada-es-east");
  EXPECT_EQ(kube::uid_of(works[0]), "");
  EXPECT_EQ(kube::label(works[1], "work.karmada.io/permanent-id"), "mine");
  EXPECT_THAT(refusal(written_work("name: a") + written_work("name: a, namespace: karmada-es-east")),
              HasSubstr("same name"));
  EXPECT_THAT(refusal(written_work("name: a, labels: {work.karmada.io/permanent-id: x}") +
                      written_work("name: b, labels: {work.karmada.io/permanent-id: x}")),
              HasSubstr("same id"));
}

TEST(Input, TakesRenderedWorksBackUnchanged) {
  const auto works = rendered(config_map("a") + spread()).works;
  EXPECT_EQ(rendered(base::to_yaml(works.at(0))).works, works);
}

TEST(Folder, ReadsAMountedConfigMapOnceAndSeesItsSwap) {
  support::Scratch scratch;
  scratch.write("..1/a.yaml", "one");
  scratch.write("..1/deep/b.JSON", "{}");
  scratch.write("..2/a.yaml", "two");
  scratch.write("..2/deep/b.JSON", "{}");
  fs::create_symlink("..1", scratch.path() / "..data");
  for (const auto* name : {"a.yaml", "deep"}) fs::create_symlink(fs::path("..data") / name, scratch.path() / name);
  fs::create_symlink(".", scratch.path() / "loop");
  const auto before = read_folder(scratch.path());
  const auto stamp = folder_stamp(scratch.path());
  EXPECT_THAT(before.files, ElementsAre(testing::Field(&File::text, "one"), testing::Field(&File::text, "{}")));

  for (const auto* ignored : {".a.yaml.swp", "a.yaml~", "README.md"}) scratch.write(ignored, "[");
  EXPECT_EQ(read_folder(scratch.path()).digest, before.digest);
  EXPECT_EQ(folder_stamp(scratch.path()), stamp);

  fs::remove(scratch.path() / "..data");
  fs::create_symlink("..2", scratch.path() / "..data");
  EXPECT_NE(read_folder(scratch.path()).digest, before.digest);
  EXPECT_NE(folder_stamp(scratch.path()), stamp);
}

TEST(Folder, NeverPassesAFaultOffAsAbsence) {
  support::Scratch scratch;
  const auto problem = [&] { return refusal_of([&] { read_folder(scratch.path() / "in"); }); };
  EXPECT_THAT(problem(), HasSubstr("No such file"));
  const auto missing = folder_stamp(scratch.path() / "in");
  scratch.write("in/notes.txt", "");
  EXPECT_THAT(problem(), HasSubstr("holds no .yaml"));
  EXPECT_NE(folder_stamp(scratch.path() / "in"), missing);
  scratch.write("in/a.yaml", "");
  fs::create_symlink("unmounted", scratch.path() / "in/apps");
  EXPECT_THAT(problem(), HasSubstr("in/apps"));
  fs::remove(scratch.path() / "in/apps");
  ASSERT_EQ(mkfifo((scratch.path() / "in/pipe.yaml").c_str(), 0600), 0);
  EXPECT_THAT(problem(), HasSubstr("not a regular file"));
}

}  // namespace
}  // namespace policy::writing
