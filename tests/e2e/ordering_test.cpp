// Dependencies, and Jobs that run once.
#include "tests/e2e/harness/releases.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Ordering : public Releases {
 protected:
  static Json after(Json manifest, std::string_view dependencies) {
    return annotated(std::move(manifest), work::kDependsOn, dependencies);
  }
  [[nodiscard]] Json brief_job(std::string_view name, std::string_view image = "migrate:1") const {
    return merged(job(name, image), setting({"spec", "ttlSecondsAfterFinished"}, 0));
  }
  // As the TTL controller does.
  static void expire(const Json& job) {
    base::run(member().client().remove(member().path_of(job), base::Object{{"propagationPolicy", "Foreground"}}))
        .require_ok();
    std::this_thread::sleep_for(300ms);
    member().patch(job, setting({"metadata", "finalizers"}, nullptr));
  }
};

TEST_F(Ordering, AChainOfThreeGoesInOrderWithTheHubAwayAndAcrossARestart) {
  Agent& agent = start_agent();
  const Json api = deliver("api", {app("api:1", "api")});
  const Json web = deliver("web", {app("web:1", "web")});
  for (const char* name : {"api", "web"}) become_ready(app("", name));
  await_ready_work(api);
  await_hold(revise(api, {after(app("api:2", "api"), "Job/migrate")}), "WaitingForDependency");
  EXPECT_THAT(await_hold(revise(web, {after(app("web:2", "web"), "Deployment/api")}), "WaitingForDependency"),
              HasSubstr("/api, which is not ready"));
  deliver("migrate", {job("migrate")});
  eventually("they are counted",
             [&] { return agent.metric(R"(worksync_works_held{reason="WaitingForDependency"})") == 2; });
  EXPECT_THAT(run_command({"diff", "web"}).output,
              testing::AllOf(HasSubstr("waits for Deployment"), HasSubstr("image: web:2")));
  EXPECT_THAT(run_command({"status", "api"}).output, HasSubstr("waits for Job"));
  hub_link.cut();
  agent.kill();
  start_agent();
  finish(job("migrate"));
  await_image(app("", "api"), "api:2");
  stays("the last one waits for its rollout", [&] { return live_image(app("", "web")) == "web:1"; });
  become_ready(app("", "api"));
  await_image(app("", "web"), "web:2");
}

TEST_F(Ordering, WithinAWorkNothingIsPrunedAndAppliedStaysBehindUntilAllHavePassed) {
  start_agent();
  const Json work = deliver("app", {app("app:1"), config_map("old")});
  revise(work, {after(app("app:2"), "Job.batch/migrate, ConfigMap/new"), job("migrate"), config_map("new")});
  eventually("the others pass", [&] { return member().has(job("migrate")) && live_value("new") == "wanted"; });
  await_hold(work, "WaitingForDependency");
  member().remove(config_map("old"));
  eventually("what the old Deployment needs is repaired", [&] { return live_value("old") == "wanted"; });
  EXPECT_EQ(base::integer(kube::condition(hub().get(work), "Applied"), {"observedGeneration"}), 1);
  EXPECT_EQ(condition_status(hub().get(work), "Ready"), "False");
  finish(job("migrate"));
  await_applied(work);
  eventually("the prune follows", [&] { return live_value("old").empty(); });
  EXPECT_EQ(live_image(app("")), "app:2");
}

TEST_F(Ordering, WaitingCostsNoRequestEvenWhileTheJobMakesProgress) {
  start_agent();
  member().create(brief_job("theirs"));
  for (int number = 0; number < 5; ++number) {
    const std::string name = fmt::format("waiter-{}", number);
    await_hold(put_work(name, {after(config_map(name), "Job/theirs")}), "WaitingForDependency");
  }
  stays("it settles", [&] { return writes(member()).empty(); }, 1s);
  forget_requests();
  member().patch_status(job("theirs"), base::Object{{"active", 1}, {"startTime", "2026-01-01T00:00:00Z"}});
  stays("nothing is asked", [&] {
    return writes(hub()).empty() &&
           std::ranges::none_of(requests(member()), [](const Audited& each) { return each.resource == "jobs"; });
  });
  member().patch_status(job("theirs"), setting({"active"}, 0));
  finish(job("theirs"));
  member().remove(job("theirs"));
  eventually("all follow, though its TTL took it at once",
             [&] { return member().list("v1", "ConfigMap", ns).size() == 5; });
}

TEST_F(Ordering, EveryMemberOfACycleSaysSoUntilItIsBroken) {
  start_agent();
  std::vector<Json> works;
  for (const auto& [name, next] : {std::pair{"a", "ConfigMap/b"}, {"b", "ConfigMap/c"}, {"c", "ConfigMap/a"}})
    works.push_back(put_work(name, {after(config_map(name), next)}));
  const Json outside = put_work("outside", {after(config_map("outside"), "ConfigMap/a")});
  for (const Json& work : works)
    EXPECT_THAT(await_hold(work, "DependencyCycle"), testing::AllOf(HasSubstr("/a"), HasSubstr("/b"), HasSubstr("/c")));
  await_hold(outside, "WaitingForDependency");
  withdraw(works[2]);
  await_hold(works[0], "WaitingForDependency");
  member().create(config_map("c"));
  await_applied(outside);
}

TEST_F(Ordering, AMisspeltKindIsRefusedAndOneWhoseCrdIsYetToComeIsAwaited) {
  start_agent();
  const Json work = deliver("app", {config_map("till")});
  EXPECT_THAT(await_refusal(revise(work, {after(config_map("till", "next"), "Jbo/migrate")})), HasSubstr("Jbo"));
  member().remove(config_map("till"));
  eventually("the revision in force is repaired", [&] { return live_value("till") == "wanted"; });
  const std::string group = ns + ".example.com";
  await_hold(revise(work, {after(config_map("till", "next"), "Kiln." + group + "/first")}), "WaitingForDependency");
  EXPECT_EQ(condition_status(hub().get(work), "Applied"), "True");
  member().define(group, "Kiln");
  member().create(kube::new_object(group + "/v1", "Kiln", ns, "first"));
  await_applied(work);
}

TEST_F(Ordering, AJobThatHasRunStaysRunThroughPausesOtherChangesAndANewStore) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {brief_job("done"), brief_job("failed"), job("no-ttl"), config_map("till")});
  finish(job("done"));
  finish(job("failed"), false);
  finish(job("no-ttl"));
  for (const char* name : {"done", "failed"}) expire(job(name));
  base::run(
      member().client().remove(member().path_of(job("no-ttl")), base::Object{{"propagationPolicy", "Background"}}))
      .require_ok();
  run_command({"pause"});
  await_hold(work, "PausedLocally");
  run_command({"resume"});
  agent.stop();
  revise(work, {config_map("till", "next"), brief_job("failed"), brief_job("done"), job("no-ttl")});
  start_agent({"--state-directory", scratch.path() / "another-node"});
  const Json judged = await_applied(work);
  EXPECT_EQ(base::integer(manifest_status(judged, 2), {"status", "succeeded"}), 1);
  EXPECT_EQ(condition_reason(judged, "Ready"), "Failed");
  deliver("follower", {after(config_map("follower"), "Job/done")});
  EXPECT_THAT(await_hold(put_work("stuck", {after(config_map("stuck"), "Job/failed")}), "WaitingForDependency"),
              HasSubstr("has failed"));
  EXPECT_THAT(run_command({"diff", "app"}).output, testing::Not(HasSubstr("create")));
  EXPECT_FALSE(member().has(job("done")) || member().has(job("failed")) || member().has(job("no-ttl")));
  revise(work, {brief_job("failed", "migrate:2"), brief_job("done")});
  await_image(job("failed"), "migrate:2");
}

}  // namespace
}  // namespace e2e
