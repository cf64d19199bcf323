#pragma once

#include <unordered_map>

#include "controller/orphans.hpp"
#include "controller/plan.hpp"
#include "controller/trial.hpp"
#include "controller/work_entry.hpp"

namespace controller {

// Which Works there are and which objects each one claims, kept in step with the store.
class WorkCache {
 public:
  explicit WorkCache(store::Store& store);

  [[nodiscard]] const std::unordered_map<std::string_view, WorkEntryPtr>& entries() const { return entries_; }
  [[nodiscard]] WorkEntryPtr find(std::string_view name) const;

  struct Intake {
    WorkEntryPtr entry;
    // There is something to apply or to report.
    bool changed = false;
  };
  // For a Work's metadata: false if the stored copy will do, and take() may be given just that.
  // `others_may_have_acted`: another store has had a newer list.
  bool needs_whole(const base::Json& metadata, bool history_doubted, bool others_may_have_acted);
  // Stores a Work as its source has it. One of the same name with another UID is abandoned.
  Intake take(const base::Json& work, bool from_folder);
  [[nodiscard]] static bool is_replaced_by(const WorkEntry& entry, const base::Json& work);
  void begin_list();
  // Gives the Works that the list lacked. A folder's are then being deleted, and any other is abandoned.
  std::vector<WorkEntryPtr> end_list(bool from_folder);
  // The Work is gone from its source without having been deleted. Its objects stay, as orphans.
  void abandon(WorkEntry& entry);
  void drop(WorkEntry& entry);

  // Both are null if the store has lost them. The Work is committed before it is handed out.
  base::Json body(const WorkEntry& entry);
  base::Json status(const WorkEntry& entry);
  void set_status(WorkEntry& entry, const base::Json& status);
  static void note_report_sent(WorkEntry& entry) { entry.at_source_.reported_at = base::Clock::now(); }
  // The source has taken the status with this hash, and the Work then had this version.
  static void note_report_taken(WorkEntry& entry, std::uint64_t status, std::string_view version);
  void save(WorkEntry& entry);
  // After the store has lost its content: every Work must be taken again.
  void forget_stored();

  // Settles it if it is unknown.
  InForce in_force(WorkEntry& entry, std::int64_t newest_generation);
  // The revision in force, while that is not the newest: `spec.workload`, its `generation`, and `partial` or
  // `rolledBack` if it is. Null if there is none.
  base::Json earlier_revision(const WorkEntry& entry);
  void bring_newest_into_force(WorkEntry& entry, std::size_t manifests);
  void bring_part_into_force(WorkEntry& entry, base::Array manifests);
  // Once its deletion has begun, nothing of the Work is put back.
  void end_revision_in_force(WorkEntry& entry);
  void note_ready(WorkEntry& entry);
  Trial trial(const WorkEntry& entry);
  void save_trial(const WorkEntry& entry, const Trial& trial);
  // False if the store has lost the last revision that was ready.
  bool roll_back(WorkEntry& entry, std::int64_t failed_generation, const std::string& cause);
  static bool take_untold_rollback(WorkEntry& entry) { return std::exchange(entry.stored_.rollback_untold, false); }

  InventoryEntry& track(WorkEntry& entry, const std::string& key);
  void untrack(WorkEntry& entry, const std::string& key);
  void note_result(WorkEntry& entry, const Step& step, bool asked, bool ours);
  // An object that is handed over is nobody's until the other Work has written it, which may fail.
  void note_orphaned(const WorkEntry& entry, const base::Json& live, bool handed_over);

  // The deletion guard's count. It lets all of a Work's present deletions through together.
  base::Json recent_deletions();
  void admit_deletions(WorkEntry& entry, const base::Json& recent);
  static void end_deletions(WorkEntry& entry) { entry.stored_.admitted = false; }

  // The Works that track this object.
  [[nodiscard]] std::vector<WorkEntryPtr> claimants(std::string_view key) const;
  [[nodiscard]] Claims claims_on(const std::string& key, const base::Json& live, const WorkEntry& asker) const;
  // Some Work lists a CRD of this group.
  [[nodiscard]] bool defines_group(std::string_view group) const;

  Orphans orphans;
  std::function<bool(const WorkEntry&)> is_paused = [](const auto&) { return false; };
  std::function<void(const std::string& key, const WorkEntry& by)> on_let_go = [](const auto&, const auto&) {};
  std::function<void(const WorkEntry&, std::size_t orphans)> on_abandoned = [](const auto&, std::size_t) {};

 private:
  WorkEntryPtr add(WorkEntry entry);
  bool take_body(WorkEntry& entry, const base::Json& work);
  bool take_status(WorkEntry& entry, const base::Json& work);
  // Before the stored revision is replaced by one with this spec.
  void keep_revision_in_force(WorkEntry& entry, const base::Json& spec);
  void leave_earlier_revision(WorkEntry& entry);
  void forget_last_ready(WorkEntry& entry);
  // Lists just the objects of this spec, unless it was rolled back. A pass adds those of an earlier revision in force.
  void relist(WorkEntry& entry, const base::Json& spec);

  [[nodiscard]] std::optional<apply::Holder> holder_of(const base::Json& live, const WorkEntry& asker) const;
  // For an object that is absent: the Work that it was refused for, if that one has written it and still wants it.
  [[nodiscard]] std::optional<apply::Holder> last_holder_of(const std::string& key, const WorkEntry& asker) const;
  [[nodiscard]] bool another_work_waits(const base::Json& live, const WorkEntry& leaver) const;
  void add_contents(Claims& claims, const base::Json& container, const WorkEntry& owner) const;

  store::Store& store_;
  // A key is a view of its entry's name.
  std::unordered_map<std::string_view, WorkEntryPtr> entries_;
  std::unordered_multimap<std::uint64_t, WorkEntry*> claims_;
};

}  // namespace controller
