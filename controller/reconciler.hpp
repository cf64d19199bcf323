#pragma once

#include "controller/applier.hpp"
#include "controller/gate.hpp"
#include "controller/lists.hpp"
#include "controller/mode.hpp"
#include "controller/record_keeper.hpp"
#include "controller/recorder.hpp"
#include "controller/reporter.hpp"

namespace controller {

// Brings the member and the source in line with one Work.
class Reconciler {
 public:
  Reconciler(const Gatekeeper& gatekeeper, WorkQueue& queue, RecordKeeper& record, Applier& applier,
             source::Source& source, Recorder& recorder, const Mode& mode)
      : gatekeeper_(gatekeeper),
        lists_(gatekeeper, &queue),
        reporter_(gatekeeper.cache, source, recorder, mode),
        record_(record),
        applier_(applier),
        recorder_(recorder),
        mode_(mode) {}

  // Throws base::Error if the source fails, with `reconciled` as far as it got.
  base::Task<> reconcile(WorkEntry& entry, bool claims_known, Reconciled& reconciled);
  // No pass is writing for a Work that is paused.
  [[nodiscard]] bool keeps_to_pauses() const;

  // Awaited before a pass first writes to the member while online, if it gives a task.
  std::function<std::optional<base::Task<bool>>()> before_write;

 private:
  class Pass;

  base::Task<> lead(WorkEntry& list, release::Facts::Source source, Reconciled& reconciled);

  const Gatekeeper& gatekeeper_;
  Lists lists_;
  Reporter reporter_;
  RecordKeeper& record_;
  Applier& applier_;
  Recorder& recorder_;
  const Mode& mode_;
  // The Works whose passes may be writing to the member.
  std::set<const WorkEntry*> writing_;
};

}  // namespace controller
