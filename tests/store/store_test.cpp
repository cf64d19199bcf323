#include "store/store.hpp"

#include <sys/stat.h>

#include "tests/store/on_disk.hpp"

namespace store {
namespace {

namespace fs = std::filesystem;
using Storing = OnDisk;

constexpr fs::perms kOwnerOnly = fs::perms::owner_read | fs::perms::owner_write;

TEST_F(Storing, EachTableKeepsItsOwnRowsOverARestart) {
  const std::string awkward = std::string("'\";\n\xff") + '\0' + "end";
  const auto rows_for = [&](Table table) {
    return Rows{{"", ""}, {"007", std::to_string(static_cast<int>(table))}, {"a" + awkward, awkward}};
  };
  {
    Store store(directory_);
    for (const Table table : kTables) {
      for (const auto& [key, value] : rows_for(table)) store.put(table, key, value);
    }
    store.commit();
  }
  Store store(directory_);
  for (const Table table : kTables) {
    EXPECT_EQ(rows_of(store, table), rows_for(table));
    for (const auto& [key, value] : rows_for(table)) EXPECT_EQ(store.get(table, key), value);
    EXPECT_EQ(store.get(table, "7"), std::nullopt);
  }
}

TEST_F(Storing, AWriteIsSeenAtOnceButLastsOnlyOnceCommitted) {
  store_work("old", "1");
  {
    Store store(directory_);
    store.put(Table::works, "new", "2");
    store.erase(Table::works, "old");
    EXPECT_EQ(store.get(Table::works, "new"), "2");
    EXPECT_EQ(store.get(Table::works, "old"), std::nullopt);
    EXPECT_TRUE(store.uncommitted(Table::works, "new"));
  }
  Store store(directory_);
  EXPECT_EQ(rows_of(store, Table::works), (Rows{{"old", "1"}}));
}

TEST_F(Storing, AChangedStatusAddsUnderTwoKiBToTheLog) {
  Store store(directory_);
  store.put(Table::statuses, "web", std::string(700, 'a'), Worth::rebuildable);
  store.sync_what_lasts();
  const auto before = fs::file_size(file_.string() + "-wal");
  store.put(Table::statuses, "web", std::string(700, 'b'), Worth::rebuildable);
  store.sync_what_lasts();
  EXPECT_THAT(fs::file_size(file_.string() + "-wal") - before, testing::AllOf(testing::Gt(700), testing::Lt(2048)));
}

TEST_F(Storing, TheLastWriteOfARowWins) {
  store_work("changed", "1");
  store_work("erased", "1");
  {
    Store store(directory_);
    store.erase(Table::works, "changed");
    store.put(Table::works, "changed", "2");
    store.put(Table::works, "erased", "2");
    store.erase(Table::works, "erased");
    store.commit();
  }
  Store store(directory_);
  EXPECT_EQ(rows_of(store, Table::works), (Rows{{"changed", "2"}}));
}

TEST_F(Storing, OnlyLargeWritesAreCommittedEarly) {
  Store store(directory_);
  store.put(Table::works, "small", "x");
  store.commit_if_large();
  EXPECT_TRUE(store.uncommitted(Table::works, "small"));
  store.put(Table::works, "large", std::string(std::size_t{1} << 20, 'x'));
  store.commit_if_large();
  EXPECT_FALSE(store.uncommitted(Table::works, "large"));
}

TEST_F(Storing, EveryFileIsTheOwnersAloneWhateverTheUmask) {
  const mode_t before = umask(0);
  Store store(directory_);
  store.set_value("secret", "hunter2");
  store.commit();
  umask(before);
  ASSERT_TRUE(fs::exists(file_));
  for (const auto& entry : fs::directory_iterator(directory_))
    EXPECT_EQ(entry.status().permissions(), kOwnerOnly) << entry;
}

TEST_F(Storing, AFileThatOthersCouldReadIsMadePrivateAgain) {
  store_work("web", "1");
  fs::permissions(file_, fs::perms::others_read, fs::perm_options::add);
  const Store store(directory_);
  EXPECT_EQ(fs::status(file_).permissions(), kOwnerOnly);
}

TEST_F(Storing, ADirectorysNameMayLookLikePartOfAUri) {
  const fs::path odd = directory_ / "a b?mode=ro#%41";
  fs::create_directory(odd);
  Store store(odd);
  store.set_value("key", "value");
  store.commit();
  EXPECT_FALSE(store.degraded());
  EXPECT_EQ(Store::copy_of(odd).value("key"), "value");
}

TEST_F(Storing, WithNoDirectoryItIsTemporaryButNotDegraded) {
  Store store{fs::path()};
  store.set_value("key", "[1]");
  store.sync();
  EXPECT_EQ(store.json("key"), base::parse_json("[1]"));
  EXPECT_TRUE(store.json("absent").is_null());
  EXPECT_FALSE(store.degraded());
}

TEST_F(Storing, AnUnusableDirectoryGivesATemporaryStoreThatMovesBackLater) {
  const fs::path blocked = scratch_.write("state", "a file is in the way");
  Store store(blocked);
  store.set_value("key", "value");
  store.commit();
  store.recover();
  EXPECT_TRUE(store.degraded());
  EXPECT_EQ(store.value("key"), "value");

  fs::remove(blocked);
  fs::create_directory(blocked);
  store.recover();
  EXPECT_FALSE(store.degraded());
  EXPECT_EQ(Store::copy_of(blocked).value("key"), "value");
}

TEST_F(Storing, ACopyBesideAWriterHoldsWhatWasCommittedAndDisturbsNothing) {
  Store writer(directory_);
  writer.put(Table::works, "committed", "1");
  writer.commit();
  writer.put(Table::works, "pending", "2");

  Store copy = Store::copy_of(directory_);
  writer.sync();
  EXPECT_EQ(rows_of(copy, Table::works), (Rows{{"committed", "1"}}));

  copy.erase(Table::works, "committed");
  copy.sync();
  EXPECT_EQ(rows_of(writer, Table::works), (Rows{{"committed", "1"}, {"pending", "2"}}));
  EXPECT_FALSE(writer.degraded());
}

TEST_F(Storing, ACopyTakenInTheMiddleOfATransactionHasNoneOfIt) {
  store_work("web", "before");
  Database writer(file_, Database::Access::write);
  writer.transaction([&] {
    writer.put(Table::works, "web", "after");
    EXPECT_EQ(Store::copy_of(directory_).get(Table::works, "web"), "before");
  });
  EXPECT_EQ(Store::copy_of(directory_).get(Table::works, "web"), "after");
}

TEST_F(Storing, ACopyOfNoStoreFailsAndCreatesNone) {
  EXPECT_THROW(Store::copy_of(directory_), base::Error);
  EXPECT_TRUE(fs::is_empty(directory_));
}

}  // namespace
}  // namespace store
