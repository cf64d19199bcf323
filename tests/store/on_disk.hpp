#pragma once

#include <sqlite3.h>

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "store/store.hpp"
#include "tests/support/scratch.hpp"

namespace store {

using Rows = std::vector<std::pair<std::string, std::string>>;

inline Rows rows_of(Store& store, Table table) {
  Rows rows;
  store.each(table, [&](std::string_view key, std::string_view value) { rows.emplace_back(key, value); });
  std::ranges::sort(rows);
  return rows;
}

// A state directory, and ways to its files that go past the store.
class OnDisk : public testing::Test {
 protected:
  void store_work(std::string_view name, std::string_view text) const {
    Store store(directory_);
    store.put(Table::works, name, std::string(text));
    store.sync();
  }

  void run_sql(const char* sql) const {
    sqlite3* database = nullptr;
    EXPECT_EQ(sqlite3_open(file_.c_str(), &database), SQLITE_OK);
    EXPECT_EQ(sqlite3_exec(database, sql, nullptr, nullptr, nullptr), SQLITE_OK) << sqlite3_errmsg(database);
    sqlite3_close(database);
  }

  [[nodiscard]] std::string bytes() const { return base::read_file(file_); }
  void replace_bytes(std::string_view with) { scratch_.write(file_.filename(), with); }

  support::Scratch scratch_;
  const std::filesystem::path directory_ = scratch_.path();
  const std::filesystem::path file_ = directory_ / "worksync.db";
  const std::filesystem::path aside_ = directory_ / "worksync.db.damaged";
};

}  // namespace store
