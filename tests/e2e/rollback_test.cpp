#include "tests/e2e/harness/releases.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Rollback : public Releases {
 protected:
  // With Karmada's generation, which an agent without its hub compares.
  [[nodiscard]] Json release(int number, std::string_view time = "3s") const {
    return annotated(annotated(app(fmt::format("app:{}", number)), work::kRollbackAfter, time),
                     work::kTemplateGeneration, std::to_string(number));
  }
  [[nodiscard]] Json claim(std::string_view name) const {
    return merged(kube::new_object("v1", "PersistentVolumeClaim", ns, name),
                  support::yaml("spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}"));
  }
  Json deliver_ready(const std::vector<Json>& manifests) {
    const Json work = deliver("app", manifests);
    become_ready(app(""));
    for (const Json& each : manifests) {
      if (kube::kind_of(each) == "Job") finish(each);
      if (kube::kind_of(each) == "PersistentVolumeClaim") member().patch_status(each, setting({"phase"}, "Bound"));
    }
    await_ready_work(work);
    return work;
  }
  static bool is_intact(const Json& object) {
    return member().has(object) && !kube::is_terminating(member().get(object));
  }
};

TEST_F(Rollback, WithTheHubAwayItPrunesWhatTheReleaseMadeAndSparesDataJobsAndWhatItAdopted) {
  Agent& agent = start_agent();
  const Json work = deliver_ready({app("app:1"), config_map("old"), claim("old-data"), job("migrate-1")});
  member().create(config_map("theirs", "theirs"));
  await_applied(revise(work, {release(2, "4s"), config_map("new"), claim("new-data"), job("migrate-2"),
                              overwriting(config_map("theirs"))}));
  const Json old = member().get(config_map("old"));
  base::run(
      member().client().remove(member().path_of(job("migrate-1")), base::Object{{"propagationPolicy", "Background"}}))
      .require_ok();
  hub_link.cut();
  await_image(app(""), "app:1");
  eventually("the rest follows", [&] { return live_value("old") == "wanted" && live_value("new").empty(); });
  for (const Json& each : {claim("old-data"), claim("new-data"), job("migrate-2"), config_map("theirs")})
    EXPECT_TRUE(is_intact(each)) << each;
  EXPECT_FALSE(member().has(job("migrate-1")));
  EXPECT_EQ(kube::uid_of(member().get(old)), kube::uid_of(old));
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("RolledBack"));
  eventually("it is counted", [&] {
    return agent.metric("worksync_works_rolled_back") == 1 && agent.metric("worksync_rollbacks_total") == 1;
  });

  agent.kill();
  hub_link.mend();
  start_agent();
  EXPECT_THAT(await_refusal(work), testing::AllOf(HasSubstr("within 4s"), HasSubstr("Deployment " + ns + "/app")));
  eventually("an Event says so", [&] {
    return std::ranges::any_of(hub().list("v1", "Event", work_namespace), [](const Json& each) {
      return base::text(each, {"reason"}) == "RolledBack" && base::text(each, {"type"}) == "Warning";
    });
  });
  EXPECT_THAT(run_command({"diff"}).output, HasSubstr("Rolled back"));
  EXPECT_TRUE(is_intact(claim("new-data")));
  await_applied(revise(work, {release(3, "1h"), claim("new-data")}));
  withdraw(work);
  EXPECT_FALSE(is_intact(claim("new-data")));
}

TEST_F(Rollback, TheFailedRevisionIsTriedNeitherAfterASuspensionNorByANewStore) {
  Agent& agent = start_agent();
  const Json work = deliver_ready({release(1)});
  await_applied(revise(work, {release(2, "1h")}));
  await_applied(revise(work, {release(3, "1s")}));
  await_image(app(""), "app:1");
  await_hold(hub().patch(work, setting({"spec", "suspendDispatching"}, true)), "SuspendDispatching");
  await_refusal(hub().patch(work, setting({"spec", "suspendDispatching"}, false)));
  agent.stop();
  start_agent({"--state-directory", scratch.path() / "another-node"});
  deliver("proof-of-life", {config_map("proof")});
  stays("it stays back",
        [&] { return live_image(app("")) == "app:1" && condition_reason(hub().get(work), "Applied") == "RolledBack"; });
  await_applied(revise(work, {release(4)}));
}

TEST_F(Rollback, TimeUnderAPauseOrBehindADependencyDoesNotCount) {
  start_agent();
  const Json work = deliver_ready({release(1)});
  await_hold(revise(work, {annotated(release(2), work::kDependsOn, "ConfigMap/go")}), "WaitingForDependency");
  stays("it waits", [&] { return condition_status(hub().get(work), "Applied") == "True"; }, 3500ms);
  member().create(config_map("go"));
  await_image(app(""), "app:2");
  run_command({"pause"});
  stays("it is paused", [&] { return live_image(app("")) == "app:2"; }, 4s);
  run_command({"resume"});
  stays("it has the rest of its time", [&] { return live_image(app("")) == "app:2"; }, 500ms);
  await_image(app(""), "app:1");
}

TEST_F(Rollback, ARevisionThatHasBeenReadyIsNotUndoneByALaterOutage) {
  start_agent();
  const Json work = deliver_ready({release(1), annotated(claim("dropped"), work::kKeep, "false")});
  await_applied(revise(work, {release(2)}));
  EXPECT_TRUE(is_intact(claim("dropped")));
  become_ready(app(""));
  eventually("the claim goes only now", [&] { return !is_intact(claim("dropped")); });
  member().patch_status(app(""), base::Object{{"readyReplicas", 0}, {"availableReplicas", 0}});
  stays("it stays", [&] { return live_image(app("")) == "app:2"; }, 4s);
}

TEST_F(Rollback, DiffAnnouncesNoPruneWhileTheTrialLasts) {
  start_agent();
  const Json work = deliver_ready({release(1), config_map("dropped")});
  await_applied(revise(work, {release(2, "1h")}));
  EXPECT_THAT(run_command({"diff"}).output,
              testing::AllOf(HasSubstr("# wait ConfigMap"), testing::Not(HasSubstr("delete"))));
  EXPECT_EQ(live_value("dropped"), "wanted");
}

TEST_F(Rollback, AnAdoptionIsRememberedAfterAKillBeforeThePassHasEnded) {
  Agent& agent = start_agent();
  const Json work = deliver_ready({release(1)});
  const Json theirs = member().create(config_map("theirs", "theirs"));
  const auto gated = [](const Json& manifest) { return annotated(manifest, work::kDependsOn, "ConfigMap/go"); };
  await_hold(revise(work, {gated(release(2)), gated(overwriting(config_map("theirs")))}), "WaitingForDependency");
  hub_link.freeze();
  member().create(config_map("go"));
  await_image(app(""), "app:2");
  agent.kill();
  hub_link.cut();
  hub_link.mend();
  start_agent();
  await_image(app(""), "app:1");
  stays("it is spared", [&] { return kube::uid_of(member().get(theirs)) == kube::uid_of(theirs); });
}

TEST_F(Rollback, AFailedMigrationTakesBackItsReleaseAndTheUnprovenOneBeforeIt) {
  start_agent();
  const Json work = deliver_ready({release(1)});
  await_applied(revise(work, {release(2, "1h")}));
  revise(work, {annotated(release(3, "1h"), work::kDependsOn, "Job/migrate"), job("migrate")});
  await_image(job("migrate"), "migrate:1");
  finish(job("migrate"), false);
  await_image(app(""), "app:1");
  eventually("the hub is told", [&] { return condition_reason(hub().get(work), "Applied") == "RolledBack"; });
}

TEST_F(Rollback, AReleaseThatIsReadyOnlyForAMomentGoesBack) {
  start_agent();
  const Json work = deliver_ready({release(1)});
  await_applied(revise(work, {release(2, "6s")}));
  become_ready(app(""));
  eventually("it soaks", [&] { return condition_message(hub().get(work), "Ready").starts_with("On trial"); });
  member().patch_status(app(""), base::Object{{"readyReplicas", 0}, {"availableReplicas", 0}});
  await_image(app(""), "app:1");
}

TEST_F(Rollback, ItsPrunesGoThroughTheGuard) {
  base::ensure(settings, {"deletionGuard", "limit"}) = 1;
  start_agent();
  withdraw(deliver("first", {config_map("first")}));
  const Json work = deliver_ready({release(1)});
  revise(work, {release(2, "1s"), config_map("new")});
  eventually("it is held", [&] { return condition_reason(hub().get(work), "Deleted") == "DeletionHeld"; });
  EXPECT_EQ(live_image(app("")), "app:1");
  EXPECT_EQ(live_value("new"), "wanted");
  hub().patch(work, annotated({}, work::kConfirmDeletion, "true"));
  eventually("it goes", [&] { return live_value("new").empty(); });
  EXPECT_EQ(live_image(app("")), "app:1");
}

}  // namespace
}  // namespace e2e
