// A set at its site: it lands whole and in order, and goes back whole.
#include "tests/e2e/harness/sets.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class WholeRelease : public Sets {
 protected:
  void await_value(std::string_view name, std::string_view value) {
    eventually(fmt::format("{} is '{}'", name, value), [&] { return live_value(name) == value; });
  }
  void settle(std::string_view name, const std::vector<Json>& manifests) {
    publish(name, manifests);
    for (const Json& each : manifests) {
      if (kube::kind_of(each) != "Deployment") continue;
      await_image(each, base::text(base::items(each, {"spec", "template", "spec", "containers"}).at(0), {"image"}));
      become_ready(each);
    }
    await_state("Ready");
  }
  static std::string uid_of(const Json& object) { return std::string(kube::uid_of(member().get(object))); }
  [[nodiscard]] Json service(std::string_view name, int node_port) const {
    return merged(
        kube::new_object("v1", "Service", ns, name),
        support::yaml(fmt::format("spec: {{type: NodePort, ports: [{{port: 80, nodePort: {}}}]}}", node_port)));
  }
};

TEST_F(WholeRelease, NothingLandsUntilAllHasArrivedAndTheLastOneIsRepairedMeanwhile) {
  Agent& agent = start_agent();
  settle("v1", {config_map("a", "1"), config_map("b", "1"), config_map("old")});
  const release::List second = write_members("v2", {config_map("a", "2"), config_map("b", "2"), config_map("new")});
  hub().erase(member_work(config_map("new")));
  write_list(second);
  prune(second);
  EXPECT_THAT(await_state("Behind").cause, HasSubstr("configmap-new"));
  for (const char* name : {"a", "old"}) member().remove(config_map(name));
  await_value("a", "1");
  await_value("old", "wanted");
  await_hold(member_work(config_map("a")), "WaitingForRelease");
  EXPECT_THAT(run_command({"status"}).output, testing::ContainsRegex("shop +v1 +v2 +Behind"));
  EXPECT_THAT(run_command({"diff"}).output, testing::AllOf(HasSubstr("then: update"), HasSubstr("then: delete"),
                                                           testing::Not(HasSubstr("# update"))));
  eventually("it is counted", [&] { return agent.metric(R"(worksync_releases{state="Behind"})") == 1; });

  write_members("v2", {config_map("new")});
  EXPECT_EQ(await_state("Ready").running, "v2");
  await_value("old", "");
  EXPECT_EQ(live_value("b"), "2");
}

TEST_F(WholeRelease, ItGoesBackWholeWithTheHubAwayAndAcrossAKillAndANewNameTriesAgain) {
  Agent& agent = start_agent();
  settle("v1", {app("app:1"), config_map("changed", "1"), config_map("old")});
  const std::string old = uid_of(config_map("old"));
  const std::vector<Json> second{app("app:2"), config_map("changed", "2"), config_map("new")};
  publish("v2", second, 4s);
  await_image(app(""), "app:2");
  await_value("new", "wanted");
  hub_link.cut();
  agent.kill();
  start_agent();
  await_image(app(""), "app:1");
  await_value("changed", "1");
  await_value("new", "");
  hub_link.mend();
  const release::Report report = await_state("RolledBack");
  EXPECT_EQ(report.running + report.wanted, "v1v2");
  EXPECT_THAT(report.cause, HasSubstr("/app"));
  publish("v2", second, 4s);
  await_state("RolledBack");
  EXPECT_EQ(uid_of(config_map("old")), old);

  publish("v2-again", second, 6s);
  await_image(app(""), "app:2");
  become_ready(app(""));
  await_state("Ready");
  eventually("only now it prunes", [&] { return !hub().has(member_work(config_map("old"))); });
  EXPECT_EQ(live_value("old"), "");
}

TEST_F(WholeRelease, HooksRunByPhaseAndWeightAndEachOnlyOnItsOccasion) {
  const auto chart = [&](int number) -> std::vector<Json> {
    return {hook(config_map("password", std::to_string(number)), "pre-install", -5),
            hook(job("first"), "pre-install,pre-upgrade", -1), hook(job("migrate"), "pre-upgrade"),
            annotated(config_map("main", std::to_string(number)), work::kDependsOn, "Job/migrate"),
            hook(job("seed"), "post-install")};
  };
  const auto await_new = [&](std::string_view name, const std::string& before = "") {
    eventually(fmt::format("{} runs", name), [&] { return member().has(job(name)) && uid_of(job(name)) != before; });
  };
  Agent& agent = start_agent();
  publish("v7", chart(7));
  await_new("first");
  EXPECT_EQ(live_value("password"), "7");
  stays("the rest waits", [&] { return live_value("main").empty(); });
  EXPECT_THAT(run_command({"diff"}).output,
              testing::AllOf(HasSubstr("earlier wave"), testing::Not(HasSubstr("Job " + ns + "/migrate ("))));
  finish(job("first"));
  await_new("seed");
  EXPECT_EQ(live_value("main"), "7");
  finish(job("seed"));
  await_state("Ready");
  EXPECT_FALSE(member().has(job("migrate")));

  const std::string first = uid_of(job("first"));
  const std::string seed = uid_of(job("seed"));
  publish("v8", chart(8));
  await_new("first", first);
  hub_link.cut();
  agent.kill();
  start_agent();
  EXPECT_FALSE(member().has(job("migrate")));
  finish(job("first"));
  await_new("migrate");
  EXPECT_EQ(live_value("main"), "7");
  finish(job("migrate"));
  await_value("main", "8");
  member().remove(config_map("password"));
  await_value("password", "7");
  hub_link.mend();
  await_state("Ready");
  EXPECT_EQ(uid_of(job("seed")), seed);
}

TEST_F(WholeRelease, AFailedHookTakesItBackAtOnceAndAnUnfinishedInstallationIsNotRepeated) {
  start_agent();
  publish("v1", {hook(config_map("password", "1"), "pre-install"), hook(job("seed", "seed:1"), "post-install"),
                 config_map("main", "1")});
  await_image(job("seed"), "seed:1");
  finish(job("seed"), false);
  EXPECT_THAT(await_state("Failed").cause, HasSubstr("/seed"));
  const Json password = hook(config_map("password", "2"), "pre-install");
  publish("v2", {password, hook(job("seed", "seed:2"), "post-install"), config_map("main", "2")});
  await_image(job("seed"), "seed:2");
  finish(job("seed"));
  await_state("Ready");
  EXPECT_EQ(live_value("password"), "1");

  publish("v3",
          {password, hook(config_map("early"), "pre-upgrade", -1), hook(job("migrate"), "pre-upgrade"),
           config_map("main", "3")},
          1h);
  await_image(job("migrate"), "migrate:1");
  finish(job("migrate"), false);
  EXPECT_THAT(await_state("RolledBack").cause, HasSubstr("/migrate"));
  await_value("early", "");
  EXPECT_EQ(live_value("main") + live_value("password"), "21");
  EXPECT_TRUE(member().has(job("migrate")));
}

TEST_F(WholeRelease, APauseOnOneMemberHoldsAllAndAWindowOnlyTheStart) {
  Agent& agent = start_agent();
  settle("v1", {config_map("a", "1"), config_map("b", "1")});
  member().patch(config_map("a"), annotated({}, work::kPaused, "hot fix"));
  await_hold(member_work(config_map("b")), "PausedLocally");
  publish("v2", {hook(job("migrate"), "pre-upgrade"), config_map("a", "1"), config_map("b", "2")});
  EXPECT_THAT(await_state("Held").cause, HasSubstr("hot fix"));
  EXPECT_FALSE(member().has(job("migrate")));
  member().patch(config_map("a"), setting({"metadata", "annotations", work::kPaused}, nullptr));
  await_image(job("migrate"), "migrate:1");

  agent.kill();
  base::ensure(settings, {"changeWindows"}) = window_opening_in(6h);
  start_agent();
  finish(job("migrate"));
  await_state("Ready");
  publish("v3", {config_map("b", "3")});
  EXPECT_THAT(await_state("Held").cause, HasSubstr("change window"));
  EXPECT_EQ(live_value("a") + live_value("b"), "12");
}

TEST_F(WholeRelease, ALostHubRemovesNothingAndAnOlderBackupTakesNothingBack) {
  start_agent();
  const release::List first = publish("v1", {config_map("a", "1")});
  settle("v2", {config_map("a", "2"), config_map("b")});
  wipe_hub();
  deliver("proof-of-life", {config_map("proof")});
  member().remove(config_map("b"));
  await_value("b", "wanted");
  EXPECT_THAT(run_command({"status"}).output, testing::Not(HasSubstr("ORPHAN")));

  write_members("v1", {config_map("a", "1")});
  write_list(first);
  EXPECT_TRUE(await_state("Held").needs_new_list);
  EXPECT_EQ(live_value("a"), "2");
  settle("v1", {config_map("a", "1")});
  await_value("b", "");
  EXPECT_EQ(live_value("a"), "1");
  publish("none", {});
  await_value("a", "");
}

TEST_F(WholeRelease, AMemberCanStillBeSuspendedOrDeletedByHand) {
  start_agent();
  settle("v1", {config_map("a"), config_map("b"), config_map("c")});
  await_hold(hub().patch(member_work(config_map("a")), setting({"spec", "suspendDispatching"}, true)),
             "SuspendDispatching");
  for (const char* name : {"a", "b"}) member().remove(config_map(name));
  await_value("b", "wanted");
  withdraw(member_work(config_map("c")));
  EXPECT_EQ(live_value("a") + live_value("c"), "");
  write_members("v1", {config_map("c")});
  await_value("c", "wanted");
}

TEST_F(WholeRelease, ADroppedObjectThatHasItsSuccessorsPortGoesFirst) {
  const int port = 30000 + static_cast<int>(base::hash_text(ns) % 2000);
  start_agent();
  settle("v1", {service("old", port), service("other", port + 1)});
  publish("v2", {service("new", port), app("app:1")}, 1h);
  eventually("the successor lands", [&] { return member().has(service("new", port)); });
  EXPECT_TRUE(member().has(service("other", port + 1)));
  for (const char* name : {"new", "other"}) member().remove(service(name, 0));
}

TEST_F(WholeRelease, TwoSetsShareANamespaceWhichGoesWithTheLast) {
  const Json space = namespace_object(ns + "-shared");
  const auto labelled = [&](std::string_view key) {
    return merged(space, setting({"metadata", "labels", key}, "yes"));
  };
  start_agent();
  settle("v1", {labelled("first")});
  set = "other";
  settle("v1", {labelled("second")});
  EXPECT_EQ(kube::label(member().get(space), "first"), kube::label(member().get(space), "second"));
  set = "shop";
  publish("none", {});
  eventually("it is handed over",
             [&] { return kube::annotation(member().get(space), work::kWorkName).starts_with("other-"); });
  EXPECT_FALSE(kube::is_terminating(member().get(space)));
  set = "other";
  publish("none", {});
  eventually("it goes", [&] { return kube::is_terminating(member().get(space)); });
}

TEST_F(WholeRelease, WorksFromBeforeTheFirstListAreItsWayBack) {
  start_agent();
  for (const Json& manifest : {app("app:1"), config_map("a", "1"), hook(config_map("password", "1"), "pre-install")}) {
    Json work = member_work(manifest);
    base::erase(work, {"metadata", "labels", work::kMemberOf});
    await_applied(hub().create(work));
    if (kube::kind_of(manifest) == "Deployment") become_ready(manifest);
    await_ready_work(work);
    hub().patch(work, setting({"metadata", "labels", work::kMemberOf}, Json(set)));
  }
  publish("v2", {app("app:2"), config_map("a", "2"), hook(config_map("password", "2"), "pre-install")}, 2s);
  await_state("RolledBack");
  await_value("a", "1");
  EXPECT_EQ(live_value("password"), "1");
}

}  // namespace
}  // namespace e2e
