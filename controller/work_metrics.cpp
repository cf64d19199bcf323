#include "controller/work_metrics.hpp"

#include <algorithm>

#include "base/metrics.hpp"

namespace controller {
namespace {

using plan::Standing;
using release::Hold;

std::string_view state_label(const Standing& standing) {
  if (standing.blocked_by == Hold::suspension || standing.blocked_by == Hold::pause) return "suspended";
  if (standing.phase == Standing::Phase::failed) return "failed";
  if (standing.blocked_by != Hold::none || standing.phase == Standing::Phase::pending) return "pending";
  return standing.phase == Standing::Phase::deleting ? "deleting" : "applied";
}

}  // namespace

void observe_pass(bool failed, base::Clock::duration time) {
  static const auto series = [](const char* result) {
    std::vector<double> buckets{0.001};
    while (buckets.size() < 12) buckets.push_back(2 * buckets.back());
    return &base::metrics::histogram("work_sync_workload_duration_seconds", "Time to sync a Work to the member.",
                                     buckets, {{"result", result}});
  };
  static const std::array by_failure{series("success"), series("error")};
  by_failure.at(failed ? 1 : 0)->Observe(std::chrono::duration<double>(time).count());
}

void export_counts(const WorkCache& cache) {
  const auto show = [&](const char* name, const char* help, const base::metrics::Labels& labels, const auto& counts) {
    const auto count = std::ranges::count_if(
        cache.entries(), [&](const auto& each) { return !each.second->list && counts(*each.second); });
    base::metrics::gauge(name, help, labels).Set(static_cast<double>(count));
  };
  for (const char* state : {"pending", "applied", "failed", "suspended", "deleting"}) {
    show("worksync_works", "Works, by state.", {{"state", state}},
         [&](const WorkEntry& each) { return state_label(each.standing) == state; });
  }
  for (const auto state : {status::Readiness::State::progressing, status::Readiness::State::failed}) {
    show("worksync_works_unready", "Works with Ready=False, by reason.",
         {{"reason", state == status::Readiness::State::failed ? "Failed" : "Progressing"}},
         [&](const WorkEntry& each) { return each.standing.readiness == state && !each.terminating; });
  }
  for (const Hold hold :
       {Hold::suspension, Hold::pause, Hold::outdated, Hold::window, Hold::release, Hold::dependency, Hold::cycle}) {
    show("worksync_works_held", "Works with Dispatching=False, by reason.", {{"reason", std::string(reason_of(hold))}},
         [&](const WorkEntry& each) { return each.standing.blocked_by == hold; });
  }
  show("worksync_works_rolled_back", "Works that are back at an earlier revision.", {},
       [](const WorkEntry& each) { return each.standing.rolled_back; });
  show("worksync_works_out_of_scope", "Works refused for the site's scope.", {},
       [](const WorkEntry& each) { return each.standing.out_of_scope; });
  show("worksync_conflicts", "Works refused because an object is somebody else's.", {},
       std::mem_fn(&WorkEntry::in_conflict));
  show("worksync_deletions_held", "Works whose deletions wait for a confirmation.", {},
       [](const WorkEntry& each) { return each.standing.deletion == Standing::Deletion::blocked; });
  show("worksync_deletions_waiting", "Works whose deletions wait for a finalizer.", {},
       [](const WorkEntry& each) { return each.standing.deletion == Standing::Deletion::awaits_finalizers; });
  for (const std::string_view state : release::Report::kStateNames) {
    const auto is_in_state = [&](const auto& each) {
      return release::Report{.state = each.second->list->reported}.state_name() == state;
    };
    base::metrics::gauge("worksync_releases", "Sets, by the state of their release.", {{"state", std::string(state)}})
        .Set(static_cast<double>(std::ranges::count_if(cache.lists, is_in_state)));
  }
  double altered = 0;
  for (const auto& [name, entry] : cache.entries()) {
    for (const auto& object : entry->objects) altered += object.listed && !object.last_applied.remark.empty() ? 1 : 0;
  }
  base::metrics::gauge("worksync_objects_altered", "Objects applied with a dropped or altered field, or a warning.")
      .Set(altered);
  base::metrics::gauge("worksync_orphans",
                       "Objects left in place: their Work vanished, or deleting them would lose data.")
      .Set(static_cast<double>(cache.orphans.count()));
}

}  // namespace controller
