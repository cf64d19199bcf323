#pragma once

#include <optional>

#include "status/readiness.hpp"

// That a Job has run is kept in its entry of the Work's status, which outlives both the Job and the store.
namespace status {

enum class JobRun : std::uint8_t { none, started, complete, failed };

// For a Job that exists.
JobRun run_of(const base::Json& job);
inline bool has_finished(const base::Json& job) { return run_of(job) > JobRun::started; }

// In `identifier.resource`, which Karmada leaves empty and does not compare. `spec` is the manifest's `run`.
void mark_run(base::Json& entry, std::uint64_t spec, JobRun run);
void carry_over_run_mark(base::Json& entry, const base::Json& earlier);
JobRun marked_run(const base::Json& entry, std::uint64_t spec);

// For a Job that is gone, and was last seen in this state.
Readiness readiness_of_removed_job(JobRun run);

}  // namespace status
