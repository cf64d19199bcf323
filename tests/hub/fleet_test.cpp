#include <gmock/gmock.h>

#include "base/yaml.hpp"
#include "hub/cluster_labels.hpp"
#include "hub/fleet_view.hpp"
#include "hub/readiness_wait.hpp"
#include "hub/reading.hpp"
#include "tests/support/scripted_server.hpp"

namespace hub {
namespace {

using base::Json;
using namespace std::chrono_literals;

const base::WallTime kNoon = base::parse_timestamp("2026-01-01T12:00:00Z").value();

Json fleet_yaml(const std::string& text) { return base::parse_yaml(text, "test").at(0).value; }

// Generation 0: the condition names none.
std::string said(std::string_view type, bool holds, int generation, std::string_view reason = "Fine") {
  return fmt::format("{{type: {}, status: '{}', reason: {}, message: why, {}}}, ", type, holds ? "True" : "False",
                     reason, generation > 0 ? fmt::format("observedGeneration: {}", generation) : "");
}

// At generation 2.
Json work_that(const std::string& conditions, std::string_view metadata = "", std::string_view spec = "") {
  return fleet_yaml(
      fmt::format("{{metadata: {{name: w, namespace: karmada-es-east, generation: 2, {}}}, spec: {{{}}}, status: "
                  "{{conditions: [{}]}}}}",
                  metadata, spec, conditions));
}

Json lease_at(base::WallTime time) {
  return fleet_yaml(fmt::format("{{metadata: {{name: east}}, spec: {{leaseDurationSeconds: 40, renewTime: '{}'}}}}",
                                base::micro_timestamp(time)));
}

TEST(Rollout, EachWorkHasOneStateAndArrivesOnlyAtItsNewestGeneration) {
  using enum RolloutState;
  const std::string old = said("Applied", true, 1) + said("Ready", true, 1);
  const std::string applied = said("Applied", true, 2);
  const std::string done = applied + said("Ready", true, 2);
  const std::string deleted = "deletionTimestamp: '2026-01-01T00:00:00Z'";
  const std::tuple<Json, RolloutState, bool> cases[] = {
      {work_that(""), behind, false},
      {work_that(old), behind, false},
      {work_that(said("Applied", false, 1)), behind, false},
      {work_that(done), ready, true},
      {work_that(applied + said("Ready", true, 1)), progressing, false},
      {work_that(applied + said("Ready", false, 2, "Progressing")), progressing, false},
      {work_that(applied + said("Ready", false, 2, "Failed")), failed, false},
      {work_that(said("Applied", false, 2, "RolledBack") + said("Ready", true, 2)), failed, false},
      {work_that(old + said("Dispatching", false, 2, "OutsideChangeWindow")), held, false},
      {work_that(said("Dispatching", false, 2, "WaitingForDependency")), held, false},
      {work_that(done + said("Dispatching", false, 2, "PausedLocally")), held, true},
      {work_that(old, "", "suspendDispatching: true"), held, false},
      {work_that(old + said("Dispatching", false, 1, "SuspendDispatching")), behind, false},
      {work_that(done + said("Deleted", false, 2, "DeletionHeld")), held, true},
      {work_that(done, deleted), behind, false},
      {work_that(old + said("Deleted", false, 2, "DeletionHeld"), deleted), held, false},
      {work_that(old + said("Deleted", false, 2, "DeletionFailed"), deleted), failed, false},
      // Agents that report no Ready, or like karmada-agent no generation either.
      {work_that(applied), ready, true},
      {work_that(said("Applied", true, 0)), ready, false},
      {work_that(said("Applied", false, 0)), failed, false}};
  for (const auto& [work, state, arrived] : cases) {
    const Rollout rollout = rollout_of(work);
    EXPECT_EQ(rollout.state, state) << work;
    EXPECT_EQ(rollout.arrived, arrived) << work;
    EXPECT_TRUE(arrived || !rollout.cause.empty()) << work;
  }
}

TEST(Rollout, WithoutReadyAnUnhealthyObjectIsProgressing) {
  Json work = work_that(said("Applied", true, 0));
  base::ensure(work, {"status", "manifestStatuses"}) =
      fleet_yaml("[{health: Unhealthy, identifier: {kind: Pod, name: p}}]");
  EXPECT_EQ(rollout_of(work).state, RolloutState::progressing);
  EXPECT_EQ(rollout_of(work).cause, "Pod p is not healthy");
}

TEST(Heartbeats, ASiteIsConnectedUntilItsLeaseRunsOut) {
  Heartbeats heartbeats;
  EXPECT_FALSE(heartbeats.is_connected("east", kNoon));
  heartbeats.see(lease_at(kNoon), kNoon + 5s);
  EXPECT_TRUE(heartbeats.is_connected("east", kNoon + 39s));
  EXPECT_FALSE(heartbeats.is_connected("east", kNoon + 41s));
  EXPECT_EQ(describe_last_seen(heartbeats.last_seen("east"), kNoon + 3h), "3h ago");
  EXPECT_EQ(describe_last_seen(heartbeats.last_seen("west"), kNoon), "never");
}

TEST(Heartbeats, ASiteWithAWrongClockIsConnectedOnceItIsSeenToRenew) {
  Heartbeats ahead;
  ahead.see(lease_at(kNoon + 1h), kNoon);
  ahead.see(lease_at(kNoon + 1h), kNoon + 1s);
  EXPECT_FALSE(ahead.is_connected("east", kNoon + 1s));
  EXPECT_GT(ahead.time_to_tell("east"), 10s);
  ahead.see(lease_at(kNoon + 1h + 10s), kNoon + 10s);
  EXPECT_TRUE(ahead.is_connected("east", kNoon + 11s));
  EXPECT_FALSE(ahead.is_connected("east", kNoon + 60s));

  Heartbeats slow;
  slow.see(lease_at(kNoon - 1h), kNoon, true);
  EXPECT_TRUE(slow.is_connected("east", kNoon + 1s));
}

TEST(Heartbeats, TheHubsClockCountsAndNotTheOperators) {
  HubClock clock;
  clock.set_by({.code = 200, .date = "Thu, 01 Jan 2026 12:00:00 GMT"});
  EXPECT_LT(std::chrono::abs(clock.now() - kNoon), 5s);
}

TEST(FleetView, CountsNoReportsAndTakesKarmadasWordForAPushCluster) {
  FleetView view(false);
  view.see_cluster(fleet_yaml("{metadata: {name: east}, spec: {syncMode: Push}, status: {conditions: [" +
                              said("Ready", true, 0) + "]}}"));
  view.see_work(work_that("", "labels: {endpointslice.karmada.io/managed-by: ServiceExport}",
                          "suspendDispatching: true, workload: {manifests: [{kind: EndpointSlice}]}"));
  EXPECT_EQ(base::at(view.report({}, kNoon), {"clusters"}),
            fleet_yaml("[{name: east, connected: true, lastSeen: null, agentVersion: '', releases: [], "
                       "works: {total: 0, ready: 0, progressing: 0, behind: 0, held: 0, failed: 0}}]"));
}

using Verdict = release::Report::State;

release::List list_for(const std::string& site, const std::string& name,
                       std::vector<release::Member> members = {{"w"}}) {
  return {.site = site, .set = "shop", .name = name, .sequence = 1000, .members = std::move(members)};
}

// At generation 2.
Json stored(const release::List& list, const Json& before = {}, std::string_view signature = "") {
  Json work = Listing::of(before).successor(list, signature, {kNoon, "ann", "about " + list.name});
  base::ensure(work, {"metadata", "generation"}) = 2;
  return work;
}

Json reported(Json work, const release::Report& report, int generation = 2) {
  base::ensure(work, {"status", "conditions"}) =
      fleet_yaml("[" + said("Ready", report.state == Verdict::ready, generation) + "]");
  base::ensure(work, {"status", "manifestStatuses"})
      .emplace_array()
      .push_back(release::to_status_entry(report, "shop"));
  return work;
}

Json ignored(Json work) {
  base::ensure(work, {"status", "conditions"}) =
      fleet_yaml("[" + said("Dispatching", false, 0, "SuspendDispatching") + "]");
  return work;
}

TEST(Listing, AReportAboutAnEarlierListIsBehindAndStillSaysWhatRuns) {
  const release::Report report{.running = "v1", .wanted = "v1", .state = Verdict::ready};
  const auto verdict = Listing::of(reported(stored(list_for("east", "v2")), report, 1)).verdict();
  EXPECT_EQ(fmt::format("{} {} {}", verdict.running, verdict.wanted, verdict.state_name()), "v1 v2 Behind");
}

TEST(Listing, TheSameReleaseIsWrittenAgainOnlyForAReason) {
  const release::List list = list_for("east", "v1");
  const Json work = stored(list);
  const auto changed = [&](auto change) {
    release::List other = list;
    change(other);
    return other;
  };
  EXPECT_TRUE(Listing::of(work).serves_for(changed([](auto& each) { each.sequence = 5; }), false));
  EXPECT_FALSE(Listing::of(work).serves_for(changed([](auto& each) { each.name = "v2"; }), false));
  EXPECT_FALSE(Listing::of(work).serves_for(changed([](auto& each) { each.trial = 5min; }), false));
  EXPECT_FALSE(Listing::of(work).serves_for(changed([](auto& each) { each.suspended = {"w"}; }), false));
  EXPECT_FALSE(Listing::of(work).serves_for(list, true));
  EXPECT_TRUE(Listing::of(stored(list, {}, "der")).serves_for(list, true));
  EXPECT_FALSE(Listing::of(reported(work, {.needs_new_list = true})).serves_for(list, false));
  EXPECT_TRUE(Listing::of(reported(work, {.needs_new_list = true}, 1)).serves_for(list, false));
  EXPECT_TRUE(Listing::of(stored(list_for("east", "v1", {}))).serves_for(list_for("east", "v2", {}), false));

  Json copied = work;
  base::ensure(copied, {"metadata", "namespace"}) = "karmada-es-west";
  EXPECT_FALSE(Listing::of(copied).serves_for(list_for("west", "v1"), false));
  const Json garbled = release::list_work("east", "shop", {{"list", "{"}, {"history", "[1"}});
  EXPECT_FALSE(Listing::of(garbled).serves_for(list, false));
}

TEST(Listing, TheSequenceOnlyRisesAndASignedOneIsTheClocksAlone) {
  const base::WallTime slow(500ms);
  const Json work = stored(list_for("east", "v1"));
  EXPECT_EQ(Listing::of(work).next_sequence(base::WallTime(7s), false), 7000);
  EXPECT_EQ(Listing::of(work).next_sequence(slow, false), 1001);
  EXPECT_EQ(Listing::of(reported(work, {.sequence = 4000})).next_sequence(slow, false), 4001);
  EXPECT_EQ(Listing::of(reported(work, {.sequence = INT64_MAX})).next_sequence(slow, false), INT64_MAX);
  EXPECT_EQ(Listing::of(reported(work, {.sequence = 4000})).next_sequence(slow, true), 500);
}

TEST(Listing, TheHistoryHasTenReleasesAndHowEachEnded) {
  Json work;
  for (int i = 1; i <= 12; ++i)
    work = reported(stored(list_for("east", fmt::format("v{}", i)), work),
                    {.state = i == 11 ? Verdict::rolled_back : Verdict::ready});
  const base::Array history = Listing::of(stored(list_for("east", "v12"), work)).history;
  ASSERT_EQ(history.size(), 10U);
  EXPECT_EQ(history[1],
            fleet_yaml("{name: v11, time: '2026-01-01T12:00:00Z', user: ann, message: about v11, state: RolledBack}"));
  EXPECT_EQ(base::text(history[9], {"name"}), "v3");
}

TEST(FleetView, SumsUpReleasesAndAgentsAndAsksTheMembersWhereListsAreIgnored) {
  FleetView view(false);
  for (const char* site : {"east", "north", "west"})
    view.see_cluster(fleet_yaml(fmt::format("{{metadata: {{name: {}}}, status: {{agentVersion: v2}}}}", site)));
  view.see_work(ignored(stored(list_for("east", "v2"))));
  view.see_work(work_that(said("Applied", true, 2) + said("Ready", true, 2)));
  view.see_work(reported(stored(list_for("north", "v2")), {.running = "v1", .state = Verdict::untrusted}));
  view.see_work(reported(stored(list_for("west", "v2")), {.running = "v2", .state = Verdict::ready}));
  const Json report = view.report({}, kNoon);
  const auto& clusters = base::items(report, {"clusters"});
  EXPECT_EQ(base::integer(clusters[0], {"works", "total"}), 1);
  EXPECT_EQ(base::at(clusters[1], {"releases"}),
            fleet_yaml("[{set: shop, running: v1, wanted: v2, state: Untrusted, cause: ''}]"));
  EXPECT_EQ(base::at(report, {"releases"}),
            fleet_yaml("[{set: shop, running: v1, sites: 1}, {set: shop, running: v2, sites: 2}]"));
  EXPECT_EQ(base::at(report, {"agents"}), fleet_yaml("[{version: v2, sites: 3}]"));
}

TEST(FleetView, CountsMembersByTheirListOnlyWhereTheSiteHasSaidAllOrNothing) {
  const release::Report all{.state = Verdict::ready, .all_as_listed = true};
  const Json list = stored(list_for("east", "v2", {{"a"}, {"b"}}));
  const std::pair<Json, std::string_view> cases[] = {{list, "behind"},
                                                     {reported(list, all), "ready"},
                                                     {reported(list, all, 1), ""},
                                                     {reported(list, {.state = Verdict::ready}), ""},
                                                     {ignored(list), ""}};
  for (const auto& [work, state] : cases) {
    FleetView view(false);
    view.see_cluster(fleet_yaml("{metadata: {name: east}}"));
    EXPECT_FALSE(view.count_members_by_lists("east"));
    view.see_work(work);
    EXPECT_EQ(view.count_members_by_lists("east"), !state.empty()) << work;
    const Json site = base::items(view.report({}, kNoon), {"clusters"}).at(0);
    EXPECT_EQ(base::integer(site, {"works", state.empty() ? "total" : state}), state.empty() ? 0 : 2) << work;
  }
}

TEST(ReadinessWait, AnotherPublishsReadinessIsNotThisOnes) {
  ReadinessWait wait("shop");
  wait.expect("east", list_for("east", "v1").id());
  wait.see(reported(stored(list_for("east", "v2")), {.state = Verdict::ready}));
  EXPECT_TRUE(wait.has_failed());
  const Json ready = reported(stored(list_for("east", "v1")), {.state = Verdict::ready});
  wait.see(ready);
  EXPECT_TRUE(wait.has_succeeded());
  wait.see(ready, true);
  EXPECT_FALSE(wait.has_succeeded());
}

TEST(ReadinessWait, AShareIsEnoughUnlessASiteHasFailed) {
  ReadinessWait wait("shop", 50);
  const auto says = [&](const char* site, Verdict state, int generation = 2) {
    wait.see(reported(stored(list_for(site, "v1")), {.state = state}, generation));
  };
  for (const char* site : {"east", "west"}) wait.expect(site, list_for(site, "v1").id());
  says("east", Verdict::ready, 1);
  EXPECT_FALSE(wait.has_succeeded());
  says("east", Verdict::ready);
  says("west", Verdict::rolled_back, 1);
  EXPECT_TRUE(wait.has_succeeded());
  says("west", Verdict::rolled_back);
  EXPECT_FALSE(wait.has_succeeded());
  EXPECT_TRUE(wait.has_failed());
}

TEST(ReadinessWait, GoesByTheMembersWhereListsAreIgnored) {
  const Json ready = work_that(said("Applied", true, 2) + said("Ready", true, 2));
  const release::List list = list_for("east", "v1", {{"w", policy::digest_of(ready)}});
  ReadinessWait wait("shop");
  wait.expect("east", list.id());
  wait.see(ignored(stored(list)));
  EXPECT_FALSE(wait.has_succeeded());
  wait.see(ready);
  EXPECT_TRUE(wait.has_succeeded());
  wait.see(work_that(said("Applied", true, 2) + said("Ready", true, 2), "", "preserveResourcesOnDeletion: true"));
  EXPECT_FALSE(wait.has_succeeded() || wait.has_failed());
  wait.see(work_that(said("Applied", false, 2, "RolledBack")));
  EXPECT_TRUE(wait.has_failed());
}

TEST(ClusterLabels, ASetTakesOffOnlyWhatItAloneWrote) {
  Json cluster = fleet_yaml(
      "metadata: {labels: {by-hand: '1', ring: '0', both: x, old: x}, annotations: "
      "{labels.worksync.io/shop: 'both,old,ring', labels.worksync.io/till: both}}");
  const Json written = fleet_yaml("metadata: {labels: {ring: '1'}}");
  EXPECT_EQ(relabel(cluster, written, "shop"),
            fleet_yaml("metadata: {labels: {ring: '1', old: null}, annotations: {labels.worksync.io/shop: ring}}"));
  EXPECT_EQ(base::at(cluster, {"metadata", "labels"}), fleet_yaml("{by-hand: '1', ring: '1', both: x}"));
  kube::set_annotation(cluster, "labels.worksync.io/shop", "ring");
  EXPECT_TRUE(relabel(cluster, written, "shop").is_null());
}

TEST(HubRequests, OutlastAThrottledOrFailingHub) {
  const auto busy = [](int code) {
    return support::answer(code, fmt::format(R"({{"kind": "Status", "code": {}}})", code));
  };
  const support::ScriptedServer server({busy(429), busy(503), support::answer(200, R"({"items": [{"kind": "Work"}]})"),
                                        busy(500), support::answer(200, "{}"), busy(422)});
  kube::Client client({.url = server.url()});
  int items = 0;
  base::run(list_on_hub(client, "Work", {.path = "/works"}, [&](const Json&) { ++items; }));
  EXPECT_EQ(items, 1);
  EXPECT_EQ(base::run(send_to_hub(client, {.method = "PUT", .path = "/works/w"})).code, 200);
  EXPECT_EQ(base::run(send_to_hub(client, {.method = "PUT", .path = "/works/w"})).code, 422);
}

}  // namespace
}  // namespace hub
