#pragma once

#include <unordered_map>

#include "controller/work_entry.hpp"
#include "store/store.hpp"

namespace controller {

// What a hub would make of a Work that is deleted. A folder only leaves it out.
base::Json marked_as_deleted(base::Json work);

// Which Works there are and which objects each one claims, kept in step with the store.
class WorkCache {
 public:
  explicit WorkCache(store::Store& store);

  [[nodiscard]] const std::unordered_map<std::string_view, WorkEntryPtr>& records() const { return records_; }
  [[nodiscard]] WorkEntryPtr find(std::string_view name) const;

  struct Intake {
    WorkEntryPtr record;
    // There is something to apply or to report.
    bool changed = false;
  };
  // Stores a Work as its source has it. One of the same name with another UID must be dropped first.
  Intake take(const base::Json& work, bool from_folder);
  [[nodiscard]] static bool is_replaced_by(const WorkEntry& record, const base::Json& work);
  void drop(WorkEntry& record);

  // Both are null if the store has lost them. The Work is committed before it is handed out.
  base::Json body(const WorkEntry& record);
  base::Json status(const WorkEntry& record);
  void set_status(WorkEntry& record, const base::Json& status);
  void save(WorkEntry& record);
  // After the store has lost its content: every Work must be taken again.
  void forget_stored();

  InventoryEntry& track(WorkEntry& record, const std::string& key);
  void untrack(WorkEntry& record, const std::string& key);
  // The Works that track this object.
  [[nodiscard]] std::vector<WorkEntryPtr> claimants(std::string_view key) const;

  [[nodiscard]] std::optional<apply::Holder> holder_of(const base::Json& live, const WorkEntry& asker) const;
  // For an object that is absent: the Work that it was refused for, if that one has written it and still wants it.
  [[nodiscard]] std::optional<apply::Holder> last_holder_of(const std::string& key, const WorkEntry& asker) const;
  [[nodiscard]] bool another_work_waits(const base::Json& live, const WorkEntry& leaver) const;

 private:
  WorkEntryPtr add(WorkEntry record);
  bool take_body(WorkEntry& record, const base::Json& work);
  bool take_status(WorkEntry& record, const base::Json& work);

  store::Store& store_;
  // A key is a view of its record's name.
  std::unordered_map<std::string_view, WorkEntryPtr> records_;
  std::unordered_multimap<std::uint64_t, WorkEntry*> claims_;
};

}  // namespace controller
