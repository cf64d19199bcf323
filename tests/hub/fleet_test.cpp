#include <gmock/gmock.h>

#include "base/yaml.hpp"
#include "hub/fleet_view.hpp"
#include "hub/readiness_wait.hpp"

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
  EXPECT_EQ(view.report({}, kNoon),
            fleet_yaml("clusters: [{name: east, connected: true, lastSeen: null, "
                       "works: {total: 0, ready: 0, progressing: 0, behind: 0, held: 0, failed: 0}}]"));
}

TEST(ReadinessWait, AnotherPublishsReadinessIsNotThisOnes) {
  const auto ready_as = [](std::string_view spec) {
    return work_that(said("Applied", true, 2) + said("Ready", true, 2),
                     fmt::format("annotations: {{worksync.io/published-spec: {}}}", spec));
  };
  ReadinessWait release;
  release.expect("east", ready_as("aa/2"));
  release.see(ready_as("bb/2"));
  EXPECT_EQ(release.pending(), 1U);
  release.see(ready_as("aa/2"));
  EXPECT_EQ(release.pending(), 0U);
  release.see(ready_as("aa/2"), true);
  EXPECT_EQ(release.pending(), 1U);
}

}  // namespace
}  // namespace hub
