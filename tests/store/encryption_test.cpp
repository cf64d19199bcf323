#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "store/conversion.hpp"
#include "tests/store/on_disk.hpp"

namespace store {
namespace {

namespace fs = std::filesystem;
using testing::HasSubstr;
using testing::ThrowsMessage;

class Encryption : public OnDisk {
 protected:
  void fill(const fs::path& key, int works = 3) const {
    Store store(directory_, key);
    for (const Table table : kTables) store.put(table, "row", "hunter2");
    for (int each = 0; each < works; ++each) store.put(Table::works, std::to_string(each), long_text());
    store.put(Table::statuses, "empty", "");
    store.sync_however_long();
  }

  void expect_whole(Store store, int works = 3) const {
    EXPECT_FALSE(store.degraded());
    EXPECT_FALSE(fs::exists(aside_));
    for (const Table table : kTables) EXPECT_EQ(store.get(table, "row"), "hunter2");
    for (int each = 0; each < works; ++each) EXPECT_TRUE(store.get(Table::works, std::to_string(each)) == long_text());
    EXPECT_EQ(store.get(Table::statuses, "empty"), "");
  }

  [[nodiscard]] bool shows_plaintext() const {
    return std::ranges::any_of(fs::directory_iterator(directory_), [](const fs::path& file) {
      return base::read_file(file).find("hunter2") != std::string::npos;
    });
  }

  // Runs that in a process which ends as if killed, so that the log stays.
  static pid_t in_child(const std::function<void()>& action) {
    const pid_t child = fork();
    if (child != 0) return child;
    action();
    _exit(0);
  }

  void commit_and_die(const fs::path& key) const {
    const pid_t child = in_child([&] {
      Store store(directory_, key);
      store.set_value("late", "hunter2");
      store.commit();
      _exit(0);
    });
    waitpid(child, nullptr, 0);
  }

  static std::string long_text() { return "hunter2" + std::string(9000, '.') + "hunter2"; }

  support::Scratch keys_;
  const fs::path key_ = keys_.write("key", std::string(64, 'a') + "\n");
  const fs::path other_ = keys_.write("other", std::string(64, 'b') + "\n");
};

TEST_F(Encryption, ANewStoreIsSealedFromItsFirstRow) {
  fill(key_);
  commit_and_die(key_);
  EXPECT_FALSE(shows_plaintext());
  expect_whole(Store::copy_of(directory_, key_));
  EXPECT_TRUE(Store::copy_of(directory_, key_).encrypted());
  expect_whole(Store(directory_, key_));
}

TEST_F(Encryption, TheHeaderSaysWhetherAStoreIsSealedAndTheFormatDoesNot) {
  fill({});
  EXPECT_EQ(bytes().at(63), kFormat);
  EXPECT_FALSE(looks_sealed(file_));
  fill(key_);
  EXPECT_EQ(bytes().at(63), kFormat);
  EXPECT_TRUE(looks_sealed(file_));
}

TEST_F(Encryption, ConversionLeavesNoPlaintextInFileLogFreePagesOrADamagedStore) {
  fill({});
  run_sql("PRAGMA secure_delete=OFF; CREATE TABLE gone AS SELECT * FROM works; DROP TABLE gone");
  commit_and_die({});
  fs::copy_file(file_, aside_);
  ASSERT_THAT(base::read_file(file_.string() + "-wal"), HasSubstr("hunter2"));
  EXPECT_FALSE(Store::copy_of(directory_, key_).encrypted());

  Store store(directory_, key_);
  EXPECT_FALSE(shows_plaintext());
  EXPECT_TRUE(store.encrypted());
  EXPECT_EQ(store.value("late"), "hunter2");
  EXPECT_EQ(fs::status(file_).permissions(), fs::perms::owner_read | fs::perms::owner_write);
  expect_whole(std::move(store));
}

TEST_F(Encryption, AKillAtAnyMomentOfAConversionLosesNothing) {
  constexpr int kWorks = 100;
  constexpr int kKills = 25;
  std::chrono::steady_clock::duration whole{};
  for (int round = 0; round <= kKills; ++round) {
    for (const auto& file : fs::directory_iterator(directory_)) fs::remove(file);
    fill({}, kWorks);
    commit_and_die({});
    const auto began = std::chrono::steady_clock::now();
    const pid_t child = in_child([&] { const Store converted(directory_, key_); });
    std::this_thread::sleep_for(whole * round / kKills);
    if (round > 0) kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    if (round == 0) whole = std::chrono::steady_clock::now() - began;

    Store store(directory_, key_);
    EXPECT_FALSE(shows_plaintext());
    EXPECT_FALSE(fs::exists(file_.string() + ".new"));
    EXPECT_EQ(store.value("late"), "hunter2");
    expect_whole(std::move(store), kWorks);
  }
}

TEST_F(Encryption, AConversionThatFailsIsTriedAgain) {
  fill({});
  fs::create_directories(file_.string() + ".new/in-the-way");
  Store store(directory_, key_);
  EXPECT_TRUE(store.degraded());
  EXPECT_EQ(store.value("row"), "hunter2");
  fs::remove_all(file_.string() + ".new");
  store.recover();
  EXPECT_FALSE(shows_plaintext());
  expect_whole(std::move(store));
}

TEST_F(Encryption, WithoutItsKeyTheStoreIsNeitherReadNorTouched) {
  fill(key_);
  commit_and_die(key_);
  const auto on_disk = [&] { return bytes() + base::read_file(file_.string() + "-wal"); };
  const std::string before = on_disk();
  for (const fs::path& key : {other_, fs::path(), keys_.path() / "absent", keys_.write("short", "abc")}) {
    {
      Store store(directory_, key);
      EXPECT_EQ(store.value("row"), "");
      store.set_value("row", "temporary");
      store.supersede_disk();
      store.sync_however_long();
      store.recover();
      EXPECT_TRUE(store.degraded());
      EXPECT_EQ(store.value("row"), "temporary");
    }
    EXPECT_THAT([&] { Store::copy_of(directory_, key); }, ThrowsMessage<KeyError>(HasSubstr("stateKeyFile")));
    EXPECT_TRUE(on_disk() == before) << key;
  }
  expect_whole(Store(directory_, key_));
}

TEST_F(Encryption, NothingPlainIsWrittenWhileTheKeyFileIsAwaited) {
  Store store(directory_, keys_.path() / "later");
  store.set_value("row", "hunter2");
  store.sync_however_long();
  store.recover();
  EXPECT_TRUE(fs::is_empty(directory_));
  fs::copy_file(key_, keys_.path() / "later");
  store.recover();
  EXPECT_FALSE(store.degraded());
  EXPECT_FALSE(shows_plaintext());
  EXPECT_EQ(Store::copy_of(directory_, key_).value("row"), "hunter2");
}

TEST_F(Encryption, ANewKeyAboveTheOldOneTakesOver) {
  fill(key_);
  const fs::path both = keys_.write("both", base::read_file(other_) + base::read_file(key_));
  expect_whole(Store::copy_of(directory_, both));
  expect_whole(Store(directory_, both));
  EXPECT_THROW(Store::copy_of(directory_, key_), KeyError);
  expect_whole(Store(directory_, other_));
}

TEST_F(Encryption, AValueOpensOnlyInItsOwnRowAndUnchanged) {
  for (const char* change : {"UPDATE works SET value = (SELECT value FROM works WHERE key = '1') WHERE key = '0'",
                             "UPDATE records SET value = (SELECT value FROM works WHERE key = 'row')",
                             "UPDATE works SET value = substr(value, 1, length(value) - 1)",
                             "UPDATE works SET value = 'plain'", "UPDATE key_check SET value = 'AAAA'"}) {
    fill(key_);
    run_sql(change);
    Store store(directory_, key_);
    EXPECT_EQ(rows_of(store, Table::works), Rows{}) << change;
    EXPECT_TRUE(store.encrypted());
    EXPECT_TRUE(fs::remove(aside_));
  }
}

TEST(Cipher, NeverSealsTwiceAlike) {
  Cipher cipher(Key{});
  EXPECT_NE(cipher.seal("works", "web", "same"), cipher.seal("works", "web", "same"));
}

}  // namespace
}  // namespace store
