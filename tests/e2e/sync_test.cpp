#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

class Sync : public Site {};

TEST_F(Sync, AWorkIsCreatedUpdatedRepairedAndDeleted) {
  Agent& agent = start_agent();
  const Json work = deliver("settings", {config_map("settings", "first")});
  EXPECT_EQ(live_value("settings"), "first");

  await_applied(revise(work, {config_map("settings", "second")}));
  EXPECT_EQ(live_value("settings"), "second");
  EXPECT_LE(agent.metric("worksync_drift_repairs_total"), 0);

  member().patch(config_map("settings"), setting({"data", "value"}, "edited"));
  eventually("the edit is undone", [&] { return live_value("settings") == "second"; });
  eventually("the repair is counted", [&] { return agent.metric("worksync_drift_repairs_total") == 1; });
  member().remove(config_map("settings"));
  eventually("the object is back", [&] { return live_value("settings") == "second"; });

  withdraw(work);
  EXPECT_FALSE(member().has(config_map("settings")));
  EXPECT_EQ(agent.stop(), 0);
}

TEST_F(Sync, ANewWorkCostsOneWriteOnEachServerAndARestartNone) {
  Agent& agent = start_agent();
  eventually("the cluster is registered", [&] { return !hub().list(work::kClusterApiVersion, "Cluster").empty(); });
  deliver("first", {deployment("first")});
  stays("the first Work stands", [&] { return member().has(deployment("first")); }, 500ms);

  forget_requests();
  deliver("second", {deployment("second")});
  stays("nothing more is written", [&] { return writes(member()).size() + writes(hub()).size() <= 2; }, 1s);
  EXPECT_THAT(writes(member()), SizeIs(1));
  EXPECT_THAT(writes(hub()), SizeIs(1));

  agent.stop();
  forget_requests();
  Agent& again = start_agent();
  eventually("both Works are judged", [&] { return again.metric(R"(worksync_works{state="applied"})") == 2; });
  EXPECT_THAT(writes(member()), IsEmpty());
  EXPECT_THAT(writes(hub()), IsEmpty());
}

TEST_F(Sync, OtherPeoplesLabelsAndFinalizersAreNotDriftAndSurviveAnUpdate) {
  start_agent();
  const Json work = deliver("web", {deployment("web")});
  forget_requests();
  member().patch(deployment("web"), base::parse_json(R"({"metadata": {
      "labels": {"team": "a"}, "annotations": {"note": "b"}, "finalizers": ["example.com/hold"]}})"));
  stays("nothing is repaired", [&] { return writes(member()).empty(); }, 1s);

  await_applied(revise(work, {deployment("web", 3)}));
  const Json live = member().get(deployment("web"));
  EXPECT_EQ(base::integer(live, {"spec", "replicas"}), 3);
  EXPECT_EQ(kube::label(live, "team"), "a");
  EXPECT_EQ(kube::annotation(live, "note"), "b");
  EXPECT_TRUE(kube::has_finalizer(live, "example.com/hold"));
}

TEST_F(Sync, AnUpdateOfAnUntouchedObjectNeedsNoReadAndTheStatusLeavesTheSpecWhole) {
  start_agent();
  // A list of ConfigMaps that began before this one was made would call for a read.
  deliver("first", {config_map("first")});
  member().remove(config_map("first"));
  eventually("their watch is running", [&] { return live_value("first") == "wanted"; });
  const Json work = deliver("settings", {config_map("settings")});
  forget_requests();
  const Json revised = revise(work, {config_map("settings", "revised")});
  const Json applied = await_applied(work);
  EXPECT_EQ(live_value("settings"), "revised");
  EXPECT_EQ(base::at(applied, {"spec"}), base::at(revised, {"spec"}));
  EXPECT_EQ(base::at(applied, {"metadata", "labels"}), base::at(work, {"metadata", "labels"}));
  EXPECT_TRUE(kube::has_finalizer(applied, work::kFinalizer));
  for (const Audited& request : requests(member())) EXPECT_FALSE(request.verb == "get" && request.name == "settings");
}

TEST_F(Sync, AnUpdateSparesAStrangerThatTookThePlaceUnseen) {
  start_agent();
  const Json work = deliver("settings", {config_map("settings")});
  member_link.freeze();
  member().remove(config_map("settings"));
  member().create(config_map("settings", "theirs"));
  revise(work, {config_map("settings", "revised")});
  stays("the link holds the update back", [&] { return live_value("settings") == "theirs"; }, 500ms);
  member_link.mend();
  EXPECT_THAT(await_refusal(work), HasSubstr("already exists"));
  EXPECT_EQ(live_value("settings"), "theirs");
}

TEST_F(Sync, AFieldAddedInTheMemberIsRemoved) {
  start_agent();
  deliver("settings", {config_map("settings")});
  member().patch(config_map("settings"), setting({"data", "extra"}, "local"));
  eventually("the key is gone",
             [&] { return base::fields(member().get(config_map("settings")), {"data"}).size() == 1; });
}

TEST_F(Sync, AHandWrittenWorkIsKnownByItsUid) {
  start_agent();
  Json work = kube::new_object(work::kApiVersion, "Work", work_namespace, "by-hand");
  base::ensure(work, {"spec", "workload", "manifests"}).emplace_array().push_back(config_map("settings"));
  work = await_applied(hub().create(work));

  EXPECT_TRUE(kube::has_finalizer(work, work::kFinalizer));
  const Json live = member().get(config_map("settings"));
  EXPECT_EQ(kube::label(live, work::kPermanentId), kube::uid_of(work));
  EXPECT_EQ(kube::label(live, work::kManaged), "true");
}

TEST_F(Sync, AWorkWaitsForADefinitionAndANamespaceThatOtherWorksBring) {
  start_agent();
  const std::string group = cluster + ".example.com";
  const Json gadget = kube::new_object(group + "/v1", "Gadget", ns + "-late", "one");
  const Json waiting = put_work("gadget", {gadget});
  EXPECT_THAT(await_refusal(waiting), HasSubstr("Gadget"));

  member().define(group, "Gadget");
  deliver("namespace", {namespace_object(ns + "-late")});
  await_applied(waiting);
  EXPECT_TRUE(member().has(gadget));
}

TEST_F(Sync, ARejectedManifestDoesNotHoldUpItsNeighbours) {
  Agent& agent = start_agent();
  const Json work = put_work("mixed", {deployment("broken", -1), config_map("fine")});
  EXPECT_THAT(await_refusal(work), testing::AllOf(HasSubstr("(1/2)"), HasSubstr("spec.replicas")));
  EXPECT_EQ(live_value("fine"), "wanted");
  eventually("it counts as failed", [&] { return agent.metric(R"(worksync_works{state="failed"})") == 1; });

  await_applied(revise(work, {deployment("broken", 1), config_map("fine")}));
  eventually("it no longer does", [&] { return agent.metric(R"(worksync_works{state="failed"})") == 0; });
}

TEST_F(Sync, EachManifestHasItsOwnStatusAndHealthFollowsTheMember) {
  start_agent();
  const Json work = deliver("web", {config_map("settings"), deployment("web")});
  const auto health = [&](int ordinal) {
    return std::string(base::text(manifest_status(hub().get(work), ordinal), {"health"}));
  };
  EXPECT_EQ(health(0), "Healthy");
  EXPECT_EQ(health(1), "Unhealthy");

  member().patch_status(deployment("web"), base::parse_json(R"({"observedGeneration": 1, "replicas": 2,
      "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2})"));
  eventually("the rollout is reported", [&] { return health(1) == "Healthy"; });
  EXPECT_EQ(base::integer(manifest_status(hub().get(work), 1), {"status", "availableReplicas"}), 2);

  const Json reordered = await_applied(revise(work, {deployment("web"), config_map("settings")}));
  EXPECT_EQ(base::text(manifest_status(reordered, 0), {"identifier", "kind"}), "Deployment");
  EXPECT_THAT(base::items(reordered, {"status", "manifestStatuses"}), SizeIs(2));
}

TEST_F(Sync, AStatusThatSomeoneWipedIsWrittenAgain) {
  start_agent();
  const Json work = deliver("settings", {config_map("settings")});
  hub().patch_status(work, base::parse_json(R"({"conditions": null, "manifestStatuses": null})"));
  EXPECT_FALSE(manifest_status(await_applied(work)).is_null());
}

}  // namespace
}  // namespace e2e
