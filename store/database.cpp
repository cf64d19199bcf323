#include "store/database.hpp"

#include <fcntl.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>

#include "base/json.hpp"
#include "base/text.hpp"
#include "store/mapping_guard.hpp"

namespace store {
namespace {

constexpr std::array kTableNames{"works", "records", "statuses", "orphans", "named_values", "revisions"};
// This table's one row is an empty value, sealed. That tells a wrong key from a damaged row.
constexpr std::string_view kKeyCheck = "key_check";
constexpr int kWritable = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;

std::string_view table_name(Table table) { return kTableNames.at(static_cast<std::size_t>(table)); }

std::string create_table(std::string_view name) {
  return fmt::format(
      "CREATE TABLE IF NOT EXISTS {} (key TEXT PRIMARY KEY, value TEXT NOT NULL, checksum INTEGER NOT NULL)", name);
}

std::int64_t checksum(std::string_view key, std::string_view value) {
  return static_cast<std::int64_t>(base::hash_text(value, base::hash_text(key)));
}

std::string_view column(sqlite3_stmt* row, int index) {
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_column_text(row, index));
  return {bytes != nullptr ? bytes : "", static_cast<std::size_t>(sqlite3_column_bytes(row, index))};
}

void bind_text(sqlite3_stmt* statement, int index, std::string_view text) {
  sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(), SQLITE_STATIC, SQLITE_UTF8);
}

auto reset_afterwards(sqlite3_stmt* statement) {
  return std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>(statement, sqlite3_reset);
}

// SQLite gives its side files the mode of the main one, so that is made first.
void create_private(const std::filesystem::path& file) {
  if (mknod(file.c_str(), S_IFREG | 0600, 0) != 0 && errno != EEXIST) {
    base::fail("cannot create {}: {}", file.string(), std::strerror(errno));
  }
  if (access(file.c_str(), R_OK | W_OK) != 0) base::fail("cannot write {}: {}", file.string(), std::strerror(errno));
  chmod(file.c_str(), 0600);
}

std::string uri_for(const std::filesystem::path& file, Database::Access access) {
  if (access == Database::Access::write) create_private(file);
  std::string uri = "file:" + base::url_escape(file.string());
  if (access != Database::Access::salvage) return uri;
  std::error_code unreadable;
  return uri + (std::filesystem::exists(file.string() + "-wal", unreadable) ? "?vfs=unix-none" : "?immutable=1");
}

}  // namespace

Database::Database(const std::string& uri, int flags)
    : handle_(nullptr, sqlite3_close_v2), mapping_faults_(mapping_faults()) {
  guard_mappings();
  sqlite3* opened = nullptr;
  const int result = sqlite3_open_v2(uri.c_str(), &opened, flags | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(opened);
  check(result);
  sqlite3_busy_timeout(opened, 1000);
}

Database::Database(const std::filesystem::path& file, Access access, const Keys& keys)
    : Database(uri_for(file, access), access == Access::write ? kWritable : SQLITE_OPEN_READONLY) {
  // Closing would move the log into the file, even of a store that turns out not to be ours to write.
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  // This mode keeps the log's index in memory rather than in a new file.
  if (access == Access::salvage) execute("PRAGMA locking_mode=EXCLUSIVE");
  check_format(access == Access::write, keys);
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, access == Access::write ? 0 : 1, nullptr);
}

Database Database::unnamed(const char* uri, const Keys& keys) {
  Database database(uri, kWritable);
  database.check_format(true, keys);
  return database;
}

void Database::check_format(bool may_create, const Keys& keys) {
  const int found = std::stoi(first_value("PRAGMA user_version"));
  if (found > kFormat) base::fail("it has format {}, and this version reads up to {}", found, kFormat);
  if (has_table(kKeyCheck)) unlock(keys);
  execute("PRAGMA cache_size=-384");
  if (!may_create) return;
  // A change of one row writes a whole page, so small pages spare a flash card. Only a new file takes this.
  execute("PRAGMA page_size=1024");
  execute("PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA wal_autocheckpoint=0");
  transaction([&] {
    if (!keys.empty() && first_value("SELECT count(*) FROM sqlite_master") == "0") seal_with(keys.front());
    for (const Table table : kTables) execute(create_table(table_name(table)));
    // Also when it is unchanged: a write shows now whether the disk takes one.
    execute(
        fmt::format("PRAGMA user_version={}; PRAGMA application_id={}", kFormat, cipher_ ? kSealedApplicationId : 0));
  });
}

bool Database::has_table(std::string_view name) {
  return first_value(fmt::format("SELECT count(*) FROM sqlite_master WHERE name = '{}'", name).c_str()) != "0";
}

void Database::unlock(const Keys& keys) {
  if (keys.empty()) throw KeyError("the store is encrypted, and stateKeyFile is not set");
  const std::string proof = first_value("SELECT value FROM key_check");
  if (std::to_string(checksum("", proof)) != first_value("SELECT checksum FROM key_check"))
    throw Damaged("the key's check value fails its checksum");
  for (key_index_ = 0; *key_index_ < keys.size(); ++*key_index_) {
    if (cipher_.emplace(keys[*key_index_]).open(kKeyCheck, "", base::from_base64(proof).value_or(""))) return;
  }
  throw KeyError("the store is encrypted with a key that stateKeyFile does not hold");
}

void Database::seal_with(const Key& key) {
  key_index_ = 0;
  const std::string proof = base::to_base64(cipher_.emplace(key).seal(kKeyCheck, "", ""));
  execute(create_table(kKeyCheck));
  execute(fmt::format("INSERT INTO key_check VALUES ('', '{}', {})", proof, checksum("", proof)));
}

std::optional<std::string> Database::get(Table table, std::string_view key) {
  begin_reading();
  const auto row = reset_afterwards(prepared(Query::get, table));
  bind_text(row.get(), 1, key);
  const int result = sqlite3_step(row.get());
  check(result);
  if (result != SQLITE_ROW) return std::nullopt;
  std::string unsealed;
  const std::string_view value = value_in(row.get(), table, unsealed);
  return cipher_ ? std::move(unsealed) : std::string(value);
}

void Database::each(Table table, const RowVisitor& visit) {
  begin_reading();
  const auto row = reset_afterwards(prepared(Query::each, table));
  int result = sqlite3_step(row.get());
  for (std::string unsealed; result == SQLITE_ROW; result = sqlite3_step(row.get()))
    visit(column(row.get(), 0), value_in(row.get(), table, unsealed));
  check(result);
}

std::string_view Database::value_in(sqlite3_stmt* row, Table table, std::string& unsealed) {
  const auto key = column(row, 0);
  const auto stored = column(row, 1);
  // SQLite checks the shape of its pages, but not the bytes of a manifest.
  if (checksum(key, cipher_ ? "" : stored) != sqlite3_column_int64(row, 2)) throw Damaged("a row fails its checksum");
  if (!cipher_) return stored;
  auto opened = cipher_->open(table_name(table), key, stored);
  if (!opened) throw Damaged("a row fails its authentication");
  return unsealed = std::move(*opened);
}

void Database::put(Table table, std::string_view key, std::string_view value) {
  const std::string sealed = cipher_ ? cipher_->seal(table_name(table), key, value) : "";
  const auto write = reset_afterwards(prepared(Query::put, table));
  bind_text(write.get(), 1, key);
  if (cipher_) {
    sqlite3_bind_blob64(write.get(), 2, sealed.data(), sealed.size(), SQLITE_STATIC);
  } else {
    bind_text(write.get(), 2, value);
  }
  // A sealed value has its tag instead, and a checksum of its plaintext would let a guess be tested.
  sqlite3_bind_int64(write.get(), 3, checksum(key, cipher_ ? "" : value));
  check(sqlite3_step(write.get()));
}

void Database::erase(Table table, std::string_view key) {
  const auto write = reset_afterwards(prepared(Query::erase, table));
  bind_text(write.get(), 1, key);
  check(sqlite3_step(write.get()));
}

// Reads share one transaction until the next write, since each would otherwise lock and unlock the file.
void Database::begin_reading() {
  if (sqlite3_get_autocommit(handle_.get()) != 0) execute("BEGIN");
}

void Database::end_reading() {
  if (sqlite3_get_autocommit(handle_.get()) == 0) execute("COMMIT");
}

void Database::transaction(const std::function<void()>& writes) {
  end_reading();
  execute("BEGIN IMMEDIATE");
  try {
    writes();
    execute("COMMIT");
  } catch (...) {
    sqlite3_exec(handle_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    throw;
  }
}

void Database::replace_with(Database& other, std::initializer_list<Table> merged) {
  transaction([&] {
    for (const Table table : kTables) {
      if (std::ranges::count(merged, table) == 0) execute(fmt::format("DELETE FROM {}", table_name(table)));
      // A store of an earlier format that is open only for reading has not been given this table.
      if (table == Table::revisions && !other.has_table(table_name(table))) continue;
      other.each(table, [&](std::string_view key, std::string_view value) { put(table, key, value); });
    }
  });
}

void Database::require_attached() {
  int moved = 0;
  sqlite3_file_control(handle_.get(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  if (moved != 0) base::fail("the store's file has been removed");
  const char* log = sqlite3_filename_wal(sqlite3_db_filename(handle_.get(), "main"));
  if (access(log, F_OK) != 0) base::fail("cannot find {}: {}", log, std::strerror(errno));
  const std::string index = sqlite3_db_filename(handle_.get(), "main") + std::string("-shm");
  if (mapping_faults_ != mapping_faults() || access(index.c_str(), F_OK) != 0) base::fail("{} is lost", index);
}

void Database::checkpoint(const std::filesystem::path& file) {
  Database database("file:" + base::url_escape(file.string()), SQLITE_OPEN_READWRITE);
  database.execute("PRAGMA synchronous=NORMAL; PRAGMA journal_size_limit=4194304; PRAGMA wal_checkpoint(PASSIVE)");
  // The first write after a checkpoint starts the log again, and waits for the disk to take its header.
  database.execute("PRAGMA user_version=" + database.first_value("PRAGMA user_version"));
}

void Database::release_memory() { sqlite3_db_release_memory(handle_.get()); }

void Database::empty_log() {
  end_reading();
  if (first_value("PRAGMA wal_checkpoint(TRUNCATE)") != "0") base::fail("another process is reading it");
}

void Database::verify() {
  if (first_value("PRAGMA integrity_check(1)") != "ok") throw Damaged("SQLite's own check fails");
  for (const Table table : kTables) each(table, [](std::string_view, std::string_view) {});
  end_reading();
}

sqlite3_stmt* Database::prepared(Query query, Table table) {
  static constexpr std::array kSql{
      "SELECT key, value, checksum FROM {} WHERE key = ?1", "SELECT key, value, checksum FROM {}",
      "INSERT INTO {} VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET value = ?2, checksum = ?3",
      "DELETE FROM {} WHERE key = ?1"};
  const auto which = static_cast<std::size_t>(query);
  auto& kept = statements_.at((which * kTables.size()) + static_cast<std::size_t>(table));
  if (!kept) {
    const std::string sql = fmt::format(fmt::runtime(kSql.at(which)), table_name(table));
    sqlite3_stmt* made = nullptr;
    check(sqlite3_prepare_v3(handle_.get(), sql.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &made, nullptr));
    kept.emplace(made, sqlite3_finalize);
  }
  return kept->get();
}

void Database::execute(const std::string& sql) {
  check(sqlite3_exec(handle_.get(), sql.c_str(), nullptr, nullptr, nullptr));
}

std::string Database::first_value(const char* sql) {
  sqlite3_stmt* made = nullptr;
  check(sqlite3_prepare_v2(handle_.get(), sql, -1, &made, nullptr));
  const Statement row(made, sqlite3_finalize);
  check(sqlite3_step(made));
  return std::string(column(made, 0));
}

void Database::check(int result) {
  if (result == SQLITE_OK || result == SQLITE_ROW || result == SQLITE_DONE) return;
  const std::string cause = sqlite3_errmsg(handle_.get());
  // The statements are fixed, so a plain error means that the tables are not as they were made.
  if (result == SQLITE_CORRUPT || result == SQLITE_NOTADB || result == SQLITE_ERROR) throw Damaged(cause);
  throw base::Error(cause);
}

}  // namespace store
