#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Deletion : public Site {
 protected:
  static Json suspend(const Json& work, bool suspended = true) {
    hub().patch(work, setting({"spec", "suspendDispatching"}, suspended));
    eventually("the agent has seen it",
               [&] { return condition_status(hub().get(work), "Dispatching") == (suspended ? "False" : "True"); });
    return work;
  }
};

TEST_F(Deletion, ADroppedManifestIsPrunedOnlyOnceItsReplacementHasApplied) {
  start_agent();
  const Json work = deliver("app", {config_map("old")});
  await_refusal(revise(work, {deployment("new", -1)}));
  EXPECT_EQ(live_value("old"), "wanted");

  await_applied(revise(work, {deployment("new", 1)}));
  eventually("the old object is pruned", [&] { return !member().has(config_map("old")); });
}

TEST_F(Deletion, WithNoStoreTheWorksStatusSaysWhatToPrune) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("kept"), config_map("dropped")});
  await_refusal(revise(work, {config_map("kept"), deployment("new", -1)}));
  agent.kill();
  std::filesystem::remove_all(scratch.path() / "state");

  revise(work, {config_map("kept")});
  start_agent();
  eventually("the dropped object is pruned", [&] { return !member().has(config_map("dropped")); });
  EXPECT_EQ(live_value("kept"), "wanted");
}

TEST_F(Deletion, NeitherAVersionNorAStrayNamespaceMakesAnotherObject) {
  start_agent();
  const auto scaler = [&](std::string_view version) {
    return merged(kube::new_object(version, "HorizontalPodAutoscaler", ns, "web"), base::parse_json(R"({"spec": {
        "maxReplicas": 3, "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}})"));
  };
  const auto role = [&](std::string_view stray) {
    return kube::new_object("rbac.authorization.k8s.io/v1", "ClusterRole", stray, cluster);
  };
  const Json work = deliver("app", {scaler("autoscaling/v1"), role(ns)});
  await_applied(revise(work, {scaler("autoscaling/v2"), role("")}));
  stays(
      "both objects are there", [&] { return member().has(scaler("autoscaling/v2")) && member().has(role("")); },
      500ms);
  EXPECT_THAT(writes(member()), testing::Each(testing::Field(&Audited::verb, testing::Ne("delete"))));
}

TEST_F(Deletion, ASuspendedWorkPrunesNothingButItsDeletionDeletesAll) {
  start_agent();
  const Json work = suspend(deliver("app", {config_map("kept"), config_map("dropped")}));
  revise(work, {config_map("kept")});
  stays("the dropped object stands", [&] { return member().has(config_map("dropped")); }, 1s);

  withdraw(work);
  EXPECT_FALSE(member().has(config_map("kept")));
  EXPECT_FALSE(member().has(config_map("dropped")));
}

TEST_F(Deletion, APreservingWorkReleasesWhatItDrops) {
  start_agent();
  const Json work = await_applied(hub().create(merged(new_work("app", {config_map("kept"), config_map("dropped")}),
                                                      setting({"spec", "preserveResourcesOnDeletion"}, true))));
  revise(work, {config_map("kept")});
  eventually("the marks are off",
             [&] { return kube::label(member().get(config_map("dropped")), work::kManaged).empty(); });
  EXPECT_EQ(live_value("dropped"), "wanted");
}

TEST_F(Deletion, AnObjectIsHandedToAWaitingWorkUnlessThatIsSuspended) {
  start_agent();
  const Json holder = deliver("holder", {config_map("a", "old"), config_map("b", "old")});
  const Json original = member().get(config_map("a"));
  const Json heir = put_work("heir", {config_map("a")});
  const Json sleeper = put_work("sleeper", {config_map("b")});
  await_refusal(heir);
  await_refusal(sleeper);
  suspend(sleeper);

  withdraw(holder);
  await_applied(heir);
  EXPECT_EQ(kube::uid_of(member().get(original)), kube::uid_of(original));
  EXPECT_FALSE(member().has(config_map("b")));
}

TEST_F(Deletion, NeitherACopyOfTheLabelsNorAListedNameIsEnoughToBeDeleted) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("parent")});
  const Json parent = member().get(config_map("parent"));
  Json child = config_map("child", "theirs");
  for (const char* marks : {"labels", "annotations"})
    base::ensure(child, {"metadata", marks}) = base::at(parent, {"metadata", marks});
  child = member().create(child);

  await_applied(revise(work, {config_map("parent", "revised")}));
  agent.stop();
  member().remove(parent);
  const Json stranger = member().create(config_map("parent", "theirs"));
  hub().remove(work);
  start_agent();
  withdraw(work);
  EXPECT_EQ(member().get(child), child);
  EXPECT_EQ(member().get(stranger), stranger);
}

TEST_F(Deletion, AWorkThatVanishesLeavesAnOrphanWhichItsSuccessorAdopts) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("settings")});
  hub_link.cut();
  hub().erase(work);
  hub_link.mend();
  eventually("the orphan is counted", [&] { return agent.metric("worksync_orphans") == 1; });
  EXPECT_EQ(live_value("settings"), "wanted");
  EXPECT_THAT(run_command({"status"}).output, HasSubstr(ns + "/settings"));

  deliver("app", {config_map("settings", "restored")});
  eventually("it is an orphan no more", [&] { return agent.metric("worksync_orphans") == 0; });
}

class Guard : public Site {
 protected:
  void SetUp() override { base::ensure(settings, {"deletionGuard"}) = {{"limit", 1}, {"window", "1h"}}; }

  static void await_held(const Json& work) {
    eventually("the deletion is held", [&] { return condition_reason(hub().get(work), "Deleted") == "DeletionHeld"; });
  }
  static void confirm(const Json& work) { hub().patch(work, annotated({}, work::kConfirmDeletion, "true")); }
};

TEST_F(Guard, ARestartDoesNotResetTheCount) {
  Agent& agent = start_agent();
  const Json second = deliver("second", {config_map("second")});
  withdraw(deliver("first", {config_map("first")}));
  agent.kill();

  Agent& again = start_agent();
  hub().remove(second);
  await_held(second);
  EXPECT_EQ(live_value("second"), "wanted");
  eventually("the hold is counted", [&] { return again.metric("worksync_deletions_held") == 1; });

  confirm(second);
  eventually("the confirmed Work goes", [&] { return !hub().has(second); });
  EXPECT_FALSE(member().has(config_map("second")));
}

TEST_F(Guard, PruningIsHeldToo) {
  start_agent();
  const Json work = deliver("app", {config_map("kept"), config_map("dropped")});
  withdraw(deliver("first", {config_map("first")}));

  revise(work, {config_map("kept")});
  await_held(work);
  EXPECT_EQ(live_value("dropped"), "wanted");
  confirm(work);
  eventually("the confirmed pruning happens", [&] { return !member().has(config_map("dropped")); });
}

TEST_F(Guard, AWorkThatDeletesNothingIsNotHeld) {
  start_agent();
  withdraw(deliver("first", {config_map("first")}));
  withdraw(deliver("kept", {annotated(config_map("kept"), work::kKeep, "true")}));
  EXPECT_EQ(live_value("kept"), "wanted");
}

TEST_F(Deletion, WithNoStoreWhatWasOnlyReadIsStillNotPruned) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("handed-back"), config_map("other")});
  revise(work, {annotated(config_map("handed-back"), work::kUpdateStrategy, "ReadOnly"), config_map("other")});
  await_applied(work);
  agent.stop();
  revise(work, {config_map("other")});
  start_agent({"--state-directory", scratch.path() / "new"});
  await_applied(work);
  EXPECT_EQ(live_value("handed-back"), "wanted");
}

}  // namespace
}  // namespace e2e
