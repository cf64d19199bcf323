#include "status/finished_job.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "kube/object.hpp"

namespace status {
namespace {

constexpr std::array<std::string_view, 4> kRunWords{"", "started", "finished-complete", "finished-failed"};

}  // namespace

JobRun run_of(const base::Json& job) {
  const auto says = [&](std::string_view type) { return base::text(kube::condition(job, type), {"status"}) == "True"; };
  // A Pod has a phase instead.
  const auto phase = base::text(job, {"status", "phase"});
  if (says("Failed") || phase == "Failed") return JobRun::failed;
  return says("Complete") || phase == "Succeeded" ? JobRun::complete : JobRun::started;
}

void put_run_mark(base::Json& entry, const RunMark& mark) {
  if (mark.run == JobRun::none) return;
  base::ensure(entry, {"identifier", "resource"}) =
      fmt::format("{}-{:016x}", kRunWords.at(static_cast<std::size_t>(mark.run)), mark.spec);
}

RunMark run_mark_in(const base::Json& entry) {
  const auto text = base::text(entry, {"identifier", "resource"});
  const auto dash = text.rfind('-');
  const auto* word = std::ranges::find(kRunWords, text.substr(0, dash));
  if (dash == std::string_view::npos || word == kRunWords.end()) return {};
  return {base::parse_as<std::uint64_t>(text.substr(dash + 1), 16).value_or(0),
          static_cast<JobRun>(word - kRunWords.begin())};
}

Readiness readiness_of_removed_job(JobRun run) {
  if (run == JobRun::complete) return {Readiness::State::ready};
  return {Readiness::State::failed,
          fmt::format("{}; it runs again only when its manifest changes",
                      run == JobRun::failed ? "it failed, and has been removed"
                                            : "it was removed while no agent was watching, and may have finished")};
}

}  // namespace status
