// Objects that must go before others can: for an immutable change, for a successor, or for their operator.
#include "tests/e2e/harness/admission.hpp"
#include "tests/e2e/harness/site.hpp"
#include "tests/support/yaml.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using support::yaml;
using testing::HasSubstr;

class Lifecycle : public Site {
 protected:
  [[nodiscard]] Json frozen(std::string_view name, std::string_view value) const {
    return merged(config_map(name, value), setting({"immutable"}, true));
  }
  static Json recreating(Json manifest) { return annotated(std::move(manifest), work::kRecreate, "true"); }
  static void set_finalizers(const Json& object, std::string_view list) {
    member().patch(object, setting({"metadata", "finalizers"}, yaml(list)));
  }
  static void await_message(const Json& work, std::string_view type, std::string_view text) {
    eventually(text, [&] { return condition_message(hub().get(work), type).find(text) != std::string::npos; });
  }
  [[nodiscard]] Json kiln() const { return kube::new_object(cluster + ".example.com/v1", "Kiln", ns, "one"); }
  std::string diff_of(const Json& work, const std::vector<Json>& manifests, Agent& agent) {
    agent.stop();
    revise(work, manifests);
    return run_command({"diff"}).output;
  }
};

TEST_F(Lifecycle, AnImmutableChangeIsForeseenAndMadeOnceTheOldObjectHasGone) {
  Agent& first = start_agent();
  const Json work = deliver("prices", {frozen("prices", "2")});
  set_finalizers(config_map("prices"), "[example.com/slow]");
  EXPECT_THAT(diff_of(work, {frozen("prices", "3")}, first),
              HasSubstr("annotate the manifest with worksync.io/recreate"));
  EXPECT_THAT(diff_of(work, {recreating(frozen("prices", "3"))}, first), HasSubstr("# recreate ConfigMap"));
  EXPECT_FALSE(kube::is_terminating(member().get(config_map("prices"))));

  start_agent();
  await_message(work, "Applied", "waits for the finalizers example.com/slow");
  EXPECT_EQ(condition_reason(hub().get(work), "Ready"), "Progressing");
  EXPECT_THAT(run_command({"diff"}).output, HasSubstr("it is being deleted"));
  set_finalizers(config_map("prices"), "[]");
  await_applied(work);
  EXPECT_EQ(live_value("prices"), "3");
}

TEST_F(Lifecycle, TheGuardCountsAndHoldsRecreations) {
  base::ensure(settings, {"deletionGuard", "limit"}) = 1;
  Agent& agent = start_agent();
  const Json first = deliver("first", {frozen("first", "1")});
  const Json second = deliver("second", {frozen("second", "1")});
  await_applied(revise(first, {recreating(frozen("first", "2"))}));
  EXPECT_EQ(agent.metric("worksync_recreations_total"), 1);
  EXPECT_THAT(await_refusal(revise(second, {recreating(frozen("second", "2"))})), HasSubstr("deletion guard"));

  agent.stop();
  std::filesystem::remove_all(scratch.path() / "state");
  start_agent();
  stays("a new count does not lift the hold", [&] { return live_value("second") == "1"; });
  member().patch(config_map("second"), setting({"metadata", "annotations", work::kConfirmDeletion}, "true"));
  EXPECT_EQ(condition_status(await_applied(second), "Deleted"), "");
  EXPECT_EQ(live_value("second"), "2");
}

TEST_F(Lifecycle, NeitherWhatIsKeptNorAStrangersObjectIsDeletedToBeMadeAgain) {
  start_agent();
  const auto kept = [&](std::string_view value) {
    return annotated(recreating(frozen("kept", value)), work::kKeep, "true");
  };
  EXPECT_THAT(await_refusal(revise(deliver("kept", {kept("1")}), {kept("2")})), HasSubstr("never deleted"));
  member().create(frozen("theirs", "1"));
  EXPECT_THAT(await_refusal(put_work("theirs", {overwriting(recreating(frozen("theirs", "2")))})),
              HasSubstr("not this Work's to delete"));
  EXPECT_EQ(live_value("kept") + live_value("theirs"), "11");
}

TEST_F(Lifecycle, AHostThatADroppedObjectHoldsIsFreedOnlyForAValidSuccessor) {
  const auto ingress = [&](std::string_view name, std::string_view host) {
    return merged(kube::new_object("networking.k8s.io/v1", "Ingress", ns, name),
                  yaml(fmt::format("{{spec: {{rules: [{{host: shop.example.com}}, {{host: {}}}]}}}}", host)));
  };
  Agent& first = start_agent();
  const Json work = deliver("door", {ingress("old", "a.example.com")});
  std::atomic<bool> taken = true;
  const AdmissionWebhook webhook(ns, {"ingresses"}, [&](const Json&) {
    return taken ? deny(400, "host shop.example.com is already defined") : allow();
  });
  EXPECT_THAT(await_refusal(revise(work, {ingress("new", "b.example.com")})),
              HasSubstr(fmt::format("Ingress {}/old, which this Work no longer lists, is in the way", ns)));

  const std::string preview = diff_of(work, {recreating(ingress("new", "b.example.com"))}, first);
  EXPECT_THAT(preview, testing::AllOf(HasSubstr("it is pruned first"), HasSubstr("# delete Ingress")));
  start_agent();
  eventually("the blocker is pruned", [&] { return !member().has(ingress("old", "a")); });
  taken = false;
  await_applied(work);
}

TEST_F(Lifecycle, APortIsNotFreedForASuccessorThatIsInvalid) {
  const auto door = [&](std::string_view name, std::string_view affinity) {
    return recreating(merged(
        kube::new_object("v1", "Service", ns, name),
        yaml(fmt::format("{{spec: {{type: NodePort, sessionAffinity: {}, ports: [{{port: 80, nodePort: 30451}}]}}}}",
                         affinity))));
  };
  start_agent();
  const Json work = deliver("door", {door("old", "None")});
  EXPECT_THAT(await_refusal(revise(work, {door("new", "Sticky")})), HasSubstr("sessionAffinity"));
  EXPECT_TRUE(member().has(door("old", "None")));
  await_applied(revise(work, {door("new", "None")}));
  withdraw(work);
}

TEST_F(Lifecycle, AnOperatorOutlivesItsObjectThroughAPruneARestartAndANewStore) {
  member().define(cluster + ".example.com", "Kiln");
  Agent& first = start_agent();
  const Json work = deliver("kilns", {deployment("operator"), kiln()});
  set_finalizers(kiln(), "[example.com/cool-down]");
  EXPECT_THAT(diff_of(work, {config_map("rest")}, first), HasSubstr(fmt::format("once Kiln {}/one has gone", ns)));

  Agent& second = start_agent();
  await_message(work, "Deleted", "one (finalizers: example.com/cool-down)");
  eventually("it is counted", [&] { return second.metric("worksync_deletions_waiting") == 1; });
  second.kill();
  std::filesystem::remove_all(scratch.path() / "state");
  hub().remove(work);
  start_agent();
  stays("all stays", [&] { return member().has(deployment("operator")) && hub().has(work); });
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("cool-down"));

  set_finalizers(kiln(), "[]");
  eventually("all goes", [&] { return !hub().has(work) && !member().has(deployment("operator")); }, 10s);
}

TEST_F(Lifecycle, AFinalizerThatTheHubWithdrawsLetsItsObjectGo) {
  start_agent();
  const Json work =
      deliver("settings", {merged(config_map("settings"), yaml("{metadata: {finalizers: [a.example/b]}}"))});
  member().remove(config_map("settings"));
  EXPECT_THAT(await_refusal(work), HasSubstr("a.example/b"));
  await_applied(revise(work, {config_map("settings")}));
  EXPECT_FALSE(kube::is_terminating(member().get(config_map("settings"))));
}

TEST_F(Lifecycle, AnObjectHandedToAWorkThatNeverWroteItGoesWithThatWork) {
  const AdmissionWebhook webhook(
      ns, {"configmaps"}, [](const Json& request) { return is_creation(request) ? allow() : deny(403, "frozen"); });
  start_agent();
  const Json first = deliver("first", {config_map("shared")});
  const Json second = await_applied(put_work("second", {config_map("shared")}), "False");
  const Json third = await_applied(put_work("third", {config_map("shared")}), "False");
  withdraw(first);
  withdraw(second);
  EXPECT_TRUE(member().has(config_map("shared")));
  withdraw(third);
  EXPECT_FALSE(member().has(config_map("shared")));
}

TEST_F(Lifecycle, ReadyFollowsARolloutAtNoExtraWriteAndAlsoWithoutTheHub) {
  Agent& first = start_agent();
  const Json work = deliver("app", {config_map("settings"), deployment("app", 1)});
  EXPECT_EQ(condition_reason(work, "Ready"), "Progressing");
  member().patch_status(deployment("app"), yaml(R"({observedGeneration: 1, replicas: 1, updatedReplicas: 1,
                                                     readyReplicas: 1, availableReplicas: 1})"));
  eventually("it is ready", [&] { return condition_status(hub().get(work), "Ready") == "True"; });
  EXPECT_EQ(base::integer(kube::condition(hub().get(work), "Ready"), {"observedGeneration"}), 1);
  const auto reports = [&] { return std::ranges::count(writes(hub()), "works/status", &Audited::resource); };
  eventually("both reports are on record", [&] { return reports() >= 2; });
  EXPECT_EQ(reports(), 2);

  first.stop();
  hub_link.cut();
  const Agent& second = start_agent();
  member().patch_status(deployment("app"), yaml(R"({conditions: [
      {type: Progressing, status: 'False', reason: ProgressDeadlineExceeded, message: too slow}]})"));
  eventually("it is counted", [&] { return second.metric(R"(worksync_works_unready{reason="Failed"})") == 1; });
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("its rollout passed its deadline: too slow"));
}

TEST_F(Lifecycle, ManyReadOnlyObjectsShareAWatchThatSeesEach) {
  std::vector<Json> manifests;
  for (int i = 0; i < 30; ++i) {
    member().create(config_map(fmt::format("theirs-{}", i)));
    manifests.push_back(annotated(config_map(fmt::format("theirs-{}", i)), work::kUpdateStrategy, "ReadOnly"));
  }
  start_agent();
  const Json work = deliver("theirs", manifests);
  member().remove(manifests.back());
  EXPECT_THAT(await_refusal(work), HasSubstr("theirs-29"));
  EXPECT_LE(std::ranges::count(requests(member()), "list", &Audited::verb), 20);
}

}  // namespace
}  // namespace e2e
