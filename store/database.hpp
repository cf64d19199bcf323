#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/error.hpp"
#include "store/cipher.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace store {

// docs/contributing/architecture.md describes each format. A store of a higher format is left alone.
inline constexpr int kFormat = 3;
// In the header of a sealed file, where it can be read even if the file is damaged.
inline constexpr int kSealedApplicationId = 'S';

enum class Table : std::uint8_t { works, records, statuses, orphans, values, revisions };
inline constexpr std::array kTables{Table::works,   Table::records, Table::statuses,
                                    Table::orphans, Table::values,  Table::revisions};

using RowVisitor = std::function<void(std::string_view key, std::string_view value)>;

// The content cannot be trusted. Any other base::Error from a Database is about the key or the disk.
class Damaged : public base::Error {
 public:
  using base::Error::Error;
};

// One SQLite database of tables that map text to text, each row with a checksum.
class Database {
 public:
  enum class Access : std::uint8_t {
    write,
    // Beside a running agent.
    read,
    // With no locks and no new files, for a disk that is full or read-only.
    salvage,
  };
  // A new file is sealed with the first key, if any. An old one stays as it is. Throws KeyError if no key opens it.
  Database(const std::filesystem::path& file, Access access, const Keys& keys = {});
  // In a file that has no name and ends with the process, as does its key.
  static Database temporary() { return unnamed("", {random_key()}); }
  static Database in_memory() { return unnamed(":memory:", {}); }

  // Which of the keys it is sealed with. Empty if it is plain.
  [[nodiscard]] std::optional<std::size_t> key_index() const { return key_index_; }

  std::optional<std::string> get(Table table, std::string_view key);
  void each(Table table, const RowVisitor& visit);
  // These two belong inside transaction().
  void put(Table table, std::string_view key, std::string_view value);
  void erase(Table table, std::string_view key);
  void transaction(const std::function<void()>& writes);
  // Rows of the `merged` tables stay unless `other` has their key.
  void replace_with(Database& other, std::initializer_list<Table> merged = {});
  // Lets go of the snapshot that reads share.
  void end_reading();
  void release_memory();
  // Throws if the files that are open are no longer those of the state directory.
  void require_attached();
  // Committed rows survive a kill at once, and a power cut after this. It has a connection of its own, for any thread,
  // and does all the waiting for the disk that the next commit would otherwise do.
  static void checkpoint(const std::filesystem::path& file);
  // Moves every row into the main file, and that onto the disk. Throws if a reader is in the way.
  void empty_log();
  // Reads all of it.
  void verify();

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;
  enum class Query : std::uint8_t { get, each, put, erase };

  Database(const std::string& uri, int flags);
  static Database unnamed(const char* uri, const Keys& keys);
  void check_format(bool may_create, const Keys& keys);
  bool has_table(std::string_view name);
  void unlock(const Keys& keys);
  void seal_with(const Key& key);
  // Good until the next row is read.
  std::string_view value_in(sqlite3_stmt* row, Table table, std::string& unsealed);
  void begin_reading();
  sqlite3_stmt* prepared(Query query, Table table);
  void execute(const std::string& sql);
  std::string first_value(const char* sql);
  void check(int result);

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_;
  std::array<std::optional<Statement>, 4 * kTables.size()> statements_;
  unsigned mapping_faults_;
  std::optional<Cipher> cipher_;
  std::optional<std::size_t> key_index_;
};

}  // namespace store
