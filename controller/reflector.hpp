#pragma once

#include <set>

#include "controller/recorder.hpp"

namespace controller {

// Makes a Work's manifestStatuses from what a pass has seen, and notes each object's readiness in the inventory.
class Reflector {
 public:
  // Without an interpreter, objects' statuses and health are left out.
  Reflector(interpret::Interpreter* interpreter, Recorder& recorder, WorkEntry& entry, const Revision& revision,
            plan::StatusEntries earlier)
      : interpreter_(interpreter),
        recorder_(recorder),
        entry_(entry),
        revision_(revision),
        earlier_(std::move(earlier)) {}

  base::Task<base::Array> reflect(const Observed& observed);

  // The keys of the objects for which a rule failed.
  std::set<std::string> unreflected;

 private:
  base::Task<> reflect_live(const std::string& key, const base::Json& live, base::Json& entry);
  void note_run(const apply::Manifest& job, const Observation& seen, base::Json& entry);

  interpret::Interpreter* interpreter_;
  Recorder& recorder_;
  WorkEntry& entry_;
  const Revision& revision_;
  // The entries as they were when the pass began.
  plan::StatusEntries earlier_;
};

}  // namespace controller
