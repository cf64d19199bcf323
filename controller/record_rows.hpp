#pragma once

#include "controller/work_cache.hpp"

namespace controller {

// Which part of the cache the member's record holds, as rows of text, and the way back from those.
class RecordRows {
 public:
  // `with_contents`: also all that a node without a hub needs, such as the manifests.
  RecordRows(WorkCache& cache, bool with_contents) : cache_(cache), with_contents_(with_contents) {}

  [[nodiscard]] bool has_contents() const { return with_contents_; }
  // The record's key for a row of the store. Empty if the record has nothing of it.
  [[nodiscard]] std::string key_for(store::Table table, std::string_view key) const;
  [[nodiscard]] static std::string key_for(const WorkEntry& entry);
  [[nodiscard]] static bool is_of_a_work(std::string_view key);
  // All but those of revisions, which follow from their Works.
  [[nodiscard]] std::vector<std::string> all_keys() const;
  [[nodiscard]] std::vector<std::string> revisions_of(std::string_view key) const;
  // Empty if the record should have no such row.
  [[nodiscard]] std::optional<std::string> value_of(std::string_view key) const;

  // Puts a row of the record into a store of its own, from which restore() reads.
  static void gather(store::Store& gathered, std::string_view key, std::string_view value);
  // Makes the cache what the record says. A Work that is the same in both keeps all that the cache knows of it.
  void restore(store::Store& gathered);
  // For a store that is known to be out of date, when there is no record to put in its place.
  void forget_releases();

 private:
  void restore_work(store::Store& gathered, std::string_view name, const base::Json& row);

  WorkCache& cache_;
  bool with_contents_;
};

}  // namespace controller
