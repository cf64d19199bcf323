#pragma once

#include <optional>

#include "status/readiness.hpp"

// That a Job has run is kept in its entry of the Work's status, which outlives both the Job and the store.
namespace status {

// It has finished, and its TTL will remove it or has.
bool is_expiring_job(const base::Json& live);

// In `identifier.resource`, which Karmada leaves empty and does not compare. `run` is the manifest's.
void mark_finished(base::Json& entry, std::uint64_t run, const base::Json& job);
void carry_over_finished_mark(base::Json& entry, const base::Json& earlier);
// How it ended, if the entry is marked for this run.
std::optional<Readiness> finished_run(const base::Json& entry, std::uint64_t run);

}  // namespace status
