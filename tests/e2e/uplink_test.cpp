// What crosses the link to the hub, and what is made of a transfer that breaks.
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using support::yaml;

class Uplink : public Site {
 protected:
  static constexpr std::size_t kLarge = 100'000;

  // It does not compress to less than half.
  static std::string noise(std::size_t size) {
    std::string text;
    while (text.size() < size) text += base::random_uuid();
    return text;
  }

  Json put_without_finalizer(const Json& manifest) {
    Json work = new_work(kube::name_of(manifest), {manifest});
    base::erase(work, {"metadata", "finalizers"});
    return hub().create(work);
  }

  void grant_on_works(std::string_view verbs) {
    const auto role = kube::new_object("rbac.authorization.k8s.io/v1", "Role", work_namespace,
                                       fmt::format("system:karmada:{}:agent-work", cluster));
    hub().patch(role, yaml(fmt::format(R"({{rules: [{{apiGroups: [work.karmada.io], resources: [works], verbs: [{}]}},
        {{apiGroups: [work.karmada.io], resources: [works/status], verbs: [update]}}]}})",
                                       verbs)));
  }
};

TEST_F(Uplink, TheFinalizerIsAddedWithoutSendingTheWorkBack) {
  start_agent();
  const std::size_t before = hub_link.bytes();
  const Json work = await_applied(put_without_finalizer(config_map("bulk", noise(kLarge))));
  EXPECT_TRUE(kube::has_finalizer(work, work::kFinalizer));
  EXPECT_LT(hub_link.bytes() - before, kLarge * 3 / 2);
}

TEST_F(Uplink, AFinalizerThatCannotBeWrittenHoldsUpNothingAndComesLaterWithoutTheRightToPatch) {
  grant_on_works("get, list, watch");
  start_agent();
  const Json work = await_applied(put_without_finalizer(config_map("till")));
  EXPECT_EQ(live_value("till"), "wanted");
  EXPECT_FALSE(kube::has_finalizer(work, work::kFinalizer));
  grant_on_works("get, list, watch, update");
  eventually("it has the finalizer", [&] { return kube::has_finalizer(hub().get(work), work::kFinalizer); });
  withdraw(work);
  EXPECT_FALSE(member().has(config_map("till")));
}

TEST_F(Uplink, AStatusOutlastsAKillWithoutAWriteToTheStoresMainFile) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {deployment("app")});
  const auto written_at = [&] { return std::filesystem::last_write_time(scratch.path() / "state/worksync.db"); };
  eventually("the store is at rest", [&] { return std::chrono::file_clock::now() - written_at() > 3s; });
  const auto before = written_at();
  member().patch_status(deployment("app"), yaml("{replicas: 9}"));
  eventually("the status arrives",
             [&] { return base::integer(manifest_status(hub().get(work)), {"status", "replicas"}) == 9; });
  stays("no checkpoint follows", [&] { return written_at() == before; }, 3s);
  agent.kill();
  forget_requests();
  start_agent();
  stays("nothing is reported again", [&] { return writes(hub()).empty(); }, 2s);
}

TEST_F(Uplink, AtASlowHeartbeatAChangeStillArrivesAtOnceAndKarmadaAgentsLeaseIsNotPolled) {
  base::ensure(settings, {"status", "leaseDuration"}) = "240s";
  base::ensure(settings, {"leaderElection"}) = {
      {"enabled", true}, {"leaseDuration", "1s"}, {"renewDeadline", "800ms"}, {"retryPeriod", "200ms"}};
  start_agent();
  deliver("till", {config_map("till")});
  forget_requests();
  stays(
      "the Lease is left alone",
      [&] { return std::ranges::count(requests(hub()), "karmada-agent-" + cluster, &Audited::name) == 0; }, 3s);
}

TEST_F(Uplink, AManifestCrossesOnceThroughStatusLabelsARestartAndItsDeletion) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {deployment("app"), config_map("bulk", noise(kLarge))});
  const Json other = deliver("other", {config_map("other", noise(kLarge))});
  const std::size_t before = hub_link.bytes();
  member().patch_status(deployment("app"), yaml("{replicas: 9}"));
  eventually("the status arrives",
             [&] { return base::integer(manifest_status(hub().get(work)), {"status", "replicas"}) == 9; });
  hub().patch(work, setting({"metadata", "labels", work::kPermanentId}, "new-id"));
  eventually("the new id is noticed",
             [&] { return kube::label(member().get(deployment("app")), work::kPermanentId) == "new-id"; });
  stays("its report has been taken", [&] { return is_judged(hub().get(work), "True"); }, 1s);
  agent.stop();
  hub().remove(other);
  start_agent();
  withdraw(work);
  withdraw(other);
  EXPECT_FALSE(member().has(config_map("bulk")));
  EXPECT_LT(hub_link.bytes() - before, kLarge * 3 / 4);
}

TEST_F(Uplink, SomebodyElsesWriteToTheStatusIsNoticedAlsoWhileTheAgentIsAway) {
  Agent& agent = start_agent();
  const Json work = deliver("settings", {config_map("settings")});
  hub().patch_status(work, yaml("{conditions: null}"));
  await_applied(work);

  agent.stop();
  hub().patch_status(work, yaml("{conditions: null}"));
  hub().patch(work, setting({"metadata", "labels", "team"}, "a"));
  start_agent();
  await_applied(work);
}

TEST_F(Uplink, ARefusalThatComesAsProtobufIsUnderstood) {
  const Json work = put_work("settings", {config_map("settings")});
  const auto put_status = [&](std::string_view name) {
    Json stale = merged(work, setting({"metadata", "resourceVersion"}, "1"));
    base::ensure(stale, {"metadata", "name"}) = name;
    return base::run(hub().client().send({.method = "PUT",
                                          .path = hub().path_of(stale) + "/status",
                                          .body = base::to_json(stale),
                                          .accept = kube::media::kProtobufMetadata}));
  };
  EXPECT_TRUE(put_status("settings").lost_race());
  EXPECT_THAT(put_status("settings").problem(), testing::HasSubstr("the object has been modified"));
  EXPECT_TRUE(put_status("absent").object_missing());
}

TEST_F(Uplink, AnObjectIsNotDeletedWhileTheWorkThatWantsItIsOnItsWay) {
  Agent& agent = start_agent();
  const Json first = deliver("first", {config_map("moved")});
  const std::string uid(kube::uid_of(member().get(config_map("moved"))));
  agent.stop();
  const Json second = put_work("second", {config_map("moved"), config_map("bulk", noise(3 * kLarge))});
  hub().remove(first);

  hub_link.limit_connections(kLarge / 2);
  start_agent();
  stays("the object stands", [&] { return member().has(config_map("moved")); }, 2s);
  hub_link.limit_connections(0);
  await_applied(second);
  eventually("the first Work goes", [&] { return !hub().has(first); });
  EXPECT_EQ(kube::uid_of(member().get(config_map("moved"))), uid);
}

TEST_F(Uplink, AStaleStoreDoesNotUndoANewerRevisionThatItCannotFetch) {
  const Json work = put_work("settings", {config_map("settings", "old")});
  const auto apply_from = [&](const char* node) {
    Agent& agent = start_agent({"--state-directory", scratch.path() / node});
    await_applied(work);
    agent.stop();
  };
  apply_from("first");
  revise(work, {config_map("settings", "new"), config_map("bulk", noise(3 * kLarge))});
  apply_from("second");

  hub_link.limit_connections(kLarge / 2);
  Agent& agent = start_agent({"--state-directory", scratch.path() / "first"});
  stays("the newer value stands", [&] { return live_value("settings") == "new"; });
  agent.stop();
  hub_link.cut();
  start_agent({"--state-directory", scratch.path() / "first"});
  stays("also with the hub away", [&] { return live_value("settings") == "new"; });
}

TEST_F(Uplink, WhatArrivedBeforeACutIsAppliedAndNotSentAgain) {
  constexpr std::size_t kWorks = 24;
  for (std::size_t i = 0; i < kWorks; ++i)
    put_work(fmt::format("part-{}", i), {config_map(fmt::format("part-{}", i), noise(kLarge / 5))});
  hub_link.limit_connections(2 * kLarge);
  launch_agent();
  eventually("all arrive", [&] { return member().list("v1", "ConfigMap", ns).size() == kWorks; }, 60s);
  EXPECT_GT(hub_link.connections(), 1);
  EXPECT_LT(hub_link.bytes(), 2 * kWorks * kLarge / 5);
}

}  // namespace
}  // namespace e2e
