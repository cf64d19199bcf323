#include "tests/store/on_disk.hpp"

namespace store {
namespace {

using StoreFormat = OnDisk;

// Stores like this are on members' disks. A new format gets a new literal; this one is never edited.
constexpr const char* kFormat1 = R"(
  PRAGMA journal_mode=WAL;
  PRAGMA user_version=1;
  CREATE TABLE works (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE statuses (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE orphans (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE named_values (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  INSERT INTO works VALUES ('web', '{"metadata":{"name":"web"},"spec":{}}', 728064559814119606);
  INSERT INTO records VALUES ('web', '{"uid":1,"objects":{}}', 8797660192176683979);
  INSERT INTO statuses VALUES ('web', '{"conditions":[]}', -6471117811739254871);
  INSERT INTO orphans VALUES ('/ConfigMap/shop/old', '{"work":"old"}', 4880985265505868585);
  INSERT INTO named_values VALUES ('note', 'café', 3821015990062266206);
)";

// Sealed by Node.js's AES-256-GCM, as docs/contributing/architecture.md describes it, with a key of 64 times "a".
constexpr const char* kFormat2 = R"(
  PRAGMA journal_mode=WAL;
  PRAGMA user_version=2;
  CREATE TABLE key_check (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE works (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE records (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE statuses (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE orphans (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  CREATE TABLE named_values (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL);
  INSERT INTO key_check VALUES ('', 'OYidcGV0KZA9y3wagUEyo1iQSzrHEONIkVemsQ==', -54106395506416725);
  INSERT INTO works VALUES
    ('web', x'e02b201b29f1a13128645c006d37754b2798a62218d52b1c1459939a98bca0d200029f4346c057', 6164326616652305931);
  INSERT INTO named_values VALUES
    ('note', x'aff1f66134210f98a26b7aceb99d347822aaf22d4cd6144de4857935c6cf4565e1', -2916383906495961284);
)";

TEST_F(StoreFormat, Format2OpensWhole) {
  run_sql(kFormat2);
  Store store(directory_, scratch_.write("key", std::string(64, 'a')));
  EXPECT_FALSE(store.degraded());
  EXPECT_EQ(rows_of(store, Table::works), (Rows{{"web", R"({"spec":{}})"}}));
  EXPECT_EQ(rows_of(store, Table::values), (Rows{{"note", "café"}}));
}

TEST_F(StoreFormat, Format1IsSealedWithAKey) {
  run_sql(kFormat1);
  const auto key = scratch_.write("key", std::string(64, 'a'));
  Store plain = Store::copy_of(directory_);
  EXPECT_TRUE(Store(directory_, key).encrypted());
  Store sealed = Store::copy_of(directory_, key);
  EXPECT_EQ(rows_of(plain, Table::works).size(), 1U);
  for (const Table table : kTables) EXPECT_EQ(rows_of(sealed, table), rows_of(plain, table));
}

TEST_F(StoreFormat, Format1OpensWhole) {
  run_sql(kFormat1);
  Store store(directory_);
  EXPECT_FALSE(store.degraded());
  EXPECT_FALSE(std::filesystem::exists(aside_));
  EXPECT_EQ(rows_of(store, Table::works), (Rows{{"web", R"({"metadata":{"name":"web"},"spec":{}})"}}));
  EXPECT_EQ(rows_of(store, Table::records), (Rows{{"web", R"({"uid":1,"objects":{}})"}}));
  EXPECT_EQ(rows_of(store, Table::statuses), (Rows{{"web", R"({"conditions":[]})"}}));
  EXPECT_EQ(rows_of(store, Table::orphans), (Rows{{"/ConfigMap/shop/old", R"({"work":"old"})"}}));
  EXPECT_EQ(rows_of(store, Table::values), (Rows{{"note", "café"}}));
}

TEST_F(StoreFormat, ANewerFormatIsNeitherReadNorTouched) {
  run_sql(kFormat1);
  run_sql("PRAGMA user_version=999");
  const std::string before = bytes();
  {
    Store store(directory_);
    EXPECT_EQ(store.value("note"), "");
    store.set_value("note", "from an older release");
    store.sync();
    store.recover();
    EXPECT_TRUE(store.degraded());
    EXPECT_EQ(store.value("note"), "from an older release");
  }
  EXPECT_THAT([&] { Store::copy_of(directory_); },
              testing::ThrowsMessage<base::Error>(testing::HasSubstr("format 999")));
  EXPECT_TRUE(bytes() == before);
  EXPECT_FALSE(std::filesystem::exists(aside_));
}

}  // namespace
}  // namespace store
