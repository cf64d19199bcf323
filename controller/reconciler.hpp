#pragma once

#include "config/settings.hpp"
#include "controller/applier.hpp"
#include "controller/mode.hpp"
#include "controller/prerequisites.hpp"
#include "controller/recorder.hpp"
#include "source/source.hpp"

namespace controller {

struct Reconciled {
  Requeue requeue;
  bool asked_member = false;
  // What it waits for.
  Prerequisites::Names namespaces;
  Prerequisites::Names groups;
  // Some step waits for Works that are yet to arrive.
  bool awaits_claims = false;
};

// Brings the member and the source in line with one Work.
class Reconciler {
 public:
  Reconciler(config::Settings::Controllers enabled, interpret::Interpreter& interpreter, WorkCache& cache,
             Applier& applier, source::Source& source, Recorder& recorder, const Mode& mode)
      : enabled_(enabled),
        interpreter_(interpreter),
        cache_(cache),
        applier_(applier),
        source_(source),
        recorder_(recorder),
        mode_(mode) {}

  // Throws base::Error if the source fails, with `reconciled` as far as it got.
  base::Task<> reconcile(WorkEntry& entry, bool claims_known, Reconciled& reconciled);

  apply::Customize customize;
  // Awaited before a pass first writes to the member while online, if it gives a task.
  std::function<std::optional<base::Task<bool>>()> before_write;

 private:
  class Pass;

  config::Settings::Controllers enabled_;
  interpret::Interpreter& interpreter_;
  WorkCache& cache_;
  Applier& applier_;
  source::Source& source_;
  Recorder& recorder_;
  const Mode& mode_;
};

}  // namespace controller
