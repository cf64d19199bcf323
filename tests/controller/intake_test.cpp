#include "controller/intake.hpp"

#include <gmock/gmock.h>

#include "tests/support/scratch.hpp"
#include "tests/support/yaml.hpp"

namespace controller {
namespace {

using base::Json;
using support::yaml;
using testing::ElementsAre;

constexpr std::string_view kWebKey = "apps/Deployment/shop/web";
constexpr std::string_view kDeletedAt = "2001-09-09T01:46:40Z";

Json web_manifest() { return kube::new_object("apps/v1", "Deployment", "shop", "web"); }

Json edited(Json value, base::Path path, const Json& replacement) {
  base::ensure(value, path) = replacement;
  return value;
}

// Its id is its name and "-id".
Json work_listing(const std::string& name, const std::vector<Json>& manifests = {web_manifest()}) {
  Json work = kube::new_object("work.karmada.io/v1alpha1", "Work", "karmada-es-shop", name);
  base::ensure(work, {"metadata", "uid"}) = name + "-uid";
  kube::set_label(work, "work.karmada.io/permanent-id", name + "-id");
  base::ensure(work, {"spec", "workload", "manifests"}) = base::Array(manifests.begin(), manifests.end());
  return work;
}

Json suspended_work(Json work) { return edited(std::move(work), {"spec", "suspendDispatching"}, true); }
Json deleted_work(Json work) { return edited(std::move(work), {"metadata", "deletionTimestamp"}, Json(kDeletedAt)); }

Json web_annotated(std::string_view key, const char* value) {
  return edited(web_manifest(), {"metadata", "annotations", key}, value);
}

Json written_by(const std::string& name, Json object = web_manifest()) {
  work::stamp(object, {.name = name, .ns = "karmada-es-shop", .id = name + "-id"});
  return object;
}

struct Books {
  explicit Books(const std::filesystem::path& directory = {}) : store(directory) {}
  WorkEntryPtr take(const Json& work) { return intake.take(work, false).entry; }
  bool is_news(const Json& work) { return intake.take(work, false).changed; }
  [[nodiscard]] std::optional<apply::Owner> owner_of(const Json& live, const WorkEntry& asker) const {
    return cache.claims.claims_on(pack(kube::ObjectKey::of(live)), live, asker).owner;
  }

  store::Store store;
  WorkCache cache{store};
  Intake intake{cache};
};

TEST(Intake, AWorkIsOnDiskBeforeItIsHandedOutToBeApplied) {
  const support::Scratch scratch;
  Books books(scratch.path());
  const Json body = books.cache.whole(*books.take(work_listing("a")));
  EXPECT_EQ(base::at(body, {"spec"}), base::at(work_listing("a"), {"spec"}));
  EXPECT_THAT(work::Owner::of(body), testing::FieldsAre("a", "karmada-es-shop", "a-id"));

  store::Store copy = store::Store::copy_of(scratch.path());
  WorkCache after_a_kill(copy);
  ASSERT_NE(after_a_kill.find("a"), nullptr);
  EXPECT_EQ(after_a_kill.whole(*after_a_kill.find("a")), body);
}

TEST(Intake, AfterARestartItKnowsItsClaimsAndAnUnchangedWorkIsNoNews) {
  const support::Scratch scratch;
  {
    Books before(scratch.path());
    before.take(work_listing("a"));
    before.store.commit();
  }
  Books books(scratch.path());
  EXPECT_THAT(books.cache.claimants(kWebKey), ElementsAre(books.cache.find("a")));
  EXPECT_FALSE(books.is_news(work_listing("a")));
}

TEST(Intake, OnlyWhatBearsOnTheAgentIsNews) {
  const Json work = work_listing("a");
  const std::vector<std::pair<Json, bool>> cases{
      {work, false},
      {edited(work, {"metadata", "resourceVersion"}, "2"), false},
      {edited(work, {"metadata", "labels", "team"}, "x"), false},
      {edited(work, {"metadata", "annotations", "worksync.io/confirm-deletion"}, "true"), true},
      {edited(work, {"metadata", "labels", "work.karmada.io/permanent-id"}, "new-id"), true},
      {work_listing("a", {web_annotated("note", "x")}), true},
      {suspended_work(work), true},
      {deleted_work(work), true},
  };
  for (const auto& [later, news] : cases) {
    Books books;
    EXPECT_TRUE(books.is_news(work));
    EXPECT_EQ(books.is_news(later), news) << later;
  }
}

TEST(Intake, AWorkOfTheSameNameWithAnotherUidIsAnotherWork) {
  Books books;
  const auto record = books.take(work_listing("a"));
  EXPECT_FALSE(is_replaced_by(*record, work_listing("a", {})));
  EXPECT_TRUE(is_replaced_by(*record, edited(work_listing("a"), {"metadata", "uid"}, "new-uid")));
}

TEST(Intake, ADroppedManifestStaysTrackedButANewApiVersionDropsNothing) {
  Books books;
  const auto record = books.take(work_listing("a"));
  books.take(work_listing("a", {edited(web_manifest(), {"apiVersion"}, "apps/v2"), yaml("{kind: Nameless}")}));
  ASSERT_EQ(record->objects.size(), 1U);
  EXPECT_TRUE(record->objects[0].listed);

  books.take(work_listing("a", {}));
  ASSERT_EQ(record->objects.size(), 1U);
  EXPECT_FALSE(record->objects[0].listed);
}

TEST(Intake, WhatAWorkOnceListedIsLearntFromItsManifestStatuses) {
  Books books;
  const auto record = books.take(edited(work_listing("a", {}), {"status"}, yaml(R"({manifestStatuses: [
      {identifier: {group: apps, kind: Deployment, namespace: shop, name: web}},
      {identifier: {kind: Secret, namespace: shop}},
      {identifier: {kind: Secret, namespace: .., name: a}},
      {identifier: {kind: Secret, name: a/b}}]})")));
  ASSERT_EQ(record->objects.size(), 1U);
  EXPECT_EQ(record->objects[0].key, kWebKey);
  EXPECT_FALSE(record->objects[0].listed);
}

TEST(Intake, TheEchoOfOurStatusIsNoNewsButAnothersWriteIs) {
  Books books;
  const auto record = books.take(work_listing("a"));
  const Json ours = yaml("conditions: [{type: Applied, status: 'True'}]");
  books.cache.set_status(*record, ours);
  EXPECT_FALSE(books.is_news(edited(work_listing("a"), {"status"}, ours)));

  EXPECT_TRUE(books.is_news(
      edited(work_listing("a"), {"status"}, yaml("conditions: [{type: Applied, status: 'False'}, {type: Audited}]"))));
  EXPECT_EQ(books.cache.status(*record), yaml("conditions: [{type: Applied, status: 'True'}, {type: Audited}]"));
}

TEST(Intake, OnlyTheNewestRevisionAndThoseThatTheStateNamesStayStored) {
  Books books;
  const auto record = books.take(work_listing("a"));
  const release::Digest first = record->revisions.front().digest;
  record->in_force = release::Settled{release::share({.members = {{"a", first}}})};
  books.take(work_listing("a", {web_annotated("note", "2")}));
  const release::Digest second = record->revisions.front().digest;
  books.take(work_listing("a", {web_annotated("note", "3")}));
  EXPECT_FALSE(books.cache.revisions.load(first).is_null());
  EXPECT_TRUE(books.cache.revisions.load(second).is_null());
  EXPECT_EQ(record->revisions.size(), 2U);
}

TEST(Intake, ARevisionThatSwapsOneObjectForAnotherDropsTheFirst) {
  Books books;
  const auto record = books.take(work_listing("a"));
  books.take(work_listing("a", {kube::new_object("apps/v1", "Deployment", "shop", "other")}));
  EXPECT_FALSE(record->find(kWebKey)->listed);
  EXPECT_TRUE(record->find("apps/Deployment/shop/other")->listed);
}

TEST(Intake, TheFinalizerIsDueOnlyBeforeAHubWorksFirstApply) {
  Books books;
  EXPECT_FALSE(books.take(work_listing("new"))->stored.finalizer_settled);
  EXPECT_TRUE(books.intake.take(work_listing("from-folder"), true).entry->stored.finalizer_settled);
  EXPECT_TRUE(
      books.take(edited(work_listing("applied"), {"status"}, yaml("conditions: [{type: Applied, status: 'True'}]")))
          ->stored.finalizer_settled);

  books.take(edited(work_listing("stripped"), {"metadata", "finalizers"}, yaml("[karmada.io/execution-controller]")));
  EXPECT_TRUE(books.take(work_listing("stripped"))->stored.finalizer_settled);
}

TEST(Intake, ADroppedWorkLeavesNoRowAndNoClaimEvenIfSavedLate) {
  Books books;
  const auto record = books.take(work_listing("a"));
  books.cache.set_status(*record, yaml("conditions: []"));
  books.store.commit();
  books.cache.drop(*record);
  books.cache.save(*record);
  EXPECT_TRUE(record->at_source.gone);
  EXPECT_EQ(books.cache.find("a"), nullptr);
  EXPECT_THAT(books.cache.claimants(kWebKey), testing::IsEmpty());
  for (const auto table : store::kTables)
    books.store.each(table, [](std::string_view key, std::string_view) { ADD_FAILURE() << key << " is left"; });
}

TEST(Intake, AfterTheStoreLostItsContentTheSameWorkIsStoredAgain) {
  Books books;
  const auto record = books.take(work_listing("a"));
  for (const auto table : store::kTables) books.store.erase(table, "a");
  books.cache.forget_stored();
  EXPECT_TRUE(books.cache.whole(*record).is_null());
  EXPECT_TRUE(books.is_news(work_listing("a")));
  EXPECT_FALSE(books.cache.whole(*record).is_null());
  EXPECT_NE(books.store.get(store::Table::records, "a"), std::nullopt);
}

TEST(Intake, AnOwnerIsALiveWorkThatStillWantsTheObjectWhoseIdItCarries) {
  const struct {
    const char* name;
    Json revision;
    Json live;
    bool holds;
  } cases[] = {
      {"lists it", work_listing("a"), written_by("a"), true},
      {"is not named on it", work_listing("a"), edited(written_by("a"), {"metadata", "annotations"}, nullptr), true},
      {"is suspended", suspended_work(work_listing("a")), written_by("a"), true},
      {"dropped it while suspended", suspended_work(work_listing("a", {})), written_by("a"), true},
      {"has let it go", work_listing("a", {}), written_by("a"), false},
      {"is being deleted", deleted_work(work_listing("a")), written_by("a"), false},
      {"only reads it", work_listing("a", {web_annotated("worksync.io/update-strategy", "ReadOnly")}), written_by("a"),
       false},
      {"never wrote it", work_listing("a"), written_by("gone"), false},
      {"had its labels copied", work_listing("a"),
       written_by("a", kube::new_object("apps/v1", "Deployment", "far", "web")), false},
  };
  for (const auto& c : cases) {
    Books books;
    books.take(work_listing("a"));
    books.take(c.revision);
    EXPECT_EQ(books.owner_of(c.live, *books.take(work_listing("b"))).has_value(), c.holds) << c.name;
  }
}

TEST(Intake, AnOwnerComesWithItsNameAndConflictResolutionAndIsNeverTheAsker) {
  Books books;
  const auto holder =
      books.take(work_listing("a", {web_annotated("work.karmada.io/conflict-resolution", "overwrite")}));
  const auto asker = books.take(work_listing("b"));
  EXPECT_THAT(books.owner_of(written_by("a"), *asker), testing::Optional(testing::FieldsAre("a", true)));
  EXPECT_THAT(books.owner_of(written_by("b"), *holder), testing::Optional(testing::FieldsAre("b", false)));
  EXPECT_FALSE(books.owner_of(written_by("a"), *holder).has_value());
}

TEST(Intake, BetweenCopiesOfOneWorkTheNameOnTheObjectDecides) {
  Books books;
  const auto original = books.take(work_listing("a"));
  const auto copy =
      books.take(edited(work_listing("copy"), {"metadata", "labels", "work.karmada.io/permanent-id"}, "a-id"));
  EXPECT_TRUE(books.owner_of(written_by("a"), *copy).has_value());
  EXPECT_FALSE(books.owner_of(written_by("a"), *original).has_value());
}

TEST(Intake, ANamespaceOnAClusterScopedManifestIsNoPartOfItsIdentity) {
  const auto role = [](std::string_view ns) {
    return kube::new_object("rbac.authorization.k8s.io/v1", "ClusterRole", ns, "view");
  };
  Books books;
  books.take(work_listing("a", {role("shop")}));
  EXPECT_TRUE(books.owner_of(written_by("a", role("")), *books.take(work_listing("b", {role("")}))).has_value());
}

TEST(Intake, OnlyAWorkThatWouldApplyAnObjectWaitsForIt) {
  const std::vector<std::pair<Json, bool>> cases{
      {work_listing("b"), true},
      {work_listing("b", {}), false},
      {suspended_work(work_listing("b")), false},
      {deleted_work(work_listing("b")), false},
      {work_listing("b", {web_annotated("worksync.io/update-strategy", "ReadOnly")}), false},
  };
  for (const auto& [revision, waits] : cases) {
    Books books;
    books.take(work_listing("a"));
    const auto leaver = books.take(work_listing("a", {}));
    books.take(work_listing("b"));
    books.take(revision);
    EXPECT_EQ(books.cache.claims.claims_on(std::string(kWebKey), written_by("a"), *leaver).wanted_by_another, waits)
        << revision;
  }
}

}  // namespace
}  // namespace controller
