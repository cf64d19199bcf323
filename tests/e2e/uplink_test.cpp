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
};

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
