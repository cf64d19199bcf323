#pragma once

#include "apply/pacing.hpp"
#include "controller/member_watches.hpp"

namespace controller {

// Carries out a Work's plan, step by step, and keeps its inventory. With a dry-run member nothing is written: what
// would have been is remembered, so that later steps and Works find it.
class Applier {
 public:
  // `watches` is null where objects are not to be followed.
  Applier(const apply::Member& member, WorkCache& cache, apply::DeletionGuard guard, MemberWatches* watches);

  struct Listener {
    // When an object's result is known. The manifest is null for one that the Work lets go of.
    std::function<void(const apply::Manifest*, const Observation&)> finished;
    // For each object that is read, or found absent.
    std::function<void(const std::string& key, const base::Json& live)> read = [](const auto&, const auto&) {};
    // Awaited before each write, if it gives a task.
    std::function<std::optional<base::Task<>>()> before_write;
    // Awaited before a write that another node must know of, if it gives a task.
    std::function<std::optional<base::Task<>>()> await_record = [] { return std::nullopt; };
    // Asked after each step.
    std::function<bool()> must_stop = [] { return false; };
  };
  // Empty if it had to stop. `status` is the Work's, and the guard's part of `now` is filled in here.
  base::Task<std::optional<Observed>> run(WorkEntry& entry, Revision& revision, const base::Json& status,
                                          plan::PlanContext now, Listener listener);

  // Reads the deletion guard's count from the store again.
  void recall_deletions();

 private:
  class Pass;

  const apply::Member& member_;
  WorkCache& cache_;
  apply::DeletionGuard guard_;
  MemberWatches* watches_;
  // By key. Null: deleted.
  std::map<std::string, base::Json> pretended_;
};

}  // namespace controller
