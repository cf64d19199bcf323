#include "store/store.hpp"

#include <unistd.h>

#include <cstring>
#include <unordered_set>

#include "base/log.hpp"
#include "store/conversion.hpp"

namespace store {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kMostPendingBytes = 256 << 10;
constexpr std::uintmax_t kRoomToReturn = 16 << 20;
constexpr std::size_t kMostUnsyncedBytes = 2 << 20;
constexpr std::chrono::milliseconds kPatienceWithTheDisk{500};

std::string aside_of(const fs::path& file) { return file.string() + ".damaged"; }

void set_aside(const fs::path& file, const std::string& cause) {
  const std::string kept = aside_of(file);
  base::log::warn("the store is damaged; it is set aside and will be rebuilt", {{"file", kept}, {"cause", cause}});
  std::error_code ignored;
  fs::rename(file, kept, ignored);
  fs::remove(file.string() + "-wal", ignored);
  fs::remove(file.string() + "-shm", ignored);
}

// A nameless file keeps manifests out of memory. Where there is no room for one either, memory it is.
Database spare_database(Database& content) {
  const auto filled = [&content](Database spare) {
    spare.replace_with(content);
    return spare;
  };
  try {
    return filled(Database::temporary());
  } catch (const base::Error&) {
    return filled(Database::in_memory());
  }
}

void warn_of_temporary_store(const fs::path& directory, const std::string& cause) {
  base::log::warn("using a temporary store, so a restart needs the source of Works",
                  {{"stateDirectory", directory.string()}, {"cause", cause}});
}

bool has_works(Database& database) {
  bool any = false;
  database.each(Table::works, [&](std::string_view, std::string_view) { any = true; });
  return any;
}

Database open_or_set_aside(const fs::path& file, const Keys& keys) {
  try {
    Database found(file, Database::Access::write, keys);
    found.verify();
    return found;
  } catch (const Damaged& damage) {
    set_aside(file, damage.what());
    return {file, Database::Access::write, keys};
  }
}

// Sealed with the first key, if there is one.
Database open_for_writing(const fs::path& file, const Keys& keys) {
  Database found = open_or_set_aside(file, keys);
  remove_draft(file);
  if (keys.empty()) return found;
  if (!looks_sealed(aside_of(file)) && unlink(aside_of(file).c_str()) == 0)
    base::log::warn("removed a damaged store that was not encrypted", {{"file", aside_of(file)}});
  if (found.key_index() == 0U) return found;
  const bool was_sealed = found.key_index().has_value();
  convert(std::move(found), file, keys);
  base::log::info(was_sealed ? "the store is now encrypted with the new key" : "the store is now encrypted");
  return {file, Database::Access::write, keys};
}

}  // namespace

fs::path file_in(const fs::path& directory) { return directory / "worksync.db"; }

Store::Store(fs::path directory, fs::path key_file) : directory_(std::move(directory)), key_file_(std::move(key_file)) {
  Keys keys;
  try {
    if (directory_.empty()) base::fail("no state directory is set");
    keys = read_keys(key_file_);
    database_ = open_for_writing(file_in(directory_), keys);
    on_disk_ = true;
    encrypted_ = !keys.empty();
  } catch (const base::Error& error) {
    warn_of_temporary_store(directory_, error.what());
    try {
      copy_from(directory_.empty() ? Database::in_memory()
                                   : Database(file_in(directory_), Database::Access::salvage, keys));
    } catch (const base::Error&) {
      copy_from(Database::in_memory());
      disk_unread_ = true;
    }
  }
}

Store Store::blank() {
  Store blank;
  blank.copy_from(Database::in_memory());
  return blank;
}

Store Store::copy_of(const fs::path& directory, const fs::path& key_file) {
  const Keys keys = read_keys(key_file);
  if (access(file_in(directory).c_str(), R_OK) != 0)
    base::fail("cannot read {}: {}", file_in(directory).string(), std::strerror(errno));
  Store copy;
  try {
    copy.copy_from(Database(file_in(directory), Database::Access::read, keys));
  } catch (const base::Error&) {
    copy.copy_from(Database(file_in(directory), Database::Access::salvage, keys));
  }
  return copy;
}

void Store::copy_from(Database source) {
  database_ = spare_database(source);
  encrypted_ = source.key_index().has_value();
}

std::optional<std::string> Store::get(Table table, std::string_view key) {
  if (const auto row = pending_.find({table, std::string(key)}); row != pending_.end()) return row->second;
  std::optional<std::string> found;
  survive([&] {
    found = database_->get(table, key);
    // A reader would keep the checkpoint from starting the log again.
    if (checkpoint_.valid()) database_->end_reading();
  });
  return found;
}

void Store::each(Table table, const RowVisitor& visit) {
  commit();
  // After a fault of the disk the rows are read again from their copy.
  std::unordered_set<std::string> visited;
  std::exception_ptr visitors_error;
  const auto visit_once = [&](std::string_view key, std::string_view value) {
    try {
      if (!visitors_error && visited.emplace(key).second) visit(key, value);
    } catch (...) {
      visitors_error = std::current_exception();
    }
  };
  for (const auto& [place, value] : std::map(pending_)) {
    if (place.first == table) value ? visit_once(place.second, *value) : void(visited.insert(place.second));
  }
  survive([&] {
    database_->each(table, visit_once);
    if (checkpoint_.valid()) database_->end_reading();
  });
  if (visitors_error) std::rethrow_exception(visitors_error);
}

void Store::put(Table table, std::string_view key, std::optional<std::string> value, Worth worth) {
  owes_sync_ |= worth == Worth::lasting;
  pending_bytes_ += 128 + (value ? value->capacity() : 0);
  pending_[{table, std::string(key)}] = std::move(value);
  listeners.row_changed(table, key);
  listeners.written();
}

bool Store::uncommitted(Table table, std::string_view key) const {
  return pending_.contains({table, std::string(key)});
}

void Store::commit() {
  if (pending_.empty() || !await_checkpoint()) return;
  survive([this] {
    database_->transaction([this] {
      for (const auto& [place, value] : pending_) {
        value ? database_->put(place.first, place.second, *value) : database_->erase(place.first, place.second);
      }
    });
  });
  pending_.clear();
  unsynced_bytes_ += std::exchange(pending_bytes_, 0);
  if (unsynced_bytes_ > kMostUnsyncedBytes) sync();
}

void Store::commit_if_large() {
  if (pending_bytes_ > kMostPendingBytes) commit();
}

void Store::sync() {
  commit();
  if (!await_checkpoint() || !pending_.empty()) return;
  owes_sync_ = false;
  if (std::exchange(unsynced_bytes_, 0) == 0) return;
  survive([this] {
    if (!on_disk_) return;
    database_->require_attached();
    database_->end_reading();
    checkpoint_ = std::async(std::launch::async, Database::checkpoint, file_in(directory_));
    checkpoint_overdue_ = std::chrono::steady_clock::now() + kPatienceWithTheDisk;
  });
  await_checkpoint();
}

void Store::sync_however_long() {
  for (sync(); checkpoint_.valid() || !pending_.empty(); sync()) {
    if (checkpoint_.valid()) checkpoint_.wait();
  }
}

void Store::sync_what_lasts() {
  if (owes_sync_) return sync();
  commit();
  await_checkpoint();
}

bool Store::await_checkpoint() {
  if (!checkpoint_.valid()) return true;
  if (checkpoint_.wait_until(checkpoint_overdue_) != std::future_status::ready) {
    // Makes the store's owner call again for what is left to do.
    listeners.written();
    return false;
  }
  survive([this] {
    if (auto ended = std::move(checkpoint_); ended.valid() && on_disk_) ended.get();
  });
  return true;
}

void Store::survive(const std::function<void()>& action) {
  // Each failure moves one step: from the disk to a temporary file, and from there to memory.
  for (int failures = 0;; ++failures) {
    try {
      return action();
    } catch (const Damaged& damage) {
      if (failures > 2) throw;
      start_afresh(damage.what());
    } catch (const base::Error& error) {
      if (failures > 2) throw;
      leave_disk(error.what());
    }
  }
}

void Store::leave_disk(const std::string& cause) {
  const bool was_on_disk = std::exchange(on_disk_, false);
  if (was_on_disk) warn_of_temporary_store(directory_, cause);
  try {
    Database next = was_on_disk ? spare_database(*database_) : Database::in_memory();
    if (!was_on_disk) next.replace_with(*database_);
    database_ = std::move(next);
  } catch (const base::Error& unreadable) {
    if (was_on_disk) disk_unread_ = true;
    superseded_ = false;
    start_afresh(unreadable.what());
  }
  if (was_on_disk) listeners.degraded();
}

void Store::start_afresh(const std::string& cause) {
  database_ = Database::in_memory();
  if (std::exchange(on_disk_, false)) {
    set_aside(file_in(directory_), cause);
    recover();
  } else {
    base::log::warn("the store cannot be read; it will be rebuilt", {{"cause", cause}});
  }
  listeners.lost();
}

void Store::recover() {
  std::error_code unusable;
  if (degraded() && fs::create_directory(directory_, unusable))
    fs::permissions(directory_, fs::perms::owner_all, unusable);
  if (!degraded() || !await_checkpoint() || fs::space(directory_, unusable).available < kRoomToReturn || unusable)
    return;
  try {
    Database disk = open_for_writing(file_in(directory_), read_keys(key_file_));
    if (disk_unread_ && !superseded_ && has_works(disk)) base::fail("its store is kept for a restart");
    // No source can give these back.
    disk_unread_ ? disk.replace_with(*database_, {Table::orphans, Table::values}) : disk.replace_with(*database_);
    database_ = std::move(disk);
    on_disk_ = true;
    encrypted_ = !key_file_.empty();
    disk_unread_ = false;
    ++unsynced_bytes_;
    owes_sync_ = true;
    listeners.written();
    base::log::info("the state directory is in use again", {{"stateDirectory", directory_.string()}});
  } catch (const base::Error& error) {
    base::log::debug("the state directory is still unusable", {{"cause", error.what()}});
  }
}

}  // namespace store
