#include "release/envelope.hpp"
#include "release/list.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace e2e {
namespace {

using testing::ElementsAre;

class Publish : public Site {
 protected:
  void SetUp() override { hub().create(registration_); }
  void TearDown() override {
    hub().erase(registration_);
    Site::TearDown();
  }

  // The hub is shared, so the policy names this test's cluster and the set is this test's own.
  Finished publish(const std::vector<Json>& templates, const Command& flags = {}, std::string_view more = "") {
    std::string yaml = fmt::format(
        "apiVersion: policy.karmada.io/v1alpha1\nkind: PropagationPolicy\nmetadata: {{name: all, namespace: {}}}\n"
        "spec:\n  resourceSelectors: [{{apiVersion: v1, kind: ConfigMap}}]\n"
        "  placement: {{clusterAffinity: {{clusterNames: [{}]}}}}\n{}",
        ns, cluster, more);
    for (const auto& each : templates) yaml += "---\n" + base::to_json(each) + "\n";
    Command command{
        worksync_binary(),       "publish", scratch.write("in.yaml", yaml), "--set", cluster, "--karmada-kubeconfig",
        hub().admin_kubeconfig()};
    command.insert(command.end(), flags.begin(), flags.end());
    return run_to_end(command);
  }

  [[nodiscard]] std::string written_work(const std::vector<Json>& manifests, std::string_view metadata = "") const {
    return fmt::format(
        "---\n{{apiVersion: work.karmada.io/v1alpha1, kind: Work, metadata: {{name: written, namespace: {}{}}}, spec: "
        "{{workload: {{manifests: {}}}}}}}\n",
        work_namespace, metadata, base::to_json(base::Array(manifests.begin(), manifests.end())));
  }
  [[nodiscard]] Json work_of(std::string_view name) const {
    return kube::new_object(work::kApiVersion, "Work", work_namespace, work::name_for(config_map(name)));
  }
  [[nodiscard]] Json binding_of(const std::string& name) const {
    return kube::new_object("work.karmada.io/v1alpha2", "ResourceBinding", ns, name + "-configmap");
  }

  [[nodiscard]] Json list_on_hub() const { return hub().get(release::list_work(cluster, cluster, {})); }
  [[nodiscard]] std::string list_entry(std::string_view key) const {
    return std::string(base::text(release::list_data(base::at(list_on_hub(), {"spec", "workload"})), {key}));
  }
  // The Works that the list names, and that the hub has with their digests. Any other is "wrong".
  [[nodiscard]] std::vector<std::string> listed() const {
    std::vector<std::string> names;
    const auto list =
        release::list_from(keys_.empty() ? list_entry(release::kListKey)
                                         : release::open_envelope(list_entry(release::kEnvelopeKey), keys_).payload);
    for (const auto& each : list.members) {
      const Json work = hub().get(kube::new_object(work::kApiVersion, "Work", work_namespace, each.work));
      const bool is_there =
          !kube::is_terminating(work) && release::Digest::of(release::revision_of(work)) == each.digest;
      names.push_back(is_there ? each.work.substr(0, each.work.find('-')) : "wrong");
    }
    return names;
  }
  [[nodiscard]] std::string own_cluster(std::string_view more = "") const {
    return fmt::format("---\n{{apiVersion: cluster.karmada.io/v1alpha1, kind: Cluster, metadata: {{name: {}}}, {}}}\n",
                       cluster, more);
  }
  // The private key's file.
  std::string make_key() {
    const auto file =
        scratch.write("release.key", output_of({"openssl", "ecparam", "-name", "prime256v1", "-genkey", "-noout"}));
    keys_.push_back(release::Key::public_from(output_of({"openssl", "pkey", "-in", file, "-pubout"})));
    return file;
  }

 private:
  // Once there is one, the list must be signed by it.
  std::vector<release::Key> keys_;
  Json registration_ = kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster);
};

TEST_F(Publish, ADryRunWritesNothingAndNeitherDoesARepeat) {
  EXPECT_THAT(publish({config_map("a")}, {"--dry-run"}).output, testing::HasSubstr("a-configmap would be created"));
  EXPECT_FALSE(hub().has(namespace_object(ns)));
  EXPECT_FALSE(hub().has(work_of("a")));

  EXPECT_THAT(publish({config_map("a")}).output, testing::HasSubstr("3 created"));
  const Json first = hub().patch(work_of("a"), setting({"metadata", "labels", "by-hand"}, "1"));
  const Json binding = hub().get(binding_of("a"));
  EXPECT_EQ(publish({config_map("a")}).output, "0 created, 0 updated, 2 unchanged, 0 pruned\n");
  EXPECT_EQ(hub().get(first), first);
  EXPECT_EQ(hub().get(binding), binding);

  EXPECT_THAT(publish({config_map("a", "edited")}).output, testing::HasSubstr("1 updated, 1 unchanged"));
  const Json second = hub().get(first);
  EXPECT_EQ(base::at(second, {"metadata", "labels"}), base::at(first, {"metadata", "labels"}));
  EXPECT_EQ(base::text(base::items(second, {"spec", "workload", "manifests"}).at(0), {"data", "value"}), "edited");
}

TEST_F(Publish, RemovesItsOwnOnlyWhenAskedToPrune) {
  const Json by_hand = put_work("by-hand", {config_map("c")});
  ASSERT_EQ(publish({config_map("a"), config_map("b")}).status, 0);
  EXPECT_THAT(publish({config_map("a")}).output, testing::HasSubstr("--prune removes it"));
  EXPECT_THAT(publish({config_map("a")}, {"--prune", "--dry-run"}).output, testing::HasSubstr("would be pruned"));
  EXPECT_FALSE(kube::is_terminating(hub().get(work_of("b"))));
  EXPECT_TRUE(hub().has(binding_of("b")));

  EXPECT_EQ(publish({config_map("a")}, {"--prune"}).status, 0);
  EXPECT_TRUE(kube::is_terminating(hub().get(work_of("b"))));
  EXPECT_FALSE(hub().has(binding_of("b")));
  EXPECT_FALSE(kube::is_terminating(hub().get(work_of("a"))));
  EXPECT_EQ(hub().get(by_hand), by_hand);
}

TEST_F(Publish, WritesNothingIfAStrangerIsInTheWayOrAnOverrideFails) {
  const Json stranger = put_work(kube::name_of(work_of("b")), {config_map("b")});
  const auto blocked = publish({config_map("a"), config_map("b")});
  EXPECT_EQ(blocked.status, 1);
  EXPECT_THAT(blocked.log, testing::HasSubstr("was not made by worksync publish"));
  EXPECT_EQ(hub().get(stranger), stranger);

  const auto failed = publish({config_map("a")}, {},
                              "---\n{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: "
                              "{name: bad}, spec: {overriders: {plaintext: [{operator: remove, path: /none}]}}}\n");
  EXPECT_EQ(failed.status, 1);
  EXPECT_THAT(failed.log, testing::HasSubstr("in.yaml:8: ClusterOverridePolicy bad"));
  EXPECT_FALSE(hub().has(work_of("a")));
  EXPECT_FALSE(hub().has(namespace_object(ns)));
}

TEST_F(Publish, WritesNothingIfDependenciesFormACycleOrStrictMissesATemplate) {
  const auto cycle = publish({annotated(config_map("egg"), work::kDependsOn, "ConfigMap/hen"),
                              annotated(config_map("hen"), work::kDependsOn, "ConfigMap/egg"), config_map("a")});
  EXPECT_EQ(cycle.status, 1);
  EXPECT_THAT(cycle.log, testing::ContainsRegex("cycle: ConfigMap .*/egg .*in.yaml:8.*/hen .*in.yaml:10"));
  const auto strict = publish({config_map("a"), deployment("unselected")}, {"--strict"});
  EXPECT_EQ(strict.status, 1);
  EXPECT_THAT(strict.log, testing::HasSubstr("unselected: goes to no cluster"));
  EXPECT_FALSE(hub().has(work_of("a")));
  EXPECT_FALSE(hub().has(binding_of("a")));
}

TEST_F(Publish, UndoesAnEditOfAWorkOnTheHub) {
  ASSERT_EQ(publish({config_map("a")}).status, 0);
  hub().patch(work_of("a"), setting({"spec", "suspendDispatching"}, true));
  EXPECT_THAT(publish({config_map("a")}).output, testing::HasSubstr("1 updated, 1 unchanged"));
  EXPECT_FALSE(base::flag(hub().get(work_of("a")), {"spec", "suspendDispatching"}));
}

TEST_F(Publish, AWorkThatIsTooLargeStopsItBeforeItsFirstWrite) {
  for (const char* flag : {"--dry-run", "--prune"}) {
    const auto result = publish({config_map("huge", std::string(1600 << 10, 'x')), config_map("small")}, {flag});
    EXPECT_EQ(result.status, 1);
    EXPECT_THAT(result.log, testing::ContainsRegex("huge.* is too large"));
  }
  EXPECT_FALSE(hub().has(binding_of("small")));
}

TEST_F(Publish, ListsAndPrunesNothingAfterAWriteThatTheHubRefused) {
  ASSERT_EQ(publish({config_map("old")}).status, 0);
  const auto result = publish({config_map("small")}, {"--prune"}, written_work({}, ", labels: {bad: not a value}"));
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.log, testing::HasSubstr("was not created"));
  EXPECT_TRUE(hub().has(work_of("small")));
  EXPECT_TRUE(hub().has(binding_of("old")));
  EXPECT_THAT(listed(), ElementsAre("old"));

  // What the failed publish left was never released, so it does not count as staying.
  EXPECT_EQ(publish({config_map("new")}).status, 0);
  EXPECT_THAT(listed(), ElementsAre("new", "old"));
}

TEST_F(Publish, AMassPruneWritesNothingUnlessItIsAllowed) {
  std::vector<Json> maps;
  for (const char* name : {"a", "b", "c", "d", "e", "f", "g"}) maps.push_back(config_map(name));
  ASSERT_EQ(publish(maps).status, 0);
  const auto refused = publish({config_map("a"), config_map("new")}, {"--prune"});
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.log, testing::ContainsRegex("6 of 7 objects.*--allow-mass-prune"));
  EXPECT_FALSE(hub().has(binding_of("new")) || kube::is_terminating(hub().get(work_of("g"))));
  EXPECT_EQ(publish({config_map("a")}).status, 0);

  // Objects that move into a written Work are not lost, and those that it drops are, with or without --prune.
  EXPECT_EQ(publish({}, {"--prune"}, written_work(maps)).status, 0);
  EXPECT_THAT(publish({}, {}, written_work({maps[0]})).log, testing::HasSubstr("6 of 7 objects"));
  EXPECT_THAT(publish({}, {"--prune"}).log, testing::HasSubstr("7 of 7 objects"));
  EXPECT_THAT(publish({}, {"--prune", "--allow-mass-prune"}).output, testing::HasSubstr("1 pruned"));
}

TEST_F(Publish, KeepsATemplateWhosePolicyIsLost) {
  const std::string policy = fmt::format(
      "---\n{{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterPropagationPolicy, metadata: {{name: web}}, spec: "
      "{{resourceSelectors: [{{apiVersion: apps/v1, kind: Deployment}}], placement: {{clusterAffinity: {{clusterNames: "
      "[{}]}}}}}}}}\n",
      cluster);
  ASSERT_EQ(publish({deployment("web")}, {}, policy).status, 0);
  const auto lost = publish({deployment("web")}, {"--prune"});
  EXPECT_EQ(lost.output, "0 created, 0 updated, 0 unchanged, 0 pruned\n");
  EXPECT_THAT(lost.log, testing::HasSubstr("web: is neither pruned nor updated"));
  EXPECT_THAT(listed(), ElementsAre("web"));
  EXPECT_THAT(publish({}, {"--prune"}).output, testing::HasSubstr("2 pruned"));
  EXPECT_THAT(listed(), ElementsAre());
}

TEST_F(Publish, ANoScheduleTaintLetsUpdatesThroughAndNothingNew) {
  ASSERT_EQ(publish({config_map("a")}).status, 0);
  hub().patch(kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster),
              base::parse_json(R"({"spec": {"taints": [{"key": "stocktaking", "effect": "NoSchedule"}]}})"));
  EXPECT_THAT(publish({config_map("a", "edited"), config_map("new")}, {"--prune"}).output,
              testing::HasSubstr("1 updated, 1 unchanged, 0 pruned"));
  EXPECT_FALSE(hub().has(work_of("new")));
}

TEST_F(Publish, PrunesANamespaceAfterEverythingElse) {
  ASSERT_EQ(publish({config_map("a"), config_map("z")}, {}, written_work({namespace_object(ns)})).status, 0);
  const std::string said = publish({}, {"--prune"}).output;
  EXPECT_THAT(said, testing::HasSubstr("/written pruned"));
  for (const char* name : {"a", "z"}) EXPECT_LT(said.find(kube::name_of(work_of(name))), said.find("/written pruned"));
}

TEST_F(Publish, TheListNamesWhatTheHubStoresWhateverItsNumbers) {
  const Json odd = merged(
      config_map("odd"),
      base::parse_json(
          R"({"n": [0.1, 0.30000000000000004, 3.0, 1e-7, 1e19, 1e20, 1e21, -9.1e18, 12345678901234567890], "none": null})"));
  ASSERT_EQ(publish({odd}, {"--prune", "--sign-key", make_key()}, own_cluster()).status, 0);
  EXPECT_THAT(listed(), ElementsAre("odd"));
}

TEST_F(Publish, AWorkIsNotPrunedUnlessThePublishThatWantsItHasLost) {
  ASSERT_EQ(publish({config_map("a"), config_map("b")}).status, 0);
  ASSERT_EQ(publish({config_map("a")}, {"--prune"}).status, 0);
  // This one comes to want b again, and gets no further than its members.
  ASSERT_EQ(publish({config_map("a"), config_map("b")}, {}, written_work({}, ", labels: {bad: not a value}")).status,
            1);
  const Json before = list_on_hub();
  EXPECT_THAT(publish({config_map("a")}, {"--prune"}).output, testing::HasSubstr("2 pruned"));
  EXPECT_NE(kube::version_of(list_on_hub()), kube::version_of(before));
  EXPECT_THAT(listed(), ElementsAre("a"));
}

TEST_F(Publish, OfTwoAtOnceOneFailsOrTheListIsWholeAndNeverNamesAPrunedWork) {
  for (int round = 0; round < 12; ++round) {
    std::list<Process> both;
    for (const std::string side : {"x", "y"}) {
      const base::Array items{config_map("both", side + std::to_string(round / 2)), config_map(side)};
      const auto input = scratch.write(side + ".json", base::to_json(base::Object{{"kind", "List"}, {"items", items}}));
      both.emplace_back(Command{worksync_binary(), "publish", input, "--set", cluster, "--propagate-all", "--prune",
                                "--karmada-kubeconfig", hub().admin_kubeconfig()});
    }
    const int failures = both.front().wait() + both.back().wait();
    if (list_on_hub().is_null()) continue;
    if (failures == 0) EXPECT_THAT(listed(), ElementsAre("both", testing::Ne("wrong")));
    const auto list = release::list_from(list_entry(release::kListKey));
    for (const auto& each : list.members)
      EXPECT_FALSE(
          kube::is_terminating(hub().get(kube::new_object(work::kApiVersion, "Work", work_namespace, each.work))));
  }
}

TEST_F(Publish, SignsOnceAndFromTheInputAlone) {
  const Command signing{"--prune", "--sign-key", make_key()};
  EXPECT_EQ(publish({config_map("a")}, {"--sign-key", signing[2]}, own_cluster()).status, 2);
  EXPECT_THAT(publish({config_map("a")}, signing).log, testing::HasSubstr("the input has no Cluster"));
  ASSERT_EQ(publish({config_map("a"), config_map("planted")}).status, 0);
  const Json id = base::at(hub().get(work_of("a")), {"metadata", "labels", work::kPermanentId});
  hub().patch(work_of("a"), setting({"metadata", "labels", work::kPermanentId}, "chosen-on-the-hub"));

  ASSERT_EQ(publish({config_map("a")}, signing, own_cluster()).status, 0);
  EXPECT_THAT(listed(), ElementsAre("a"));
  EXPECT_EQ(base::at(hub().get(work_of("a")), {"metadata", "labels", work::kPermanentId}), id);
  const Json first = list_on_hub();
  ASSERT_EQ(publish({config_map("a")}, signing, own_cluster()).status, 0);
  EXPECT_EQ(list_on_hub(), first);

  const auto tainted =
      publish({config_map("a")}, signing, own_cluster("spec: {taints: [{key: k, effect: NoSchedule}]}"));
  EXPECT_THAT(tainted.log, testing::ContainsRegex("NoSchedule taint.*A signed list names only"));
  EXPECT_EQ(list_on_hub(), first);
}

TEST_F(Publish, ACommandSignsAndOneThatFailsWritesNothing) {
  const std::string command = fmt::format("openssl dgst -sha256 -sign {} | base64", make_key());
  for (const char* broken : {"false", "false | base64", "echo AAAA"}) {
    EXPECT_EQ(publish({config_map("a")}, {"--prune", "--sign-command", broken}, own_cluster()).status, 1);
    EXPECT_FALSE(hub().has(work_of("a")) || hub().has(binding_of("a"))) << broken;
  }
  ASSERT_EQ(publish({config_map("a")}, {"--prune", "--sign-command", command}, own_cluster()).status, 0);
  EXPECT_THAT(listed(), ElementsAre("a"));
}

}  // namespace
}  // namespace e2e
