#include "status/work_status.hpp"

#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace status {
namespace {

using base::Json;
using support::yaml;
using testing::FieldsAre;

constexpr std::string_view kLongAgo = "2001-09-09T01:46:40Z";

Json failed_long_ago() {
  Json status;
  put_work_condition(status, not_applied({"first"}, 1, false), 0, base::timestamp());
  base::ensure(base::ensure(status, {"conditions"}).at(0), {"lastTransitionTime"}) = kLongAgo;
  return status;
}

std::string_view applied_field(const Json& status, std::string_view field) {
  return base::text(find_condition(status, "Applied"), {field});
}

TEST(WorkConditions, UseKarmadasWords) {
  EXPECT_THAT(dispatching(false),
              FieldsAre("Dispatching", true, "Dispatching", "Work is being dispatched to member clusters."));
  EXPECT_THAT(dispatching(true),
              FieldsAre("Dispatching", false, "SuspendDispatching", "Work dispatching is in a suspended state."));
  EXPECT_THAT(applied(false),
              FieldsAre("Applied", true, "AppliedSuccessful", "Manifest has been successfully applied"));
  EXPECT_THAT(applied(true),
              FieldsAre("Applied", true, "ReCreateSuccessful", "Manifest has been successfully applied"));
  EXPECT_THAT(not_applied({"a"}, 3, false),
              FieldsAre("Applied", false, "AppliedFailed", "Failed to apply all manifests (2/3): a"));
  EXPECT_EQ(not_applied({"a", "b"}, 2, false).message, "Failed to apply all manifests (0/2): [a, b]");
  EXPECT_THAT(not_applied({"a"}, 1, true), FieldsAre("Applied", false, "ReCreateFailed", "a"));
}

TEST(WorkConditions, AHeldDeletionNamesTheObjectsAndTheWayOn) {
  const Condition held = deletion_held({"Secret shop/a"});
  EXPECT_FALSE(held.is_true);
  EXPECT_THAT(held.message, testing::AllOf(testing::HasSubstr("Secret shop/a"),
                                           testing::HasSubstr("worksync.io/confirm-deletion=true")));
}

TEST(WorkConditions, PuttingTheSameAgainChangesNothing) {
  Json status = failed_long_ago();
  EXPECT_FALSE(put_work_condition(status, not_applied({"first"}, 1, false), 0, base::timestamp()));
  EXPECT_EQ(status, failed_long_ago());
}

TEST(WorkConditions, TheTransitionTimeMovesOnlyWithTheStatus) {
  Json status = failed_long_ago();
  EXPECT_TRUE(put_work_condition(status, not_applied({"second"}, 1, false), 0, base::timestamp()));
  EXPECT_EQ(applied_field(status, "status"), "False");
  EXPECT_EQ(applied_field(status, "lastTransitionTime"), kLongAgo);

  EXPECT_TRUE(put_work_condition(status, applied(false), 0, base::timestamp()));
  EXPECT_EQ(applied_field(status, "status"), "True");
  EXPECT_GT(base::parse_timestamp(applied_field(status, "lastTransitionTime")), base::parse_timestamp(kLongAgo));
  EXPECT_EQ(base::items(status, {"conditions"}).size(), 1U);
}

TEST(WorkConditions, ANewGenerationIsRecordedButIsNoNews) {
  Json status = failed_long_ago();
  EXPECT_FALSE(put_work_condition(status, not_applied({"first"}, 1, false), 4, base::timestamp()));
  EXPECT_EQ(base::integer(find_condition(status, "Applied"), {"observedGeneration"}), 4);
}

TEST(WorkConditions, AMessageIsCutToWhatTheCrdTakesAndStaysUtf8) {
  std::string endless;
  while (endless.size() < 40'000) endless += "東";
  Json status;
  put_work_condition(status, not_applied({endless}, 1, true), 0, base::timestamp());
  EXPECT_THAT(applied_field(status, "message").size(), testing::AllOf(testing::Gt(32'000U), testing::Le(32'768U)));
  EXPECT_EQ(base::parse_json(base::to_json(status)), status);
}

TEST(WorkConditions, RemovingOneLeavesTheOthers) {
  Json status = yaml("conditions: [{type: A}, {type: Deleted}, {type: B}]");
  remove_condition(status, "Deleted");
  remove_condition(status, "Absent");
  EXPECT_EQ(status, yaml("conditions: [{type: A}, {type: B}]"));
}

TEST(WorkConditions, OthersConditionsFollowTheHubInItsOrderAndOursDoNot) {
  Json status =
      yaml("conditions: [{type: Dispatching}, {type: Applied, by: us}, {type: Audited, by: old}, {type: Gone}]");
  take_foreign_conditions(status,
                          yaml("conditions: [{type: Audited, by: new}, {type: Applied, by: hand}, {type: Deleted}]"));
  EXPECT_EQ(status, yaml("conditions: [{type: Audited, by: new}, {type: Applied, by: us}, {type: Dispatching}]"));
}

TEST(ManifestStatus, IdentifiesItsObjectAsKarmadaDoes) {
  const kube::ObjectKey deployment{.group = "apps", .kind = "Deployment", .ns = "shop", .name = "web"};
  const Json entry = manifest_status(2, "apps/v1", deployment);
  EXPECT_EQ(entry, yaml(R"({health: Unknown, identifier: {ordinal: 2, group: apps, version: v1, kind: Deployment,
                                                          namespace: shop, name: web, resource: ''}})"));
  EXPECT_EQ(key_of_entry(entry), deployment);
  EXPECT_EQ(base::at(manifest_status(0, "v1", {.kind = "Namespace", .name = "shop"}), {"identifier"}),
            yaml("{ordinal: 0, version: v1, kind: Namespace, name: shop, resource: ''}"));
}

TEST(ManifestStatus, TakesTheReflectedStatusAndHealthAndOmitsAStatusThatIsNone) {
  Json entry;
  reflect_into(entry, {.status = yaml("{replicas: 1}"), .health = interpret::Health::unhealthy});
  EXPECT_EQ(entry, yaml("{status: {replicas: 1}, health: Unhealthy}"));
  reflect_into(entry, {.status = yaml("{}"), .health = interpret::Health::unknown});
  EXPECT_EQ(entry, yaml("{status: {}, health: Unknown}"));
  reflect_into(entry, {.health = interpret::Health::healthy});
  EXPECT_EQ(entry, yaml("{health: Healthy}"));
}

TEST(ManifestStatus, KeepsTheLastStatusWhenReflectionFails) {
  Json entry = yaml("{identifier: {ordinal: 1}}");
  carry_over(entry, yaml("{identifier: {ordinal: 0}, status: {replicas: 1}, health: Healthy}"));
  reflect_into(entry, {.health = interpret::Health::healthy, .status_error = "the script failed"});
  EXPECT_EQ(entry, yaml("{identifier: {ordinal: 1}, status: {replicas: 1}, health: Healthy}"));
}

TEST(ManifestStatus, CanBeSentWithoutWhatWasReflected) {
  EXPECT_EQ(without_reflected_statuses(
                yaml("{conditions: [{status: 'True'}], manifestStatuses: [{status: {}, health: Healthy}]}")),
            yaml("{conditions: [{status: 'True'}], manifestStatuses: [{health: Healthy}]}"));
}

}  // namespace
}  // namespace status
