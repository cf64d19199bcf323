#pragma once

#include "controller/orphans.hpp"
#include "controller/revisions.hpp"
#include "controller/trust.hpp"

namespace controller {

// The name of a value in the store: the times that the deletion guard counts.
inline constexpr std::string_view kRecentDeletions = "deletions";

// Which Works there are, kept in step with the store.
class WorkCache {
 public:
  explicit WorkCache(store::Store& on_disk, Trust trusted = {});
  WorkCache(const WorkCache&) = delete;

  [[nodiscard]] const std::unordered_map<std::string_view, WorkEntryPtr>& entries() const { return entries_; }
  [[nodiscard]] WorkEntryPtr find(std::string_view name) const;
  // The Works that track this object.
  [[nodiscard]] std::vector<WorkEntryPtr> claimants(std::string_view key) const;
  // The entry of the list of a member's set. Null if the Work is no member, or the list has never come.
  [[nodiscard]] WorkEntryPtr list_of(const WorkEntry& member) const;
  [[nodiscard]] std::vector<WorkEntryPtr> members_of(const WorkEntry& list) const;
  // Whether a release, in force or to go back to, has this member.
  [[nodiscard]] bool is_needed(const WorkEntry& member) const;
  // Whether a Work lacks its revision of this release, as when the member's record holds no manifests.
  [[nodiscard]] bool lacks_part_of(const release::ReleasePtr& release) const;
  WorkEntryPtr add(WorkEntry entry);
  void save(WorkEntry& entry);
  void drop(WorkEntry& entry);
  // After the store has lost its content: every Work must be taken again.
  void forget_stored();

  // Each is null if the store has lost it. A Work is committed before it is handed out, and has its manifests only
  // in whole().
  base::Json work(const WorkEntry& entry);
  base::Json whole(const WorkEntry& entry);
  void each_whole(const std::function<void(const base::Json&)>& visit);
  base::Json status(const WorkEntry& entry);
  void set_status(WorkEntry& entry, const base::Json& status);

  store::Store& store;
  const Trust trust;
  // The entries of lists, by set.
  std::map<std::string, WorkEntryPtr, std::less<>> lists;
  Revisions revisions;
  plan::ClaimIndex claims;
  Orphans orphans;

 private:
  // A key is a view of its entry's name.
  std::unordered_map<std::string_view, WorkEntryPtr> entries_;
};

inline std::uint64_t hash_unless_null(const base::Json& value) { return value.is_null() ? 0 : base::hash_json(value); }

}  // namespace controller
