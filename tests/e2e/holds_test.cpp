// Pauses and change windows.
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Holds : public Site {
 protected:
  void edit(std::string_view name, std::string_view value) {
    member().patch(config_map(name), setting({"data", "value"}, value));
  }
  void await_value(std::string_view name, std::string_view value) {
    eventually(fmt::format("{} is '{}'", name, value), [&] { return live_value(name) == value; });
  }
  Agent& restart(Agent& agent, std::chrono::seconds window_opens_in, const Command& flags = {}) {
    agent.stop();
    base::ensure(settings, {"changeWindows"}) = window_opening_in(window_opens_in);
    return start_agent(flags);
  }
  Command another_node() { return {"--state-directory", scratch.path() / "another-node"}; }
};

TEST_F(Holds, APauseByAnObjectsNameHoldsItsWorkAndShowsEverywhere) {
  Agent& agent = start_agent();
  const Json work = deliver("hashed-name", {config_map("till"), deployment("web")});
  deliver("other", {config_map("other")});
  const Finished paused = run_command({"pause", "cm/till", "--reason", "till 3 \"down\"\x1b[31m"});
  EXPECT_EQ(paused.output, "Paused Work hashed-name until worksync resume.\n");
  edit("till", "hot-fix");
  edit("other", "edited");
  revise(work, {config_map("till", "next")});
  EXPECT_THAT(await_hold(work, "PausedLocally"), HasSubstr("till 3 \"down\""));
  await_value("other", "wanted");
  member().patch_status(deployment("web"), setting({"replicas"}, 2));
  eventually("status is still reported",
             [&] { return base::integer(manifest_status(hub().get(work), 1), {"status", "replicas"}) == 2; });
  EXPECT_EQ(base::integer(kube::condition(hub().get(work), "Applied"), {"observedGeneration"}), 1);
  eventually("it is counted", [&] { return agent.metric(R"(worksync_works_held{reason="PausedLocally"})") == 1; });
  EXPECT_THAT(run_command({"status", "till"}).output,
              testing::AllOf(HasSubstr("Paused"), testing::Not(HasSubstr("\x1b")), testing::Not(HasSubstr("other"))));
  EXPECT_THAT(run_command({"diff"}).output,
              testing::AllOf(HasSubstr("# wait ConfigMap"), HasSubstr("+  value: next"), HasSubstr("then: delete")));
  EXPECT_EQ(live_value("till"), "hot-fix");

  EXPECT_EQ(run_command({"resume", "deploy/web"}).status, 0);
  await_value("till", "next");
  eventually("the prune follows", [&] { return !member().has(deployment("web")); });
}

TEST_F(Holds, AMistypedPauseIsRefusedAndOneWithoutAnAgentIsRecorded) {
  Agent& agent = start_agent();
  deliver("app", {config_map("till")});
  EXPECT_EQ(run_command({"pause", "tilt"}).status, 1);
  for (const Command& wrong : {Command{"pause", "--for", "2"}, Command{"pause", "--for", "0s"}, Command{"pause", ""}})
    EXPECT_EQ(run_command(wrong).status, 2);
  EXPECT_THAT(run_command({"status"}).output, testing::Not(HasSubstr("not running")));
  agent.kill();
  EXPECT_THAT(run_command({"status"}).output, HasSubstr("not running"));
  EXPECT_THAT(run_command({"pause"}).output, HasSubstr("No agent has confirmed"));
  edit("till", "hot-fix");
  start_agent();
  EXPECT_EQ(run_command({"resume", "app"}).status, 1);
  stays("the hot fix stands", [&] { return live_value("till") == "hot-fix"; });
  EXPECT_EQ(run_command({"resume"}).status, 0);
  await_value("till", "wanted");
}

TEST_F(Holds, AnAnnotationMadeWhileTheAgentWasDownHoldsTheWorksOtherObjectsToo) {
  Agent& agent = start_agent();
  const Json work = deliver("app", {config_map("first"), deployment("last")});
  agent.stop();
  edit("first", "hot-fix");
  member().patch(deployment("last"), annotated({}, work::kPaused, ""));
  start_agent();
  EXPECT_THAT(await_hold(work, "PausedLocally"), HasSubstr("Deployment " + ns + "/last"));
  hub().remove(work);
  await_hold(work, "PausedLocally");
  stays("nothing is repaired or deleted", [&] { return live_value("first") == "hot-fix"; });
  member().patch(deployment("last"), setting({"metadata", "annotations", work::kPaused}, nullptr));
  eventually("the deletion follows", [&] { return !hub().has(work) && live_value("first").empty(); }, 10s);
}

TEST_F(Holds, TheHubCannotPauseAndOtherWorksKeepOffWhatIsPaused) {
  start_agent();
  const Json space = deliver("space", {overwriting(namespace_object(ns))});
  const Json work = deliver("app", {annotated(config_map("till"), work::kPaused, "exported")});
  EXPECT_EQ(condition_status(work, "Dispatching"), "True");
  EXPECT_EQ(kube::annotation(member().get(config_map("till")), work::kPaused), "");
  run_command({"pause", "app"});
  EXPECT_THAT(await_refusal(put_work("taker", {overwriting(config_map("till", "taken"))})), HasSubstr("paused"));
  withdraw(space);
  EXPECT_EQ(live_value("till"), "wanted");
  EXPECT_FALSE(kube::is_terminating(member().get(namespace_object(ns))));
}

TEST_F(Holds, OutsideTheWindowTheRevisionInForceIsKeptWholeAndADeletedWorkIsRepaired) {
  Agent& first = start_agent();
  const Json work = deliver("app", {config_map("changed"), config_map("dropped")});
  const Json doomed = deliver("doomed", {config_map("doomed")});
  const Json same = deliver("same", {config_map("same")});
  Agent& closed = restart(first, 6h);
  revise(work, {config_map("added"), config_map("changed", "next")});
  hub().remove(doomed);
  const Json never = put_work("never", {config_map("never")});
  for (const Json& each : {work, doomed, never})
    EXPECT_THAT(await_hold(each, "OutsideChangeWindow"), HasSubstr("+00:00"));
  withdraw(never);
  EXPECT_EQ(condition_status(hub().get(same), "Dispatching"), "True");
  for (const char* name : {"changed", "dropped", "doomed"}) member().remove(config_map(name));
  for (const char* name : {"changed", "dropped", "doomed"}) await_value(name, "wanted");
  EXPECT_EQ(live_value("added"), "");
  EXPECT_EQ(base::integer(kube::condition(hub().get(work), "Ready"), {"observedGeneration"}), 1);
  EXPECT_EQ(closed.metric("worksync_change_window_open"), 0);
  EXPECT_THAT(run_command({"status"}).output, testing::AllOf(HasSubstr("closed until"), HasSubstr("Waiting")));
  EXPECT_THAT(run_command({"diff", "added"}).output, HasSubstr("change window"));

  restart(closed, -10min);
  await_applied(work);
  eventually("the deletions follow", [&] { return live_value("dropped").empty() && !hub().has(doomed); });
}

TEST_F(Holds, ANewStoreRepairsWhatTheStatusVouchesForAndWritesNothingElse) {
  Agent& first = start_agent();
  const Json behind = deliver("behind", {config_map("behind"), config_map("dropped")});
  deliver("settled", {config_map("settled")});
  Agent& closed = restart(first, 6h);
  await_hold(revise(behind, {config_map("behind", "next")}), "OutsideChangeWindow");
  Agent& moved = restart(closed, 6h, another_node());
  edit("behind", "edited");
  edit("settled", "edited");
  await_value("settled", "wanted");
  stays("it has no revision for the other",
        [&] { return live_value("behind") == "edited" && live_value("dropped") == "wanted"; });
  restart(moved, -10min, another_node());
  await_value("behind", "next");
  await_value("dropped", "");
}

TEST_F(Holds, AHubThatTakesItsChangeBackWaitsForNoWindow) {
  Agent& first = start_agent();
  const Json work = deliver("app", {config_map("till")});
  restart(first, 6h);
  await_hold(revise(work, {config_map("till", "next")}), "OutsideChangeWindow");
  EXPECT_EQ(condition_status(await_applied(revise(work, {config_map("till")})), "Dispatching"), "True");
}

TEST_F(Holds, AWindowOpensWithTheHubAwayAlsoForKarmadasTemplates) {
  const auto release = [&](std::string_view number) {
    return annotated(config_map("till", number), work::kTemplateGeneration, number);
  };
  Agent& first = start_agent();
  const Json work = deliver("app", {release("1")});
  Agent& closed = restart(first, 6h);
  await_hold(revise(work, {release("2")}), "OutsideChangeWindow");
  hub_link.cut();
  restart(closed, -10min);
  await_value("till", "2");
}

TEST_F(Holds, APauseAndItsEndDoNotLiftTheGuardsBlockOnARecreation) {
  settings.as_object()["deletionGuard"] = base::Object{{"limit", 1}, {"window", "2s"}};
  const auto fixed = [&](std::string_view value) {
    return annotated(merged(config_map("fixed", value), setting({"immutable"}, true)), work::kRecreate, "true");
  };
  start_agent();
  const Json work = deliver("app", {fixed("1")});
  withdraw(deliver("first", {config_map("first")}));
  revise(work, {fixed("2")});
  eventually("it is blocked", [&] { return condition_reason(hub().get(work), "Deleted") == "DeletionHeld"; });
  run_command({"pause"});
  await_hold(work, "PausedLocally");
  stays("the guard's window passes", [&] { return live_value("fixed") == "1"; }, 2s);
  run_command({"resume"});
  stays("it is still blocked", [&] { return live_value("fixed") == "1"; });
}

TEST_F(Holds, FixingAnOverrideDoesNotSkipADependency) {
  const auto write_override = [&](std::string_view path) {
    scratch.write(
        "overrides/all.yaml",
        fmt::format("{{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: {{name: "
                    "a}}, spec: {{overrideRules: [{{overriders: {{plaintext: [{{path: {}, operator: add, "
                    "value: x}}]}}}}]}}}}",
                    path));
  };
  write_override("/no/such/path");
  start_agent({"--overrides", scratch.path() / "overrides"});
  const Json work = put_work("app", {annotated(config_map("till"), work::kDependsOn, "Job/migrate")});
  EXPECT_THAT(await_refusal(work), HasSubstr("/no/such"));
  write_override("/data/site");
  await_hold(work, "WaitingForDependency");
  EXPECT_EQ(live_value("till"), "");
}

TEST_F(Holds, AppliedNamesTheSitesOverridesThatChangedAManifest) {
  const auto policy = [](std::string_view name, std::string_view value) {
    return fmt::format(
        "---\n{{apiVersion: policy.karmada.io/v1alpha1, kind: ClusterOverridePolicy, metadata: {{name: {}}}, spec: {{"
        "overrideRules: [{{overriders: {{plaintext: [{{path: /data/value, operator: replace, value: {}}}]}}}}]}}}}\n",
        name, value);
  };
  scratch.write("overrides/all.yaml", policy("a-idle", "wanted") + policy("b-local", "local"));
  start_agent({"--overrides", scratch.path() / "overrides"});
  EXPECT_THAT(condition_message(deliver("app", {config_map("till")}), "Applied"),
              testing::EndsWith("/till: changed by the site's ClusterOverridePolicy b-local"));
}

}  // namespace
}  // namespace e2e
