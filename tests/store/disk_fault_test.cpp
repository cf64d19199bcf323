#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/store/on_disk.hpp"

namespace {

std::atomic<bool> disk_stalled = false;
std::atomic<int> flushes_waiting = 0;

int flush_when_the_disk_moves(int descriptor) {
  ++flushes_waiting;
  disk_stalled.wait(true);
  --flushes_waiting;
  return static_cast<int>(syscall(SYS_fsync, descriptor));
}

}  // namespace

// SQLite calls one of these, by how it was built.
// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" int fsync(int descriptor) { return flush_when_the_disk_moves(descriptor); }
extern "C" int fdatasync(int descriptor) { return flush_when_the_disk_moves(descriptor); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

namespace store {
namespace {

namespace fs = std::filesystem;

class DiskFault : public OnDisk {
 protected:
  void TearDown() override { set_reads_stale(false); }

  static void set_stalled(bool stalled) {
    disk_stalled = stalled;
    disk_stalled.notify_all();
  }

  static void set_reads_stale(bool stale) {
    const auto failing = +[](int, void*, std::size_t, off_t) -> ssize_t {
      errno = ESTALE;
      return -1;
    };
    sqlite3_vfs* files = sqlite3_vfs_find(nullptr);
    for (const char* call : {"pread", "pread64"}) {
      if (files->xGetSystemCall(files, call) == nullptr) continue;
      files->xSetSystemCall(files, call, stale ? reinterpret_cast<sqlite3_syscall_ptr>(failing) : nullptr);
    }
  }

  Store opened_while_unreadable() {
    {
      Store earlier(directory_);
      earlier.put(Table::works, "old", "1");
      earlier.put(Table::orphans, "orphan", "1");
      earlier.commit();
    }
    set_reads_stale(true);
    Store store(directory_);
    set_reads_stale(false);
    return store;
  }

  [[nodiscard]] Rows rows_on_disk(Table table) const {
    Store copy = Store::copy_of(directory_);
    return rows_of(copy, table);
  }
};

TEST_F(DiskFault, AStoreThatWasUnreadableAtStartIsNotOverwritten) {
  Store store = opened_while_unreadable();
  ASSERT_TRUE(store.degraded());
  store.recover();
  EXPECT_TRUE(store.degraded());
  EXPECT_EQ(rows_on_disk(Table::works), (Rows{{"old", "1"}}));
}

TEST_F(DiskFault, ANewerListReplacesItsWorksButNotItsOrphans) {
  Store store = opened_while_unreadable();
  store.put(Table::works, "new", "2");
  store.supersede_disk();
  store.commit();
  store.recover();
  EXPECT_FALSE(store.degraded());
  EXPECT_EQ(rows_on_disk(Table::works), (Rows{{"new", "2"}}));
  EXPECT_EQ(rows_on_disk(Table::orphans), (Rows{{"orphan", "1"}}));
}

TEST_F(DiskFault, AStaleHandleIsToldAndTheFileIsKept) {
  // More than SQLite's cache holds.
  store_work("web", std::string(2 << 20, 'x'));
  Store store(directory_);
  bool lost = false;
  store.listeners.lost = [&] { lost = true; };
  set_reads_stale(true);
  EXPECT_EQ(rows_of(store, Table::works).size(), 0U);
  set_reads_stale(false);
  EXPECT_TRUE(lost);
  store.recover();
  EXPECT_EQ(rows_on_disk(Table::works).size(), 1U);
}

TEST_F(DiskFault, NothingDoneToAnOpenStoresFilesStopsIt) {
  const std::vector<std::pair<const char*, std::function<void(const fs::path&)>>> mishaps{
      {"cut", [](const fs::path& file) { fs::resize_file(file, 0); }},
      {"removed", [](const fs::path& file) { fs::remove(file); }}};
  for (const std::string suffix : {"", "-wal", "-shm"}) {
    for (const auto& [name, mishap] : mishaps) {
      SCOPED_TRACE(suffix + " is " + name);
      support::Scratch scratch;
      Store store(scratch.path());
      bool lost = false;
      store.listeners.lost = [&] { lost = true; };
      store.put(Table::works, "before", "1");
      store.sync_however_long();
      mishap(file_in(scratch.path()).string() + suffix);
      for (int round = 0; round < 2; ++round) {
        store.put(Table::works, "after", "2");
        store.sync_however_long();
        if (lost) store.supersede_disk();
        store.recover();
      }
      EXPECT_FALSE(store.degraded());
      EXPECT_EQ(Store::copy_of(scratch.path()).get(Table::works, "after"), "2");
      EXPECT_TRUE(lost || store.get(Table::works, "before") == "1");
    }
  }
}

// A store that waited for the disk would never return from these calls.
TEST_F(DiskFault, AStalledDiskHoldsUpNeitherReadsNorWrites) {
  Store store(directory_);
  store.put(Table::works, "dropped", "1");
  store.put(Table::works, "kept", "1");
  store.sync_however_long();

  set_stalled(true);
  store.put(Table::works, "first", "1");
  store.sync();
  store.put(Table::works, "second", "2");
  store.erase(Table::works, "dropped");
  store.sync();
  const Rows wanted{{"first", "1"}, {"kept", "1"}, {"second", "2"}};
  EXPECT_EQ(rows_of(store, Table::works), wanted);
  while (flushes_waiting == 0) std::this_thread::yield();

  set_stalled(false);
  store.sync_however_long();
  EXPECT_FALSE(store.degraded());
  EXPECT_EQ(rows_on_disk(Table::works), wanted);
}

TEST_F(DiskFault, TheLogStaysSmallUnderWritesThatNeverRest) {
  Store store(directory_);
  for (int i = 0; i < 200; ++i) {
    store.put(Table::works, std::to_string(i), std::string(100'000, 'x'));
    store.commit();
    EXPECT_TRUE(store.get(Table::works, "0"));
  }
  store.sync_however_long();
  EXPECT_LT(fs::file_size(file_.string() + "-wal"), 8U << 20);
}

}  // namespace
}  // namespace store
