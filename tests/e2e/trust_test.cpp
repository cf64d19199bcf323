// A site with trusted keys, and what somebody who holds its hub can do to it.
#include "tests/e2e/harness/sets.hpp"
#include "tests/support/key_pair.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using support::KeyPair;

class Trust : public Sets {
 protected:
  Trust() {
    trust({key});
    sign_with(key);
  }

  void trust(const std::vector<KeyPair>& keys) {
    base::Array& files = base::ensure(settings, {"trustedKeys"}).emplace_array();
    for (const KeyPair& each : keys)
      files.emplace_back(scratch.write(fmt::format("{}.pub", files.size()), each.public_pem).string());
  }
  void sign_with(const KeyPair& pair) { signer = release::Key::private_from(pair.private_pem); }

  release::List settle(std::string_view name, const std::vector<Json>& manifests) {
    release::List list = publish(name, manifests);
    EXPECT_EQ(await_state("Ready").running, name);
    return list;
  }
  void await_value(std::string_view name, std::string_view value) {
    eventually(fmt::format("{} is '{}'", name, value), [&] { return live_value(name) == value; });
  }
  // Nothing happens to the ConfigMap, and it comes back when it is deleted.
  void expect_kept(std::string_view name, std::string_view value) {
    const Json before = member().get(config_map(name));
    stays("it is left alone", [&] { return member().get(config_map(name)) == before; });
    member().remove(config_map(name));
    await_value(name, value);
  }
  static void await_untrusted(const Json& work) {
    eventually("the Work is untrusted", [&] { return condition_reason(hub().get(work), "Applied") == "Untrusted"; });
  }
  [[nodiscard]] Json own_cluster() const { return kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster); }

  const KeyPair key;
};

TEST_F(Trust, AddedEditedAndMixedWorksChangeNothing) {
  Agent& agent = start_agent();
  settle("v1", {config_map("a", "1"), config_map("b", "1")});
  const Json loose = put_work("loose", {config_map("loose"), config_map("a", "stolen")});
  const Json planted = hub().create(member_work(config_map("planted")));
  write_members("edited", {config_map("a", "edited")});
  for (const Json& work : {loose, planted, member_work(config_map("a"))}) await_untrusted(work);
  expect_kept("a", "1");
  EXPECT_EQ(live_value("loose") + live_value("planted"), "");
  EXPECT_THAT(run_command({"diff"}).output, testing::Not(testing::HasSubstr("edited")));

  agent.stop();
  write_list(write_members("v2", {config_map("a", "2"), config_map("b", "2")}));
  write_members("v1", {config_map("b", "1")});
  Agent& restarted = start_agent();
  await_state("Behind");
  expect_kept("a", "1");

  for (const auto& forger :
       {std::optional<release::Key>(), std::optional(release::Key::private_from(KeyPair().private_pem))}) {
    signer = forger;
    publish("forged", {config_map("a", "forged")});
    EXPECT_TRUE(await_state("Untrusted").needs_new_list);
    expect_kept("b", "1");
  }
  EXPECT_EQ(live_value("a"), "1");
  eventually("it is counted", [&] { return restarted.metric(R"(worksync_releases{state="Untrusted"})") == 1; });
}

TEST_F(Trust, AnotherSitesOrSetsListIsRefused) {
  start_agent();
  settle("v1", {config_map("a", "1")});
  for (auto field : {&release::List::site, &release::List::set}) {
    release::List other = write_members("v2", {config_map("a", "2")});
    other.*field = "other";
    write_list(other);
    EXPECT_THAT(await_state("Untrusted").cause, testing::HasSubstr("it is for the set"));
  }
  expect_kept("a", "1");
}

TEST_F(Trust, AnOldListIsNotPlayedAgainAfterAnEmptyOneARestartOrAWipedHub) {
  Agent& agent = start_agent();
  const release::List first = settle("v1", {config_map("a", "1")});
  const release::List empty = settle("none", {});
  await_value("a", "");
  wipe_hub();
  eventually("the agent has seen that", [&] { return agent.metric(R"(worksync_server_up{server="hub"})") == 1; });
  agent.stop();
  start_agent();
  write_members("v1", {config_map("a", "1")});
  write_list(first);
  await_state("Held");
  stays("it does not land", [&] { return live_value("a").empty(); });

  settle("v2", {config_map("a", "2")});
  write_list(empty);
  await_state("Held");
  expect_kept("a", "2");
}

TEST_F(Trust, OnlyASignedListDeletesAndTheHubCannotPreventThat) {
  start_agent();
  settle("v1", {config_map("deleted"), config_map("stripped"), config_map("replaced"), config_map("relabelled")});
  for (const char* name : {"deleted", "stripped"}) hub().remove(member_work(config_map(name)));
  hub().patch(member_work(config_map("stripped")), setting({"metadata", "finalizers"}, nullptr));
  hub().erase(member_work(config_map("replaced")));
  hub().create(merged(member_work(config_map("replaced")), setting({"spec", "workload", "manifests"}, base::Array())));
  hub().patch(member_work(config_map("relabelled")), support::yaml(R"(
      metadata: {labels: {work.karmada.io/permanent-id: other, worksync.io/member-of: null}}
      spec: {preserveResourcesOnDeletion: true, suspendDispatching: true})"));
  hub().remove(release::list_work(cluster, set, {}));
  const std::array names{"deleted", "stripped", "replaced", "relabelled"};
  for (const char* name : names) expect_kept(name, "wanted");

  write_list(write_members("v2", {config_map("new")}));
  for (const char* name : names) await_value(name, "");
  await_untrusted(member_work(config_map("relabelled")));
  await_state("Ready");
  settle("v3", {config_map("new"), config_map("replaced")});
  EXPECT_EQ(live_value("replaced"), "wanted");
}

TEST_F(Trust, OnlyTheSiteConfirmsADeletion) {
  base::ensure(settings, {"deletionGuard", "limit"}) = 1;
  start_agent();
  settle("v1", {config_map("a"), config_map("b"), config_map("c")});
  for (const char* name : {"a", "b"})
    hub().patch(member_work(config_map(name)), setting({"metadata", "annotations", work::kConfirmDeletion}, "true"));
  publish("v2", {config_map("c")});
  const auto one_is_left = [&] { return live_value("a") + live_value("b") == "wanted"; };
  eventually("one goes", one_is_left);
  stays("the other is held", one_is_left);
  const char* held = live_value("a").empty() ? "b" : "a";
  member().patch(config_map(held), setting({"metadata", "annotations", work::kConfirmDeletion}, "true"));
  await_value(held, "");
}

TEST_F(Trust, ASuspensionComesFromTheListAndDeletingTheWorkDoesNotLiftIt) {
  start_agent();
  settle("v1", {config_map("a", "1")});
  release::List second = write_members("v2", {config_map("a", "2")});
  second.suspended = {second.members.at(0).work};
  write_list(second);
  await_state("Held");
  hub().remove(member_work(config_map("a")));
  stays("it stays suspended", [&] { return live_value("a") == "1"; });
}

TEST_F(Trust, AStatusOnTheHubNeitherStopsARunNorNamesWhatToPrune) {
  member().create(config_map("bystander"));
  const release::List list = write_members("v1", {config_map("a"), hook(job("migrate"), "pre-install")});
  write_list(list);
  const Json said = support::yaml(fmt::format(R"(
      conditions: [{{type: Applied, status: "False", reason: RolledBack, observedGeneration: 1, message: forged,
                    lastTransitionTime: "2020-01-01T00:00:00Z"}}]
      manifestStatuses: [{{identifier: {{ordinal: 1, version: v1, kind: ConfigMap, resource: "", namespace: {}, name: bystander}}}}])",
                                              ns));
  for (const Json& work : hub().list(work::kApiVersion, "Work", work_namespace)) hub().patch_status(work, said);
  start_agent();
  await_image(job("migrate"), "migrate:1");
  finish(job("migrate"));
  await_state("Ready");
  EXPECT_EQ(live_value("a") + live_value("bystander"), "wantedwanted");
}

TEST_F(Trust, TheHubsRulesAndLabelsHaveNoForceEvenIfTheyWereStored) {
  const Json rule =
      merged(kube::new_object("config.karmada.io/v1alpha1", "ResourceInterpreterCustomization", "", cluster),
             support::yaml(R"(spec: {target: {apiVersion: v1, kind: ConfigMap}, customizations: {retention: {
          luaScript: "function Retain(d, o) d.data.value = 'scripted' return d end"}}})"));
  hub().create(rule);
  const std::shared_ptr<void> at_the_end(nullptr, [&](void*) { hub().remove(rule); });
  hub().create(merged(own_cluster(), setting({"metadata", "labels", "tier"}, "office")));
  base::ensure(settings, {"overrides"}) = "overrides";
  scratch.write("overrides/office.yaml", R"(
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {name: office}
spec:
  overrideRules:
  - targetCluster: {labelSelector: {matchLabels: {tier: office}}}
    overriders: {plaintext: [{operator: add, path: /data/tier, value: office}]}
)");
  const auto tier = [&] { return std::string(base::text(member().get(config_map("a")), {"data", "tier"})); };
  base::erase(settings, {"trustedKeys"});
  Agent& open = start_agent();
  settle("v1", {config_map("a", "1")});
  eventually("the label counts", [&] { return tier() == "office"; });
  settle("v2", {config_map("a", "2")});
  await_value("a", "scripted");
  open.stop();

  trust({key});
  hub_link.cut();
  start_agent();
  eventually("neither counts", [&] { return live_value("a") == "2" && tier().empty(); });
  hub_link.mend();
  settle("v3", {config_map("a", "3")});
  EXPECT_EQ(live_value("a") + tier(), "3");
}

TEST_F(Trust, NothingOnTheHubStopsRepairs) {
  Agent& agent = start_agent();
  settle("v1", {config_map("a")});
  Json lease = kube::new_object("coordination.k8s.io/v1", "Lease", "karmada-system", "karmada-agent-" + cluster);
  base::ensure(lease, {"spec"}) = {
      {"holderIdentity", "forged"}, {"leaseDurationSeconds", 3600}, {"renewTime", base::micro_timestamp()}};
  hub().create(lease);
  agent.stop();
  Agent& second = start_agent();
  expect_kept("a", "wanted");
  hub_link.freeze();
  expect_kept("a", "wanted");
  hub_link.mend();
  hub().erase(own_cluster());
  expect_kept("a", "wanted");
  hub().create(merged(own_cluster(), setting({"spec", "id"}, "another")));
  second.stop();
  start_agent();
  expect_kept("a", "wanted");
}

TEST_F(Trust, KeysAreTurnedOnAndChangedWithNothingWritten) {
  const std::vector<Json> objects{config_map("a"), config_map("b")};
  base::erase(settings, {"trustedKeys"});
  signer.reset();
  Agent* agent = &start_agent();
  const Json loose = deliver("loose", {config_map("loose")});
  settle("v1", objects);
  const auto restart_trusting = [&](const std::vector<KeyPair>& keys) {
    agent->stop();
    trust(keys);
    agent = &start_agent();
  };
  forget_requests();
  restart_trusting({key});
  await_state("Untrusted");
  hub().remove(loose);
  sign_with(key);
  settle("v1", objects);

  const KeyPair next;
  restart_trusting({key, next});
  sign_with(next);
  settle("v1", objects);
  restart_trusting({next});
  await_state("Ready");
  EXPECT_THAT(writes(member()), testing::Not(testing::Contains(testing::Field(&Audited::resource, "configmaps"))));
  sign_with(key);
  publish("v2", {config_map("a", "2")});
  await_state("Untrusted");
  expect_kept("b", "wanted");
  EXPECT_EQ(live_value("loose"), "wanted");
}

TEST_F(Trust, ASequenceFromAWrongClockBindsUntilItsKeyIsGivenUp) {
  const KeyPair next;
  trust({key, next});
  Agent& agent = start_agent();
  release::List future = write_members("v1", {config_map("a", "1")});
  future.sequence = std::int64_t{1} << 50;
  write_list(future);
  await_state("Ready");
  sign_with(next);
  publish("v2", {config_map("a", "2")});
  await_state("Held");
  agent.stop();
  trust({next});
  start_agent();
  await_value("a", "2");
}

TEST_F(Trust, AWrongKeyStopsTheStartAndEveryCommand) {
  const auto file = scratch.path() / "0.pub";
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {key.private_pem, "private key"}, {KeyPair("P-384").public_pem, "another kind"}, {"", "cannot read"}}) {
    text.empty() ? void(remove(file)) : void(scratch.write("0.pub", text));
    for (const Command& command : std::vector<Command>{{}, {"status"}, {"diff"}, {"check"}}) {
      const Finished ended = run_command(command);
      EXPECT_EQ(ended.status, 2);
      EXPECT_THAT(ended.log, testing::AllOf(testing::HasSubstr(file.string()), testing::HasSubstr(cause)));
    }
  }
}

TEST_F(Trust, CheckNamesATokenThatTheHubWasGivenEarlier) {
  if (!member().has(namespace_object("karmada-cluster"))) member().create(namespace_object("karmada-cluster"));
  member().create(kube::new_object("v1", "ServiceAccount", "karmada-cluster", "karmada-" + cluster));
  EXPECT_THAT(run_command({"check"}).output, testing::HasSubstr("delete serviceaccount karmada-" + cluster));
}

}  // namespace
}  // namespace e2e
