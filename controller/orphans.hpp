#pragma once

#include <unordered_set>

#include "apply/ownership.hpp"
#include "controller/work_entry.hpp"
#include "store/store.hpp"

namespace controller {

// Objects whose Work vanished without being deleted, or whose deletion would have lost data. They are listed until
// they go or are adopted.
class Orphans {
 public:
  explicit Orphans(store::Store& store);

  void add(const std::string& key, const work::Owner& last_owner, bool handed_over = false);
  // The id that the object had when its Work left it to another. Empty if it is not such an orphan.
  [[nodiscard]] std::string handed_over_by(const std::string& key) const;
  // `row` is as add() has stored it, on another node.
  void restore(std::string_view key, std::string_view row);
  void check_soon(const std::string& key);
  void remove(const std::string& key);
  [[nodiscard]] bool has(std::string_view key) const { return known_.contains(base::hash_text(key)); }
  [[nodiscard]] std::size_t count() const { return known_.size(); }
  void forget_stored() { known_.clear(); }

  // Drops those that no longer exist or no longer carry the id, soon after they are added and then now and again.
  // Never returns.
  base::Task<> run(const apply::Member& member);

 private:
  base::Task<> check(const apply::Member& member, std::string key);

  store::Store& store_;
  std::unordered_set<std::uint64_t> known_;
  std::vector<std::string> unchecked_;
  base::Event added_;
};

}  // namespace controller
