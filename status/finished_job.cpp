#include "status/finished_job.hpp"

#include <fmt/format.h>

#include "kube/object.hpp"

namespace status {
namespace {

std::string run_mark(std::uint64_t spec, JobRun run) {
  static constexpr std::array kWords{"", "started", "finished-complete", "finished-failed"};
  return run == JobRun::none ? "" : fmt::format("{}-{:016x}", kWords.at(static_cast<std::size_t>(run)), spec);
}

}  // namespace

JobRun run_of(const base::Json& job) {
  const auto says = [&](std::string_view type) { return base::text(kube::condition(job, type), {"status"}) == "True"; };
  // A Pod has a phase instead.
  const auto phase = base::text(job, {"status", "phase"});
  if (says("Failed") || phase == "Failed") return JobRun::failed;
  return says("Complete") || phase == "Succeeded" ? JobRun::complete : JobRun::started;
}

void mark_run(base::Json& entry, std::uint64_t spec, JobRun run) {
  base::ensure(entry, {"identifier", "resource"}) = run_mark(spec, run);
}

void carry_over_run_mark(base::Json& entry, const base::Json& earlier) {
  const auto mark = base::text(earlier, {"identifier", "resource"});
  if (mark.starts_with("finished-") || mark.starts_with("started-"))
    base::ensure(entry, {"identifier", "resource"}) = mark;
}

JobRun marked_run(const base::Json& entry, std::uint64_t spec) {
  for (const JobRun run : {JobRun::started, JobRun::complete, JobRun::failed}) {
    if (base::text(entry, {"identifier", "resource"}) == run_mark(spec, run)) return run;
  }
  return JobRun::none;
}

Readiness readiness_of_removed_job(JobRun run) {
  if (run == JobRun::complete) return {Readiness::State::ready};
  return {Readiness::State::failed,
          fmt::format("{}; it runs again only when its manifest changes",
                      run == JobRun::failed ? "it failed, and has been removed"
                                            : "it was removed while no agent was watching, and may have finished")};
}

}  // namespace status
