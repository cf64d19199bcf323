#include <fstream>

#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

class Outage : public Site {
 protected:
  void edit(std::string_view name) { member().patch(config_map(name), setting({"data", "value"}, "edited")); }
};

TEST_F(Outage, AfterARebootWithoutTheHubItRepairsAndLaterReports) {
  Agent& before = start_agent();
  const Json work = deliver("app", {config_map("settings"), deployment("web")});
  hub_link.cut();
  before.kill();
  member().remove(config_map("settings"));

  Agent& agent = start_agent();
  eventually("the object is back", [&] { return live_value("settings") == "wanted"; });
  EXPECT_EQ(agent.metric(R"(worksync_server_up{server="hub"})"), 0);
  member().patch_status(deployment("web"), setting({"replicas"}, 2));

  hub_link.mend();
  eventually(
      "the status has caught up",
      [&] { return base::integer(manifest_status(hub().get(work), 1), {"status", "replicas"}) == 2; }, 45s);
  EXPECT_EQ(agent.metric(R"(worksync_server_up{server="hub"})"), 1);
}

TEST_F(Outage, AFrozenHubDoesNotHoldUpRepairs) {
  Agent& agent = start_agent();
  // More Works than workers, each with a status to send into the void.
  for (int number = 0; number < 20; ++number)
    deliver(fmt::format("web-{}", number), {deployment(fmt::format("web-{}", number))});
  deliver("settings", {config_map("settings")});
  deliver("quiet", {deployment("quiet")});

  hub_link.freeze();
  for (int number = 0; number < 20; ++number)
    member().patch_status(deployment(fmt::format("web-{}", number)), setting({"replicas"}, 2));
  stays("the agent is alive", [&] { return agent.probe("/healthz") == 200; }, 1s);
  edit("settings");
  // Of the kind that the hung requests are for.
  member().remove(deployment("quiet"));
  eventually(
      "both are undone before any request has timed out",
      [&] { return live_value("settings") == "wanted" && member().has(deployment("quiet")); }, 10s);
}

TEST_F(Outage, AWorkIsRepairedWhileItsOwnReportHangs) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("settings"), deployment("web")});
  const auto reported_replicas = [&] {
    return base::integer(manifest_status(hub().get(work), 1), {"status", "replicas"});
  };

  hub_link.freeze();
  member().patch_status(deployment("web"), setting({"replicas"}, 2));
  stays("the hub hears nothing", [&] { return agent.probe("/healthz") == 200 && reported_replicas() == 0; }, 1s);
  member().patch_status(deployment("web"), setting({"replicas"}, 3));
  edit("settings");
  eventually(
      "the edit is undone before the report has timed out", [&] { return live_value("settings") == "wanted"; }, 7s);

  hub_link.mend();
  eventually("the newer status follows the late one", [&] { return reported_replicas() == 3; });
}

TEST_F(Outage, OfflineANewerGenerationOfAnObjectIsLeftAlone) {
  Agent& agent = start_agent();
  deliver("newer", {annotated(config_map("newer"), work::kTemplateGeneration, "1")});
  deliver("drifted", {annotated(config_map("drifted"), work::kTemplateGeneration, "1")});
  hub_link.cut();
  eventually("the hub is missed", [&] { return agent.metric(R"(worksync_server_up{server="hub"})") == 0; });

  member().patch(config_map("newer"), annotated(setting({"data", "value"}, "second"), work::kTemplateGeneration, "2"));
  edit("drifted");
  eventually("plain drift is repaired", [&] { return live_value("drifted") == "wanted"; });
  stays("the newer object stands", [&] { return live_value("newer") == "second"; }, 1s);
}

TEST_F(Outage, AStoreThatAnotherHasSupersededWaitsForTheHub) {
  Agent& first = start_agent();
  const Json work = deliver("app", {config_map("withdrawn")});
  first.stop();
  Agent& second = start_agent({"--state-directory", scratch.path() / "other-node"});
  withdraw(work);
  second.stop();

  hub_link.cut();
  Agent& stale = launch_agent();
  eventually("the store is known to be stale", [&] { return stale.metric("worksync_store_stale") == 1; });
  // Past the five seconds that the hub is given.
  stays("the withdrawn object is not brought back", [&] { return !member().has(config_map("withdrawn")); }, 6s);
  EXPECT_NE(stale.probe("/readyz"), 200);
  EXPECT_EQ(stale.probe("/healthz"), 200);
}

TEST_F(Outage, ADamagedStoreIsRebuiltAndPrivate) {
  Agent& agent = start_agent();
  deliver("settings", {config_map("settings")});
  agent.stop();
  const auto state = scratch.path() / "state";
  for (const auto& file : std::filesystem::directory_iterator(state))
    std::ofstream(file.path()) << std::string(8192, 'x');

  edit("settings");
  Agent& again = start_agent();
  eventually("the edit is undone", [&] { return live_value("settings") == "wanted"; });
  EXPECT_EQ(again.metric("worksync_store_degraded"), 0);
  EXPECT_EQ(status(state).permissions(), std::filesystem::perms::owner_all);
}

TEST_F(Outage, AnUnusableStateDirectoryStopsNothing) {
  Agent& agent = start_agent({"--state-directory", scratch.write("a-file", "") / "state"});
  deliver("settings", {config_map("settings")});
  edit("settings");
  eventually("the edit is undone", [&] { return live_value("settings") == "wanted"; });
  EXPECT_EQ(agent.metric("worksync_store_degraded"), 1);
}

TEST_F(Outage, WithoutTheMemberItIsAliveButNotReadyAndLosesNothing) {
  Agent& agent = start_agent();
  const Json doomed = deliver("doomed", {config_map("doomed")});
  member_link.cut();
  hub().remove(doomed);
  const Json fresh = put_work("fresh", {config_map("fresh")});
  eventually("it is not ready", [&] { return agent.probe("/readyz") != 200; });
  EXPECT_EQ(agent.probe("/healthz"), 200);
  EXPECT_TRUE(hub().has(doomed));

  member_link.mend();
  await_applied(fresh);
  eventually("the deletion is done", [&] { return !hub().has(doomed); });
  EXPECT_FALSE(member().has(config_map("doomed")));
}

TEST_F(Outage, NothingIsPrunedUntilTheHubIsBack) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("dropped")});
  const Json blocked = merged(config_map("added"), setting({"metadata", "namespace"}, ns + "-later"));
  revise(work, {blocked});
  await_refusal(work);
  hub_link.cut();
  eventually("the hub is missed", [&] { return agent.metric(R"(worksync_server_up{server="hub"})") == 0; });
  member().create(namespace_object(ns + "-later"));
  eventually("the new object is applied", [&] { return member().has(blocked); });
  stays("the old one stands", [&] { return live_value("dropped") == "wanted"; });
  hub_link.mend();
  eventually("it is pruned", [&] { return live_value("dropped").empty(); }, 45s);
}

}  // namespace
}  // namespace e2e
