#include "controller/work_entry.hpp"

#include <gmock/gmock.h>

namespace controller {
namespace {

// Rows like this are on members' disks. A new format gets a new literal; this one is never edited.
constexpr std::string_view kFormat1Record = R"({
  "uid": 18446744073709551615, "id": 9223372036854775808, "body": 3, "status": 4,
  "fromFolder": true, "suspended": true, "terminating": true, "finalizerSettled": true, "admitted": true,
  "objects": {
    "apps/Deployment/shop/web": {
      "intent": 12345678901234567890, "fingerprint": 6, "judged": 7,
      "listed": true, "overwrite": true, "keep": true, "readOnly": true, "refused": true, "settled": true},
    "/Namespace//shop": {}}})";

std::array<bool, 6> flags_of(const InventoryEntry& object) {
  return {object.listed,    object.overwrite, object.keep == apply::KeepPolicy::always,
          object.read_only, object.refused,   object.settled};
}

std::array<bool, 5> flags_of(const WorkEntry& record) {
  return {record.stored.from_folder, record.suspended, record.terminating,
          record.stored.finalizer_settled, record.stored.admitted};
}

TEST(WorkEntry, AFormat1RowIsReadWhole) {
  const WorkEntry record = WorkEntry::from_stored("web-work", base::parse_json(kFormat1Record));
  EXPECT_EQ(record.name, "web-work");
  EXPECT_EQ(record.stored.uid, 18446744073709551615U);
  EXPECT_EQ(record.id, 9223372036854775808U);
  EXPECT_EQ(record.stored.body, 3U);
  EXPECT_EQ(record.stored.status, 4U);
  EXPECT_THAT(flags_of(record), testing::Each(true));
  ASSERT_EQ(record.objects.size(), 2U);

  const InventoryEntry& full = record.objects[0];
  EXPECT_EQ(unpack(full.key), (kube::ObjectKey{.group = "apps", .kind = "Deployment", .ns = "shop", .name = "web"}));
  EXPECT_EQ(full.last_applied.manifest_hash, 12345678901234567890U);
  EXPECT_EQ(full.reported_version, 7U);
  EXPECT_THAT(flags_of(full), testing::Each(true));

  const InventoryEntry& bare = record.objects[1];
  EXPECT_EQ(unpack(bare.key), (kube::ObjectKey{.kind = "Namespace", .name = "shop"}));
  EXPECT_EQ(bare.last_applied.manifest_hash, 0U);
  EXPECT_THAT(flags_of(bare), testing::Each(false));
}

TEST(WorkEntry, EachFormat1NameSetsItsOwnFlagOnly) {
  const std::array of_work{"fromFolder", "suspended", "terminating", "finalizerSettled", "admitted"};
  for (std::size_t i = 0; i < of_work.size(); ++i) {
    std::array<bool, 5> expected{};
    expected.at(i) = true;
    EXPECT_EQ(flags_of(WorkEntry::from_stored("web", base::Object{{of_work.at(i), true}})), expected) << of_work.at(i);
  }
  const std::array of_object{"listed", "overwrite", "keep", "readOnly", "refused", "settled"};
  for (std::size_t i = 0; i < of_object.size(); ++i) {
    std::array<bool, 6> expected{};
    expected.at(i) = true;
    base::Json row;
    base::ensure(row, {"objects", "/Pod//a", of_object.at(i)}) = true;
    EXPECT_EQ(flags_of(WorkEntry::from_stored("web", row).objects.at(0)), expected) << of_object.at(i);
  }
}

TEST(WorkEntry, IsWrittenAsItWasRead) {
  base::Json row = base::parse_json(kFormat1Record);
  base::Json& object = base::ensure(row, {"objects", "apps/Deployment/shop/web"});
  base::erase(object, {"fingerprint"});
  const base::Json added = base::parse_json(R"({"governed": 8, "mutations": [1, 18446744073709551615], "remark": "a",
                                                "incomplete": true, "readiness": 3, "unready": "b"})");
  for (const auto& field : added.get_object()) base::ensure(object, {field.key()}) = field.value();
  EXPECT_EQ(base::parse_json(base::to_json(WorkEntry::from_stored("web-work", row).to_stored())), row);
}

TEST(WorkEntry, AfterARestartASettledObjectNeedsALookOnlyIfItOrItsManifestChanged) {
  InventoryEntry object = WorkEntry::from_stored("web-work", base::parse_json(kFormat1Record)).objects.at(0);
  // The first release's row says nothing of readiness, and its fingerprint is of another kind.
  EXPECT_TRUE(object.needs_look(object.last_applied.manifest_hash));
  EXPECT_EQ(object.last_applied.fingerprint, 0U);
  object.readiness.state = status::Readiness::State::ready;
  EXPECT_FALSE(object.needs_look(object.last_applied.manifest_hash));
  EXPECT_TRUE(object.needs_look(object.last_applied.manifest_hash + 1));
  object.observed_version = version_token(nullptr);
  EXPECT_TRUE(object.needs_look(object.last_applied.manifest_hash));
}

TEST(WorkEntry, AKeyIsTheSameWithNoNamespaceAndWithTheDefaultOne) {
  EXPECT_EQ(pack({.group = "apps", .kind = "Deployment", .ns = "shop", .name = "web"}), "apps/Deployment/shop/web");
  EXPECT_EQ(pack({.kind = "Pod", .ns = "default", .name = "web"}), "/Pod//web");
  EXPECT_EQ(pack({.kind = "Pod", .name = "web"}), "/Pod//web");
}

}  // namespace
}  // namespace controller
