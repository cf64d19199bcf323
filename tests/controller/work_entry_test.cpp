#include "controller/work_entry.hpp"

#include <gmock/gmock.h>

namespace controller {
namespace {

// Rows like this are on members' disks. A new format gets a new literal; this one is never edited.
constexpr std::string_view kFormat3Record = R"({
  "id": 9223372036854775808, "suspended": true, "terminating": true, "uid": 18446744073709551615, "body": 3,
  "status": 4, "guard": 2, "fromFolder": true, "finalizerSettled": true, "outdated": true,
  "rollbackUnannounced": true, "version": 5, "generation": 6, "statusWriters": 7, "metadata": 8, "reported": 9,
  "release": {"state": "Settled", "backTo": "to",
    "to": {"members": {"web": "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"}}},
  "revisions": {"e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855": 6},
  "objects": {
    "apps/Deployment/shop/web": {
      "manifestHash": 12345678901234567890, "fingerprint": 6, "mutations": [1, 18446744073709551615], "remark": "a",
      "incomplete": true, "readiness": 3, "unready": "b", "reportedVersion": 7, "listed": true, "overwrite": true,
      "keep": 1, "readOnly": true, "refused": true, "settled": true, "current": true, "adopted": true},
    "/Namespace//shop": {}}})";

TEST(WorkEntry, ARecordIsWrittenAsItWasRead) {
  const base::Json row = base::parse_json(kFormat3Record);
  const WorkEntry entry = WorkEntry::from_record("web", row);
  EXPECT_EQ(entry.stored.guard, plan::Guard::blocked);
  EXPECT_EQ(entry.revisions.at(0).digest, release::Digest::of(""));
  EXPECT_EQ(entry.objects.at(0).keep, apply::KeepPolicy::always);
  EXPECT_EQ(base::parse_json(base::to_json(entry.to_record())), row);
}

TEST(WorkEntry, AfterARestartASettledObjectNeedsALookOnlyIfItOrItsManifestChanged) {
  InventoryEntry object = WorkEntry::from_record("web", base::parse_json(kFormat3Record)).objects.at(0);
  EXPECT_FALSE(object.needs_look(object.last_applied.manifest_hash));
  EXPECT_TRUE(object.needs_look(object.last_applied.manifest_hash + 1));
  object.observed_version = plan::version_token(nullptr);
  EXPECT_TRUE(object.needs_look(object.last_applied.manifest_hash));
}

TEST(WorkEntry, AKeyIsTheSameWithNoNamespaceAndWithTheDefaultOne) {
  EXPECT_EQ(pack({.group = "apps", .kind = "Deployment", .ns = "shop", .name = "web"}), "apps/Deployment/shop/web");
  EXPECT_EQ(pack({.kind = "Pod", .ns = "default", .name = "web"}), "/Pod//web");
  EXPECT_EQ(pack({.kind = "Pod", .name = "web"}), "/Pod//web");
}

}  // namespace
}  // namespace controller
