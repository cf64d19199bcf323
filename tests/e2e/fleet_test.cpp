#include <boost/algorithm/string/replace.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

// Only this test's own cluster has an agent. The other sites never call in.
class Fleet : public Site {
 protected:
  std::string add_site(std::string_view suffix, std::string_view ring = "1") {
    const std::string name = fmt::format("{}-{}", cluster, suffix);
    Json site = kube::new_object(work::kClusterApiVersion, "Cluster", "", name);
    kube::set_label(site, "ring", ring);
    hub().create(site);
    return name;
  }

  Agent& start_registered(const Command& flags = {}) {
    Agent& agent = start_agent(flags);
    eventually("the Cluster is registered",
               [&] { return hub().has(kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster)); });
    return agent;
  }

  // The hub is found by $KUBECONFIG.
  static Command on_hub(const Command& arguments) {
    Command command{"env", "KUBECONFIG=" + hub().admin_kubeconfig().string(), worksync_binary()};
    command.insert(command.end(), arguments.begin(), arguments.end());
    return command;
  }

  Command publishing(const std::vector<Json>& objects, const Command& flags = {}) {
    const Json list = base::Object{{"kind", "List"}, {"items", base::Array(objects.begin(), objects.end())}};
    Command command =
        on_hub({"publish", scratch.write("in.json", base::to_json(list)), "--set", cluster, "--propagate-all"});
    command.insert(command.end(), flags.begin(), flags.end());
    return command;
  }
  Finished try_publish(const std::vector<Json>& objects, const Command& flags = {}) {
    return run_to_end(publishing(objects, flags));
  }
  std::string publish(const std::vector<Json>& objects, const Command& flags = {}) {
    return output_of(publishing(objects, flags));
  }

  static Json work_at(std::string_view site, const Json& object) {
    return hub().get(kube::new_object(work::kApiVersion, "Work", work::execution_space(site), work::name_for(object)));
  }
  // Of a ConfigMap, or "pruned".
  std::string wanted_at(std::string_view site, std::string_view name) {
    const Json found = work_at(site, config_map(name));
    if (found.is_null() || kube::is_terminating(found)) return "pruned";
    return std::string(base::text(base::items(found, {"spec", "workload", "manifests"}).at(0), {"data", "value"}));
  }
  bool has_binding(const std::string& name) {
    return hub().has(kube::new_object("work.karmada.io/v1alpha2", "ResourceBinding", ns, name + "-configmap"));
  }
  static Json row_of(const std::string& site) {
    return base::items(base::parse_json(output_of(on_hub({"fleet", site, "-o", "json"}))), {"clusters"}).at(0);
  }
};

Json table_of(const base::Object& sites) {
  Json table = kube::new_object("worksync.io/v1alpha1", "SiteValues", "", "shops");
  base::ensure(table, {"sites"}) = sites;
  return table;
}

TEST_F(Fleet, AMissingValueStopsEveryWriteAndAChangedOneWritesOnlyItsSite) {
  const std::string a = add_site("a", cluster);
  const std::string b = add_site("b", cluster);
  const std::string c = add_site("c", cluster);
  const Command ours{"--clusters", "ring=" + cluster};
  const Json settings_map = config_map("settings", "${site:store}");
  base::Object rows;
  rows[a] = base::Object{{"store", "004"}};
  const Finished refused = try_publish({settings_map, table_of(rows)}, ours);
  EXPECT_EQ(refused.status, 1);
  EXPECT_THAT(refused.log, HasSubstr(fmt::format("for 2 sites: {}, {}\n", b, c)));
  EXPECT_EQ(wanted_at(a, "settings"), "pruned");
  EXPECT_FALSE(has_binding("settings"));

  rows[b] = base::Object{{"store", "1.10"}};
  rows[c] = base::Object{{"store", "no"}};
  publish({settings_map, table_of(rows)}, ours);
  EXPECT_EQ(wanted_at(a, "settings") + wanted_at(b, "settings") + wanted_at(c, "settings"), "0041.10no");
  rows[b] = base::Object{{"store", "17"}};
  const std::string said = publish({settings_map, table_of(rows)}, ours);
  EXPECT_THAT(said, testing::AllOf(HasSubstr("0 created, 1 updated"), HasSubstr(b), testing::Not(HasSubstr(a)),
                                   testing::Not(HasSubstr(c))));
  EXPECT_EQ(wanted_at(b, "settings"), "17");
}

TEST_F(Fleet, ADiffShowsEachChangeOnceAndWritesNothing) {
  const std::string first = add_site("0", cluster);
  for (int i = 1; i < 7; ++i) add_site(std::to_string(i), cluster);
  const auto key = [&](std::string_view password) {
    Json secret = kube::new_object("v1", "Secret", ns, "key");
    base::ensure(secret, {"stringData", "password"}) = password;
    return secret;
  };
  Command flags{"--clusters", "ring=" + cluster, "--prune"};
  const std::vector<Json> before{config_map("kept", "mode-old"), config_map("dropped"), key("ledger-old")};
  const std::vector<Json> after{config_map("kept", "mode-new"), key("ledger-${site:name}")};
  publish(before, flags);
  flags.emplace_back("--diff");
  EXPECT_EQ(try_publish(after, flags).status, 2);
  flags.emplace_back("--dry-run");
  EXPECT_THAT(publish(before, flags), testing::StartsWith("0 created, 0 updated"));
  const std::string text = publish(after, flags);
  EXPECT_THAT(text, HasSubstr(fmt::format("# PRUNE ConfigMap {}/dropped at 7 sites: {}, ", ns, first)));
  EXPECT_THAT(text, HasSubstr("-  value: mode-old\n+  value: mode-new\n"));
  EXPECT_EQ(text.find("mode-new"), text.rfind("mode-new"));
  EXPECT_THAT(text, testing::Not(HasSubstr("ledger")));

  flags.insert(flags.end(), {"--output", "json"});
  const Json shown = base::parse_json(publish(after, flags));
  std::vector<std::string> changes;
  for (const auto& each : base::items(shown, {"changes"})) {
    changes.push_back(fmt::format("{} {} {} {}", base::text(each, {"action"}), base::text(each, {"object"}),
                                  base::integer(each, {"sites"}), base::items(each, {"firstSites"}).size()));
  }
  EXPECT_THAT(changes, testing::ElementsAre("update ConfigMap " + ns + "/kept 7 5", "update Secret " + ns + "/key 7 5",
                                            "publish a new release 7 5", "prune ConfigMap " + ns + "/dropped 7 5"));
  EXPECT_EQ(wanted_at(first, "kept") + " " + wanted_at(first, "dropped"), "mode-old wanted");
}

TEST_F(Fleet, ASiteThatWasAwayForAReleaseAndItsRollbackKeepsItsObjects) {
  Agent& agent = start_registered();
  const std::vector<Json> first{config_map("settings", "a"), config_map("only-in-a")};
  publish(first, {"--wait", "30s"});
  const Json before = member().get(config_map("only-in-a"));
  agent.stop();
  publish({config_map("settings", "b"), config_map("only-in-b")}, {"--prune"});
  EXPECT_THAT(publish(first, {"--prune"}), HasSubstr("in place of one that its site had yet to delete"));

  start_agent();
  eventually("all is ready and the other release has gone", [&] {
    const Json row = row_of(cluster);
    return base::integer(row, {"works", "ready"}) == 2 && base::integer(row, {"works", "total"}) == 2;
  });
  EXPECT_EQ(member().get(before), before);
  EXPECT_EQ(live_value("settings"), "a");
  EXPECT_EQ(live_value("only-in-b"), "");
  publish({config_map("settings", "a")}, {"--prune"});
  eventually("the successor can be pruned", [&] { return !member().has(before); });
}

TEST_F(Fleet, AWrittenWorkThatComesBackSmallerLeavesNothingBehind) {
  const auto written = [](const base::Array& manifests) {
    return merged(kube::new_object(work::kApiVersion, "Work", "", "both"),
                  setting({"spec", "workload", "manifests"}, manifests));
  };
  Agent& agent = start_registered();
  publish({written({config_map("kept"), config_map("dropped")})}, {"--wait", "30s"});
  const Json before = member().get(config_map("kept"));
  agent.stop();
  publish({}, {"--prune"});
  publish({written(base::Array(1, config_map("kept")))});
  start_agent();
  eventually("what only the old Work had goes", [&] { return live_value("dropped").empty(); });
  EXPECT_EQ(kube::uid_of(member().get(before)), kube::uid_of(before));
}

TEST_F(Fleet, APrunedWorkStaysIfItsSuccessorIsRefused) {
  const std::string site = add_site("away");
  publish({config_map("a")});
  publish({}, {"--prune"});
  EXPECT_EQ(try_publish({config_map("a", std::string(4 << 20, 'x'))}).status, 1);
  EXPECT_TRUE(kube::has_finalizer(work_at(site, config_map("a")), work::kFinalizer));
}

TEST_F(Fleet, ARingGetsAReleaseAndItsPruneAloneAndTheLastOneTakesTheBinding) {
  const std::string canary = add_site("canary", "0");
  const std::string rest = add_site("rest");
  publish({config_map("settings", "a"), config_map("old")});
  publish({config_map("settings", "b")}, {"--prune", "--clusters", "ring in (0)"});
  EXPECT_EQ(wanted_at(canary, "settings") + " " + wanted_at(canary, "old"), "b pruned");
  EXPECT_EQ(wanted_at(rest, "settings") + " " + wanted_at(rest, "old"), "a wanted");
  EXPECT_TRUE(has_binding("old"));
  publish({config_map("settings", "b")}, {"--prune", "--clusters", "ring!=0"});
  EXPECT_EQ(wanted_at(rest, "settings") + " " + wanted_at(rest, "old"), "b pruned");
  EXPECT_FALSE(has_binding("old"));

  const auto unmatched = try_publish({}, {"--prune", "--clusters", "ring=9"});
  EXPECT_EQ(unmatched.status, 1);
  EXPECT_THAT(unmatched.log, HasSubstr("ring=9"));
  EXPECT_EQ(try_publish({}, {"--prune", "--clusters", ""}).status, 2);
  EXPECT_EQ(wanted_at(rest, "settings"), "b");
}

TEST_F(Fleet, ARingGetsItsShareOfTheWholeFleetsReplicas) {
  const std::string canary = add_site("canary", "0");
  add_site("rest");
  const Json divided = merged(kube::new_object("policy.karmada.io/v1alpha1", "PropagationPolicy", ns, "divided"),
                              base::parse_json(R"({"spec": {
      "resourceSelectors": [{"apiVersion": "apps/v1", "kind": "Deployment"}],
      "placement": {"replicaScheduling": {"replicaSchedulingType": "Divided"}}}})"));
  publish({deployment("web", 6), divided}, {"--clusters", "ring=0"});
  const Json made = work_at(canary, deployment("web"));
  EXPECT_EQ(base::integer(base::items(made, {"spec", "workload", "manifests"}).at(0), {"spec", "replicas"}), 3);
}

TEST_F(Fleet, TheWorksOfAClusterThatLeftArePrunedOnlyWithTheWholeFleet) {
  add_site("stays");
  const std::string gone = add_site("gone");
  publish({config_map("a")});
  hub().erase(kube::new_object(work::kClusterApiVersion, "Cluster", "", gone));
  publish({config_map("a")}, {"--prune", "--clusters", "ring=1"});
  EXPECT_EQ(wanted_at(gone, "a"), "wanted");
  publish({config_map("a")}, {"--prune"});
  EXPECT_EQ(wanted_at(gone, "a"), "pruned");
}

TEST_F(Fleet, WaitingEndsWithThisGenerationsReadinessOrNamesWhatIsMissing) {
  start_registered();
  Process waiting(publishing({deployment("web")}, {"--wait", "60s"}));
  eventually("it is applied", [&] { return member().has(deployment("web")); });
  stays("publish waits", [&] { return waiting.running(); }, 500ms);
  member().patch_status(
      deployment("web"),
      base::parse_json(
          R"({"observedGeneration": 1, "replicas": 2, "updatedReplicas": 2, "readyReplicas": 2, "availableReplicas": 2})"));
  EXPECT_EQ(waiting.wait(), 0);

  const std::string away = add_site("away");
  const auto late = try_publish({deployment("web", 2, "nginx:1.28")}, {"--wait", "3s"});
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.log, testing::ContainsRegex(fmt::format("{}: Progressing: .*Deployment {}/web", cluster, ns)));
  EXPECT_THAT(late.log, HasSubstr(fmt::format("{} (not connected, last seen never): Behind", away)));
}

TEST_F(Fleet, AWorkThatWaitsForADependencyIsHeldAndHasNotArrived) {
  start_registered();
  const std::vector<Json> objects{annotated(config_map("late"), work::kDependsOn, "ConfigMap/of-the-site")};
  publish(objects);
  eventually("it is held", [&] { return base::integer(row_of(cluster), {"works", "held"}) == 1; });
  EXPECT_THAT(try_publish(objects, {"--wait", "1s"}).log, HasSubstr("of-the-site"));
  member().create(config_map("of-the-site"));
  EXPECT_THAT(publish(objects, {"--wait", "30s"}), HasSubstr("1 of 1 sites ready"));
}

TEST_F(Fleet, AWatchThatLosesTheHubSaysSoAndBlamesNoSite) {
  start_registered({"--cluster-lease-duration=3s"});
  Relay link(hub().port());
  const std::string direct = base::read_file(hub().admin_kubeconfig());
  const auto relayed =
      scratch.write("relayed.kubeconfig",
                    boost::replace_first_copy(direct, hub().url(), fmt::format("https://127.0.0.1:{}", link.port())));
  eventually("it is connected", [&] { return base::flag(row_of(cluster), {"connected"}); });
  Process watching(on_hub({"fleet", "--watch", "--karmada-kubeconfig", relayed}));
  const auto printed = [&](std::string_view text) { return watching.output().find(text) != std::string::npos; };
  eventually("it shows the site", [&] { return printed("Connected: 1"); });
  link.cut();
  eventually("it warns", [&] { return watching.logged("waiting for the hub"); });
  stays("the site is not called away", [&] { return !printed("Connected: 0"); }, 4s);
  add_site("new");
  link.mend();
  eventually("it goes on", [&] { return printed("Sites: 2. Connected: 1"); });
}

TEST_F(Fleet, AnInterruptedPublishIsFinishedByTheNextAndAThirdWritesNothing) {
  constexpr int kSites = 40;
  for (int i = 0; i < kSites; ++i) add_site(std::to_string(i));
  const std::vector<Json> objects{config_map("a"), config_map("b"), config_map("c"), config_map("d")};
  Process first(publishing(objects));
  eventually("it has begun", [&] { return wanted_at(cluster + "-0", "a") == "wanted"; });
  first.kill();
  publish(objects);
  EXPECT_EQ(publish(objects), fmt::format("0 created, 0 updated, {} unchanged, 0 pruned\n", (kSites + 1) * 4));
  // More sites than get a watch or a list of their own.
  EXPECT_THAT(try_publish(objects, {"--wait", "1s"}).log, HasSubstr("0 of 40 sites ready"));
  EXPECT_THAT(output_of(on_hub({"fleet"})), HasSubstr("Sites: 40. Connected: 0. With every Work ready: 0."));
}

TEST_F(Fleet, ANamespaceOfTwoSetsStaysUntilBothHaveDroppedIt) {
  start_registered();
  const Json shared = namespace_object(ns + "-shared");
  const std::string other = cluster + "-other";
  publish({merged(shared, setting({"metadata", "labels", "first"}, "1"))}, {"--wait", "30s"});
  publish({merged(shared, setting({"metadata", "labels", "second"}, "2"))}, {"--set", other, "--wait", "30s"});
  EXPECT_EQ(kube::label(member().get(shared), "first"), "1");
  EXPECT_EQ(kube::label(member().get(shared), "second"), "2");

  publish({}, {"--prune", "--wait", "30s"});
  eventually("the first set's Work goes", [&] { return work_at(cluster, shared).is_null(); });
  EXPECT_FALSE(kube::is_terminating(member().get(shared)));
  publish({}, {"--set", other, "--prune"});
  eventually("it goes", [&] { return kube::is_terminating(member().get(shared)); });
}

TEST_F(Fleet, AMemberThatIsEditedOrDeletedOnTheHubIsCountedAndPutBackWithOrWithoutItsAgent) {
  Agent& agent = start_registered();
  const std::vector<Json> input{config_map("a"), config_map("b")};
  const auto counted = [&](std::string_view state) {
    const Json all = base::parse_json(output_of(on_hub({"fleet", "-o", "json"})));
    return base::integer(base::items(all, {"clusters"}).at(0), {"works", state});
  };
  const auto edit = [&](const Json& spec) { hub().patch(work_at(cluster, input[0]), setting({"spec"}, spec)); };
  publish(input, {"--wait", "20s"});
  EXPECT_EQ(counted("ready"), 2);
  edit(base::Object{{"suspendDispatching", true}});
  eventually("the suspension is counted", [&] { return counted("held") == 1 && counted("ready") == 1; });
  publish(input, {"--wait", "20s"});
  eventually("both are ready again", [&] { return counted("ready") == 2; });

  agent.stop();
  edit(base::Object{{"workload", {{"manifests", base::Array{config_map("a", "edited")}}}}});
  hub().erase(work_at(cluster, input[1]));
  publish(input);
  EXPECT_EQ(wanted_at(cluster, "a"), "wanted");
  EXPECT_EQ(wanted_at(cluster, "b"), "wanted");
}

TEST_F(Fleet, WaitingCanDoWithoutAShareOfTheSites) {
  start_registered();
  const std::string away = add_site("away");
  EXPECT_EQ(try_publish({config_map("a")}, {"--wait", "2s", "--min-ready", "51%"}).status, 1);
  const auto enough = try_publish({config_map("a")}, {"--wait", "30s", "--min-ready", "50%"});
  EXPECT_EQ(enough.status, 0);
  EXPECT_THAT(enough.log, HasSubstr(away));
  for (const char* share : {"50", "0%", "101%", "nan%"})
    EXPECT_EQ(try_publish({}, {"--wait", "1s", "--min-ready", share}).status, 2) << share;
}

TEST_F(Fleet, WaitingEndsWithARollbackAndTheHistoryTellsOfIt) {
  start_registered();
  publish({config_map("a")}, {"--release", "v1", "--message", "ticket 1", "--wait", "30s"});
  const auto failed = try_publish({config_map("a", "new"), deployment("web")},
                                  {"--release", "v2", "--rollback-after", "2s", "--wait", "1h"});
  EXPECT_THAT(failed.log, HasSubstr(cluster + ": RolledBack: "));
  EXPECT_THAT(output_of(on_hub({"fleet"})), HasSubstr(cluster + "=v1 (v2 RolledBack)"));
  EXPECT_THAT(output_of(on_hub({"fleet", cluster})),
              testing::ContainsRegex("v2 +20.*admin +RolledBack\n.*v1 +20.*admin +Ready +ticket 1\n"));
}

TEST_F(Fleet, KnowsTheInputsLabelsAndTheAgentsVersion) {
  start_registered();
  Json site = kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster);
  publish({merged(site, setting({"metadata", "labels", "city"}, "oslo"))});
  EXPECT_THAT(output_of(on_hub({"fleet", "--clusters", "city=oslo"})), HasSubstr("Sites: 1."));
  publish({site});
  EXPECT_EQ(kube::label(hub().get(site), "city"), "");
  const Json version = base::at(base::parse_json(output_of({worksync_binary(), "version", "-o", "json"})), {"version"});
  eventually("the version is known", [&] { return base::at(row_of(cluster), {"agentVersion"}) == version; });
}

TEST_F(Fleet, ShowsEachSiteAndItsCausesAndFollowsChanges) {
  Agent& agent = start_registered({"--cluster-lease-duration=3s"});
  const std::string away = add_site("away");
  Process watching(on_hub({"fleet", "--watch", "-o", "json"}));
  const auto latest = [&](std::size_t row) {
    const std::string printed = watching.output();
    const auto lines = base::split(printed.substr(0, printed.rfind('\n') + 1), '\n');
    return lines.empty() ? Json() : base::items(base::parse_json(lines.back()), {"clusters"}).at(row);
  };
  publish({config_map("fine"), merged(deployment("broken"), setting({"spec", "selector"}, nullptr))});
  eventually("the sites are told apart", [&] {
    return base::flag(latest(0), {"connected"}) && base::integer(latest(0), {"works", "failed"}) == 1 &&
           base::integer(latest(0), {"works", "ready"}) == 1 && base::integer(latest(1), {"works", "behind"}) == 2;
  });
  EXPECT_THAT(output_of(on_hub({"fleet", cluster})), testing::ContainsRegex("Deployment .*/broken +failed .*selector"));
  EXPECT_THAT(output_of(on_hub({"fleet", "--clusters", "ring=1"})),
              testing::ContainsRegex(away + " +no +never +0 +0 +2 +0 +0 .*Behind.*Sites: 1"));
  EXPECT_THAT(run_to_end(on_hub({"fleet", away + "y"})).log, HasSubstr("the nearest is " + away));

  agent.stop();
  eventually("its Lease runs out", [&] { return !base::flag(latest(0), {"connected"}); });
  EXPECT_FALSE(base::flag(row_of(cluster), {"connected"}));
}

TEST_F(Fleet, KubectlKnowsKarmadasShortNames) {
  const std::string site = add_site("away");
  publish({config_map("settings")});
  const auto row = testing::ContainsRegex("ConfigMap +settings +" + cluster);
  EXPECT_THAT(hub().kubectl({"get", "wk", "-n", work::execution_space(site)}), row);
  EXPECT_THAT(hub().kubectl({"get", "rb", "-n", ns}), row);
}

}  // namespace
}  // namespace e2e
