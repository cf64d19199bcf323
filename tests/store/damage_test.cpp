#include "tests/store/on_disk.hpp"

namespace store {
namespace {

class Damage : public OnDisk {
 protected:
  void expect_set_aside_and_rebuilt(const std::string& damaged) {
    replace_bytes(damaged);
    store_work("fresh", "1");
    // Opening a database rewrites counters in its header.
    constexpr std::size_t kHeaderBytes = 100;
    EXPECT_TRUE(std::filesystem::exists(aside_) && base::read_file(aside_).ends_with(damaged.substr(kHeaderBytes)));
    Store store(directory_);
    EXPECT_FALSE(store.degraded());
    EXPECT_EQ(rows_of(store, Table::works), (Rows{{"fresh", "1"}}));
  }
};

TEST_F(Damage, AFileThatIsNoDatabaseIsSetAside) { expect_set_aside_and_rebuilt(std::string(8192, 'x')); }

TEST_F(Damage, AFileCutShortIsSetAside) {
  store_work("web", std::string(100'000, 'x'));
  expect_set_aside_and_rebuilt(bytes().substr(0, bytes().size() / 2));
}

TEST_F(Damage, OneFlippedBitInAManifestIsNoticed) {
  store_work("web", "replicas: 3");
  std::string flipped = bytes();
  flipped.at(flipped.find("replicas: 3") + 10) ^= 1;
  expect_set_aside_and_rebuilt(flipped);
}

// SQLite keeps a key twice: in its row, and in the index by which the row is found.
TEST_F(Damage, OneFlippedBitInEitherCopyOfAKeyIsNoticed) {
  store_work("storefront", "1");
  const std::string whole = bytes();
  for (const std::size_t place : {whole.find("storefront"), whole.rfind("storefront")}) {
    std::string flipped = whole;
    flipped.at(place) ^= 1;
    SCOPED_TRACE(place);
    expect_set_aside_and_rebuilt(flipped);
  }
}

TEST_F(Damage, ATableOfAnotherShapeIsSetAside) {
  store_work("web", "1");
  run_sql("ALTER TABLE records DROP COLUMN checksum");
  expect_set_aside_and_rebuilt(bytes());
}

TEST_F(Damage, FoundWhileRunningItIsToldOnceAndNeverHandedOut) {
  store_work("web", "replicas: 3");
  Store store(directory_);
  int losses = 0;
  store.listeners.lost = [&] { ++losses; };
  run_sql("UPDATE works SET value = 'replicas: 2'");

  EXPECT_EQ(store.get(Table::works, "web"), std::nullopt);
  store.put(Table::works, "web", "again");
  store.sync();
  EXPECT_EQ(losses, 1);
  EXPECT_TRUE(std::filesystem::exists(aside_));
  EXPECT_EQ(Store::copy_of(directory_).get(Table::works, "web"), "again");
}

TEST_F(Damage, TakingACopyReportsItAndMovesNothing) {
  store_work("web", "replicas: 3");
  run_sql("UPDATE works SET value = 'replicas: 2'");
  const std::string before = bytes();
  EXPECT_THROW(Store::copy_of(directory_), base::Error);
  EXPECT_TRUE(bytes() == before);
  EXPECT_FALSE(std::filesystem::exists(aside_));
}

TEST_F(Damage, ARemovedFileIsNoticedAndWrittenAgain) {
  Store store(directory_);
  store.put(Table::works, "web", "kept");
  store.sync();
  std::filesystem::remove_all(directory_);
  store.put(Table::works, "new", "too");
  store.sync();
  EXPECT_TRUE(store.degraded());
  store.recover();
  EXPECT_EQ(Store::copy_of(directory_).get(Table::works, "web"), "kept");
}

}  // namespace
}  // namespace store
