#include "status/cluster_status.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "status/api_list.hpp"
#include "status/cluster_lease.hpp"
#include "status/inventory.hpp"

namespace status {
namespace {

using base::parse_json;
using std::chrono::seconds;

TEST(Damper, ReportsTheFirstProbeAtOnce) {
  Damper damper(seconds(30), seconds(30));
  damper.observe(Probe::unreachable, {});
  EXPECT_EQ(damper.verdict("True"), Probe::unreachable);
}

TEST(Damper, MovesOnlyWhenTheNewResultHasLasted) {
  const base::Clock::time_point start;
  Damper damper(seconds(5), seconds(30));
  damper.observe(Probe::ready, start);
  damper.observe(Probe::unreachable, start + seconds(10));
  damper.observe(Probe::not_ready, start + seconds(39));
  EXPECT_EQ(damper.verdict("True"), std::nullopt);
  EXPECT_EQ(damper.verdict("Unknown"), Probe::not_ready);
  EXPECT_EQ(damper.verdict(""), Probe::not_ready);
  damper.observe(Probe::unreachable, start + seconds(40));
  EXPECT_EQ(damper.verdict("True"), Probe::unreachable);
  damper.observe(Probe::ready, start + seconds(41));
  EXPECT_EQ(damper.verdict("False"), std::nullopt);
  damper.observe(Probe::ready, start + seconds(46));
  EXPECT_EQ(damper.verdict("Unknown"), Probe::ready);
}

TEST(ClusterStatus, StaysEqualWhileNothingChangesInValue) {
  base::Json status = parse_json(R"({"remedyActions":["a"],"conditions":[{"type":"Other"}],"kubernetesVersion":"v1",
                                     "resourceSummary":{"allocatable":{"memory":"1073741824"}}})");
  const MemberFacts facts{.apis = parse_json(R"([{"groupVersion":"v1"}])").get_array(),
                          .resources = parse_json(R"({"allocatable":{"memory":"1Gi"}})")};
  put_readiness(status, Probe::ready, base::WallTime(seconds(1)));
  put_facts(status, facts, base::WallTime(seconds(1)));
  const base::Json first = status;
  put_readiness(status, Probe::ready, base::WallTime(seconds(2)));
  put_facts(status, facts, base::WallTime(seconds(2)));
  EXPECT_EQ(status, first);
  EXPECT_EQ(base::text(status, {"resourceSummary", "allocatable", "memory"}), "1073741824");
  EXPECT_EQ(base::text(status, {"kubernetesVersion"}), "v1");
  EXPECT_EQ(base::items(status, {"remedyActions"}).size(), 1);
  ASSERT_EQ(base::items(status, {"conditions"}).size(), 3);
  EXPECT_EQ(base::text(base::items(status, {"conditions"})[2], {"reason"}), "Partial");
}

TEST(ApiList, LeavesOutSubresourcesAndMarksStaleVersions) {
  const auto served = versions_in_aggregate(parse_json(R"({"items":[{"metadata":{"name":"g"},"versions":[
      {"version":"v2","freshness":"Stale"},
      {"version":"v1","resources":[{"resource":"b","responseKind":{"kind":"B"}},{"resource":"sub"},
                                   {"resource":"a","responseKind":{"kind":"A"}}]}]}]})"));
  EXPECT_EQ(served.at("g/v1"), parse_json(R"([{"name":"a","kind":"A"},{"name":"b","kind":"B"}])").get_array());
  EXPECT_EQ(served.at("g/v2"), std::nullopt);
}

TEST(ApiList, KeepsWhatWasReportedUntilTheMemberAnswers) {
  const auto reported = parse_json(R"([{"groupVersion":"v1","resources":[{"name":"a","kind":"A"}]}])").get_array();
  EXPECT_EQ(ApiList().enablements(reported), reported);
  EXPECT_FALSE(ApiList().complete());
}

TEST(ClusterLease, RenewTimeMovesOnWhenTheClockStepsBack) {
  const base::WallTime last(seconds(100));
  EXPECT_GT(next_renew_time(last, base::WallTime(seconds(5))), last);
  EXPECT_EQ(next_renew_time(last, last + seconds(10)), last + seconds(10));
}

base::Json counted_node(std::string_view name, int cores, int pods) {
  return parse_json(fmt::format(
      R"({{"metadata":{{"name":"{}"}},"status":{{"allocatable":{{"cpu":"{}","pods":"{}"}}}}}})", name, cores, pods));
}

base::Json counted_pod(std::string_view uid, std::string_view node, std::string_view phase = "Running") {
  return parse_json(fmt::format(R"({{"metadata":{{"uid":"{}"}},"status":{{"phase":"{}"}},"spec":{{"nodeName":"{}",
      "containers":[{{"resources":{{"requests":{{"cpu":"1500m"}}}}}}]}}}})",
                                uid, phase, node));
}

TEST(Inventory, FollowsAPodFromPendingToFinished) {
  Inventory inventory;
  inventory.put_pod(counted_pod("a", ""));
  inventory.put_pod(counted_pod("b", "n"));
  EXPECT_EQ(inventory.resource_summary({}),
            parse_json(R"({"allocated":{"cpu":"1500m","pods":"1"},"allocating":{"cpu":"1500m","pods":"1"}})"));
  inventory.put_pod(counted_pod("a", "n"));
  EXPECT_EQ(inventory.resource_summary({}), parse_json(R"({"allocated":{"cpu":"3","pods":"2"}})"));
  inventory.put_pod(counted_pod("a", "n", "Failed"));
  inventory.remove_pod(counted_pod("b", "n"));
  EXPECT_EQ(inventory.resource_summary({}), parse_json("{}"));
}

TEST(Inventory, GradesEveryNodeThatHasRoomByWhatIsFree) {
  Inventory inventory;
  for (const auto* name : {"idle", "busy"}) inventory.put_node(counted_node(name, 4, 10));
  inventory.put_node(counted_node("full", 64, 1));
  inventory.put_node(counted_node("overbooked", 1, 10));
  for (const auto* node : {"busy", "full", "overbooked"}) inventory.put_pod(counted_pod(node, node));
  const auto models = parse_json(R"([{"grade":0,"ranges":[{"name":"cpu","min":"0"}]},
      {"grade":3,"ranges":[{"name":"cpu","min":"4"}]},{"grade":7,"ranges":[{"name":"cpu","min":8}]}])");
  EXPECT_EQ(base::at(inventory.resource_summary(models.get_array()), {"allocatableModelings"}),
            parse_json(R"([{"grade":0,"count":1},{"grade":3,"count":1},{"grade":7,"count":0}])"));
  EXPECT_EQ(inventory.node_summary(), parse_json(R"({"totalNum":4})"));
}

}  // namespace
}  // namespace status
