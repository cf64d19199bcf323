#pragma once

#include <set>

#include "controller/readiness_judge.hpp"
#include "controller/recorder.hpp"

namespace controller {

// Makes a Work's manifestStatuses from what a pass has seen, and notes each object's readiness in the inventory.
class Reflector {
 public:
  Reflector(const apply::Member& member, WorkCache& cache, Recorder& recorder, WorkEntry& entry,
            const Revision& revision, plan::StatusEntries earlier)
      : judge(member, cache, entry, revision),
        interpreter_(member.interpreter),
        recorder_(recorder),
        entry_(entry),
        revision_(revision),
        earlier_(std::move(earlier)) {}

  base::Task<base::Array> reflect(const Observed& observed);

  ReadinessJudge judge;
  // The keys of the objects for which a rule failed.
  std::set<std::string> unreflected;
  // When the next follow-up of an object is due.
  std::optional<base::Duration> follow_up_in;

 private:
  base::Task<> reflect_live(const Observation& seen, const base::Json& live, base::Json& entry);
  void note_follow_up(const Observation& seen);
  static void note_run(const apply::Manifest& job, const Observation& seen, InventoryEntry& object);

  interpret::Interpreter& interpreter_;
  Recorder& recorder_;
  WorkEntry& entry_;
  const Revision& revision_;
  // The entries as they were when the pass began.
  plan::StatusEntries earlier_;
};

}  // namespace controller
