#pragma once

#include "controller/pod_reader.hpp"

namespace controller {

// Works out the readiness of the objects that one pass has read, and notes it in the Work's inventory.
class ReadinessJudge {
 public:
  ReadinessJudge(const apply::Member& member, WorkCache& cache, WorkEntry& entry, const Revision& revision)
      : member_(member), cache_(cache), entry_(entry), revision_(revision) {}

  // Before a pass: has it read the objects whose follow-up is due.
  static void unsettle_due(WorkEntry& entry);

  // `was_reported`: the Work's status already has an entry for the object.
  base::Task<> judge(const Observation& seen, const base::Json& live, const interpret::Reflection& reflection,
                     bool was_reported);

  // The Pods that the pass should delete. Empty unless it may write.
  std::vector<StuckPod> stuck_pods;

 private:
  struct Look;
  static void weigh_status(Look& look, bool was_reported);
  base::Task<> look_behind(Look& look);
  base::Task<> update_evidence(Look& look, std::string pod, plan::Diagnosis diagnosis);

  const apply::Member& member_;
  WorkCache& cache_;
  WorkEntry& entry_;
  const Revision& revision_;
};

}  // namespace controller
