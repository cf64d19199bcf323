#pragma once

#include <optional>

#include "status/readiness.hpp"

// That a Job has run is kept in the inventory and the member's record. Its entry of the Work's status says so too, for
// an agent that has neither.
namespace status {

enum class JobRun : std::uint8_t { none, started, complete, failed };

// For a Job that exists.
JobRun run_of(const base::Json& job);
inline bool has_finished(const base::Json& job) { return run_of(job) > JobRun::started; }

struct RunMark {
  // The `run` of the manifest that was run.
  std::uint64_t spec = 0;
  JobRun run = JobRun::none;

  [[nodiscard]] JobRun of(std::uint64_t manifest_run) const { return spec == manifest_run ? run : JobRun::none; }
};

// In an entry's `identifier.resource`, which Karmada leaves empty and does not compare.
void put_run_mark(base::Json& entry, const RunMark& mark);
RunMark run_mark_in(const base::Json& entry);

// For a Job that is gone, and was last seen in this state.
Readiness readiness_of_removed_job(JobRun run);

}  // namespace status
