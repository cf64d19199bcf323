#include "status/finished_job.hpp"

#include <fmt/format.h>

#include "kube/object.hpp"

namespace status {
namespace {

constexpr std::string_view kFinishedMark = "finished-";

bool has_ended_as(const base::Json& job, std::string_view type) {
  return base::text(kube::condition(job, type), {"status"}) == "True";
}

std::string finished_mark(std::uint64_t run, bool complete) {
  return fmt::format("{}{}-{:016x}", kFinishedMark, complete ? "complete" : "failed", run);
}

}  // namespace

bool is_expiring_job(const base::Json& live) {
  return base::at(live, {"spec", "ttlSecondsAfterFinished"}).is_number() &&
         (has_ended_as(live, "Complete") || has_ended_as(live, "Failed"));
}

void mark_finished(base::Json& entry, std::uint64_t run, const base::Json& job) {
  base::ensure(entry, {"identifier", "resource"}) = finished_mark(run, has_ended_as(job, "Complete"));
}

void carry_over_finished_mark(base::Json& entry, const base::Json& earlier) {
  if (const auto mark = base::text(earlier, {"identifier", "resource"}); mark.starts_with(kFinishedMark))
    base::ensure(entry, {"identifier", "resource"}) = mark;
}

std::optional<Readiness> finished_run(const base::Json& entry, std::uint64_t run) {
  const auto mark = base::text(entry, {"identifier", "resource"});
  if (mark == finished_mark(run, true)) return Readiness{Readiness::State::ready};
  if (mark == finished_mark(run, false))
    return Readiness{Readiness::State::failed, "it failed, and its TTL removed it"};
  return std::nullopt;
}

}  // namespace status
