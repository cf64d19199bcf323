#pragma once

#include <chrono>
#include <future>
#include <map>

#include "base/json.hpp"
#include "store/database.hpp"

namespace store {

std::filesystem::path file_in(const std::filesystem::path& directory);

// `rebuildable`: the agent can find the row out again, so it is not worth a write to a flash card by itself.
enum class Worth : std::uint8_t { lasting, rebuildable };

// What the agent remembers. Writes gather in memory until commit(). No fault of the disk reaches the caller: a damaged
// file is set aside, and when the disk takes no writes the content moves to a temporary database.
// Nor does a slow disk: a checkpoint is waited for half a second, and then writes stay in memory until it has ended.
class Store {
 public:
  struct Listeners {
    // There is something to commit.
    std::function<void()> written = [] {};
    std::function<void(Table, std::string_view key)> row_changed = [](Table, std::string_view) {};
    // The file on disk has stopped following the content.
    std::function<void()> degraded = [] {};
    // The content is gone.
    std::function<void()> lost = [] {};
  };

  // With no directory the store is temporary. So it is without the key of the one on disk, which is then left alone.
  explicit Store(std::filesystem::path directory, std::filesystem::path key_file = {});
  // A temporary copy of the store in that directory, which an agent may be using. Throws base::Error.
  static Store copy_of(const std::filesystem::path& directory, const std::filesystem::path& key_file = {});
  // Temporary and empty.
  static Store blank();

  std::optional<std::string> get(Table table, std::string_view key);
  void each(Table table, const RowVisitor& visit);
  void put(Table table, std::string_view key, std::optional<std::string> value, Worth worth = Worth::lasting);
  void erase(Table table, std::string_view key) { put(table, key, std::nullopt); }

  // Empty if there is none.
  std::string value(std::string_view key) { return get(Table::values, key).value_or(""); }
  // Null if there is none.
  base::Json json(std::string_view key) {
    const auto text = get(Table::values, key);
    return text ? base::parse_json(*text) : base::Json();
  }
  void set_value(std::string_view key, std::string text) { put(Table::values, key, std::move(text)); }

  [[nodiscard]] bool uncommitted(Table table, std::string_view key) const;
  // After this, a kill loses nothing.
  void commit();
  // Bounds the memory that writes hold. Call it only where the rows agree with each other.
  void commit_if_large();
  // After this, a power cut loses nothing.
  void sync();
  void sync_however_long();
  // Only commits, unless a lasting row is among those that a power cut would lose.
  void sync_what_lasts();
  // Gives up the cache of pages, which the kernel has too.
  void release_memory() { database_->release_memory(); }

  // A state directory was given, but is not in use.
  [[nodiscard]] bool degraded() const { return !on_disk_ && !directory_.empty(); }
  // The file that the content came from is sealed.
  [[nodiscard]] bool encrypted() const { return encrypted_; }
  // Moves back to the state directory if that takes writes again. The key file is read anew.
  void recover();
  // The content is now newer than any on disk. Until then, a store that could not be read is not overwritten.
  void supersede_disk() { superseded_ = true; }

  Listeners listeners;

 private:
  Store() = default;
  void copy_from(Database source);
  // False while it is still running.
  bool await_checkpoint();
  void survive(const std::function<void()>& action);
  void leave_disk(const std::string& cause);
  void start_afresh(const std::string& cause);

  std::filesystem::path directory_;
  std::filesystem::path key_file_;
  std::optional<Database> database_;
  bool on_disk_ = false;
  bool encrypted_ = false;
  // The disk may hold rows that the temporary database lacks.
  bool disk_unread_ = false;
  bool superseded_ = false;
  std::size_t unsynced_bytes_ = 0;
  bool owes_sync_ = false;
  std::future<void> checkpoint_;
  std::chrono::steady_clock::time_point checkpoint_overdue_;
  // No value: the row is to be erased.
  std::map<std::pair<Table, std::string>, std::optional<std::string>> pending_;
  std::size_t pending_bytes_ = 0;
};

}  // namespace store
