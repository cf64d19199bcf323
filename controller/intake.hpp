#pragma once

#include "controller/work_cache.hpp"

namespace controller {

// Brings what the source of Works says into the cache.
class Intake {
 public:
  explicit Intake(WorkCache& cache) : cache_(cache) {}

  // For a Work's metadata: false if the stored copy will do, and take() may be given just the metadata.
  // `others_may_have_acted`: another store has had a newer list.
  bool needs_whole(const base::Json& metadata, bool history_doubted, bool others_may_have_acted);

  struct Taken {
    WorkEntryPtr entry;
    // There is something to apply or to report.
    bool changed = false;
  };
  // Stores a Work as its source has it.
  Taken take(const base::Json& work, bool from_folder);
  void begin_list();
  // Gives the Works that the list lacked. A folder's are then being deleted, and any other has vanished.
  std::vector<WorkEntryPtr> end_list(bool from_folder);
  // The source no longer has the Work. A list stays, and so does a member that a release needs.
  void note_vanished(WorkEntry& entry);

  std::function<void(const WorkEntry&, std::size_t orphans)> on_abandoned = [](const auto&, std::size_t) {};

 private:
  // Forgets the Work. Its objects stay, as orphans.
  void abandon(WorkEntry& entry);
  WorkEntryPtr entry_for(const base::Json& work, bool from_folder);
  bool take_body(WorkEntry& entry, const base::Json& work);
  bool take_status(WorkEntry& entry, const base::Json& work);

  WorkCache& cache_;
};

// Makes this stored revision, which has this `workload`, the newest that the Work may act on.
void accept_revision(WorkCache& cache, WorkEntry& entry, const release::Digest& digest, const base::Json& workload);

bool is_replaced_by(const WorkEntry& entry, const base::Json& work);

}  // namespace controller
