#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Folder : public Site {
 protected:
  Folder() {
    base::erase(settings, {"hub"});
    base::ensure(settings, {"directory"}) = "manifests";
    scratch.write("manifests/policy.yaml", fmt::format(R"(
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata: {{name: all, namespace: {}}}
spec:
  resourceSelectors: [{{apiVersion: v1, kind: ConfigMap}}]
  placement: {{}}
)",
                                                       ns));
  }

  void put(const std::string& name, std::string_view value = "wanted") {
    scratch.write("manifests/" + name + ".json", base::to_json(config_map(name, value)));
  }
  void drop(const std::string& name) { remove(scratch.path() / "manifests" / (name + ".json")); }
  void await_value(const std::string& name, std::string_view value) {
    eventually(fmt::format("{} is \"{}\"", name, value), [&] { return live_value(name) == value; });
  }
};

TEST_F(Folder, ABundleNeedsNoPolicyAndStrictKeepsASlipFromPruning) {
  remove(scratch.path() / "manifests/policy.yaml");
  base::ensure(settings, {"render"}) =
      base::parse_json(R"({"propagateAll": true, "strict": true, "skippedPropagatingNamespaces": ["vendor-.*"]})");
  const Json of_the_system = kube::new_object("v1", "ConfigMap", "kube-system", ns);
  scratch.write("manifests/system.json", base::to_json(of_the_system));
  scratch.write("manifests/hook.json", base::to_json(annotated(config_map("uninstall"), "helm.sh/hook", "pre-delete")));
  put("plain");
  Agent& agent = start_agent();
  await_value("plain", "wanted");
  eventually("kube-system is not skipped", [&] { return member().has(of_the_system); });
  EXPECT_EQ(live_value("uninstall"), "");

  scratch.write("manifests/plain.json", base::to_json(kube::new_object("v1", "ConfigMap", "vendor-x", "plain")));
  eventually("the cause is logged", [&] { return agent.logged("--strict"); });
  stays("nothing is pruned", [&] { return live_value("plain") == "wanted"; });
  EXPECT_THAT(run_command({"check"}).output, HasSubstr("goes to no cluster"));
}

TEST_F(Folder, ASiteGetsItsValuesAndKeepsThemWhenItsTableIsLost) {
  const auto set_store = [&](std::string_view store) {
    scratch.write("manifests/values.yaml",
                  fmt::format("apiVersion: worksync.io/v1alpha1\nkind: SiteValues\nmetadata: {{name: shops}}\n"
                              "sites:\n  other: {{store: x}}\n  {}: {{store: '{}'}}\n",
                              cluster, store));
  };
  put("settings", "${site:store}");
  set_store("004");
  Agent& agent = start_agent();
  await_value("settings", "004");
  set_store("1.10");
  await_value("settings", "1.10");
  remove(scratch.path() / "manifests/values.yaml");
  eventually("the cause is logged", [&] { return agent.logged("needs a SiteValues table"); });
  stays("the last value stays", [&] { return live_value("settings") == "1.10"; });
}

TEST_F(Folder, EditsAreAppliedAndOnlyAGoodReadDeletes) {
  put("kept");
  put("dropped");
  Agent& agent = start_agent();
  await_value("dropped", "wanted");
  put("kept", "revised");
  await_value("kept", "revised");

  scratch.write("manifests/broken.yaml", "a: [");
  drop("dropped");
  eventually("the cause is logged", [&] { return agent.logged("broken.yaml"); });
  member().remove(config_map("dropped"));
  await_value("dropped", "wanted");

  remove(scratch.path() / "manifests/broken.yaml");
  await_value("dropped", "");
  EXPECT_EQ(live_value("kept"), "revised");
}

TEST_F(Folder, NeitherALostPolicyNorAnEmptiedFilePrunes) {
  put("kept");
  put("dropped");
  Agent& first = start_agent();
  await_value("kept", "wanted");
  await_value("dropped", "wanted");
  scratch.write("manifests/kept.json", "");
  eventually("the cause is logged", [&] { return first.logged("no object in"); });
  first.stop();

  put("kept", "revised");
  drop("dropped");
  remove(scratch.path() / "manifests/policy.yaml");
  start_agent();
  await_value("dropped", "");
  stays("it is as it was", [&] { return live_value("kept") == "wanted"; });
  member().remove(config_map("kept"));
  await_value("kept", "wanted");

  drop("kept");
  scratch.write("manifests/nothing.yaml", "{kind: List, items: []}");
  await_value("kept", "");
}

TEST_F(Folder, ItsNamespaceIsTheHomeOfWhatNamesNone) {
  base::ensure(settings, {"render", "namespace"}) = ns;
  Json homeless = config_map("homeless", "wanted");
  base::erase(homeless, {"metadata", "namespace"});
  scratch.write("manifests/homeless.json", base::to_json(homeless));
  start_agent();
  await_value("homeless", "wanted");
}

TEST_F(Folder, AfterARestartWithoutTheFolderTheStoreStillRepairs) {
  put("kept");
  Agent& agent = start_agent();
  await_value("kept", "wanted");
  agent.stop();
  remove_all(scratch.path() / "manifests");
  member().patch(config_map("kept"), setting({"data", "value"}, "edited"));
  start_agent();
  await_value("kept", "wanted");
}

TEST_F(Folder, AHeldDeletionIsConfirmedOnTheObject) {
  base::ensure(settings, {"deletionGuard", "limit"}) = 1;
  put("first");
  put("second");
  Agent& agent = start_agent();
  await_value("first", "wanted");
  await_value("second", "wanted");
  drop("first");
  await_value("first", "");
  drop("second");
  eventually("it is held", [&] { return agent.metric("worksync_deletions_held") == 1; });
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("Held"));

  member().patch(config_map("second"), setting({"metadata", "annotations", work::kConfirmDeletion}, "true"));
  await_value("second", "");
}

TEST_F(Folder, DiffShowsWhatTheNextFolderWouldDeleteAndDeletesNothing) {
  put("dropped");
  Agent& agent = start_agent();
  await_value("dropped", "wanted");
  agent.stop();
  drop("dropped");
  const Finished diff = run_command({"diff"});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.output, HasSubstr(fmt::format("# delete ConfigMap {}/dropped", ns)));
  EXPECT_EQ(live_value("dropped"), "wanted");
}

TEST_F(Folder, SiteOverridesSeeTheLabelsOfTheFoldersCluster) {
  put("settings");
  scratch.write("manifests/cluster.json",
                base::to_json(merged(kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster),
                                     setting({"metadata", "labels", "env"}, "edge"))));
  base::ensure(settings, {"overrides"}) = "overrides";
  scratch.write("overrides/site.yaml", R"(
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {name: edge}
spec:
  overrideRules:
  - targetCluster: {labelSelector: {matchLabels: {env: edge}}}
    overriders: {plaintext: [{operator: replace, path: /data/value, value: local}]}
)");
  start_agent();
  await_value("settings", "local");
}

class SiteOverrides : public Site {
 protected:
  void override_with(std::string_view path, std::string_view value) {
    base::ensure(settings, {"overrides"}) = "overrides";
    scratch.write("overrides/site.yaml", fmt::format(R"(
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {{name: local-rule}}
spec:
  overrideRules:
  - overriders:
      plaintext: [{{operator: replace, path: {}, value: {}}}]
)",
                                                     path, value));
  }
};

TEST_F(SiteOverrides, ApplyOnTopOfTheHubsWorksButCannotRenameAnObject) {
  override_with("/data/value", "local");
  start_agent();
  const Json work = deliver("settings", {config_map("settings")});
  EXPECT_EQ(live_value("settings"), "local");

  override_with("/metadata/name", "other");
  EXPECT_THAT(await_refusal(work), HasSubstr("local-rule"));
  EXPECT_EQ(live_value("settings"), "local");
  EXPECT_FALSE(member().has(config_map("other")));
}

}  // namespace
}  // namespace e2e
