#pragma once

#include <exception>
#include <map>
#include <set>

#include "controller/mode.hpp"
#include "controller/recorder.hpp"
#include "controller/work_cache.hpp"
#include "controller/work_queue.hpp"
#include "source/source.hpp"

namespace controller {

// A pass's writes to the source of Works. Each throws base::Error, and notes in `requeue` what it has left undone.
class Reporter {
 public:
  Reporter(WorkCache& cache, source::Source& source, Recorder& recorder, const Mode& mode)
      : cache_(cache), source_(source), recorder_(recorder), mode_(mode) {}

  // Sends the stored status, unless the source has it, and no sooner than `rest_between` after the last time. Waits
  // only a moment, and leaves a slower write's outcome to the Work's next pass.
  base::Task<> report(WorkEntry& entry, base::Duration rest_between, Requeue& requeue);
  // Waits only a moment, and says whether that was enough. The write then goes on by itself, and never throws.
  base::Task<bool> add_finalizer(WorkEntry& entry, Requeue& requeue);
  // For a deleted Work that has no objects left.
  base::Task<> finish_deletion(WorkEntry& entry, Requeue& requeue);

 private:
  struct Write {
    base::Event ended;
    bool has_ended = false;
    bool has_succeeded = false;
    std::exception_ptr error;
  };

  // Says whether the source has taken the report.
  bool take_outcome(const WorkEntry& entry, const Write& report, Requeue& requeue);
  base::Task<> send_report(WorkEntryPtr entry, std::shared_ptr<Write> write);
  base::Task<bool> write_status(WorkEntry& entry);
  base::Task<> keep_adding_finalizer(WorkEntryPtr entry, std::shared_ptr<Write> first_try);
  bool is_online(Requeue& requeue) const;

  WorkCache& cache_;
  source::Source& source_;
  Recorder& recorder_;
  const Mode& mode_;
  std::set<const WorkEntry*> awaiting_finalizer_;
  // By Work: those under way, and those whose outcome no pass has taken.
  std::map<std::string, std::shared_ptr<Write>> reports_;
};

}  // namespace controller
