#pragma once

#include <unordered_set>

#include "controller/work_entry.hpp"
#include "store/store.hpp"

namespace controller {

// Objects whose Work vanished without being deleted. They are left as they are, and listed until they go or are
// adopted.
class Orphans {
 public:
  Orphans(store::Store& store, const apply::Member& member);

  void add(const std::string& key, const work::Owner& last_owner, bool handed_over = false);
  // The id that the object had when its Work left it to another. Empty if it is not such an orphan.
  static std::string handed_over_by(store::Store& store, const std::string& key);
  void remove(const std::string& key);
  [[nodiscard]] bool has(std::string_view key) const { return known_.contains(base::hash_text(key)); }
  [[nodiscard]] std::size_t count() const { return known_.size(); }
  void forget_stored() { known_.clear(); }

  // Drops those that no longer exist or no longer carry the id, soon after they are added and then now and again.
  // Never returns.
  base::Task<> run();

 private:
  base::Task<> check(std::string key);

  store::Store& store_;
  const apply::Member& member_;
  std::unordered_set<std::uint64_t> known_;
  std::vector<std::string> unchecked_;
  base::Event added_;
};

}  // namespace controller
