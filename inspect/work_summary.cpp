#include "inspect/work_summary.hpp"

#include <algorithm>

#include "plan/standing.hpp"
#include "status/work_status.hpp"

namespace inspect {
namespace {

using base::Json;

struct Progress {
  std::string_view outcome;
  std::string_view cause;
};

Progress progress_of(const Json& work, const Json& status) {
  using plan::Standing;
  using release::Hold;
  const Standing standing = plan::classify(work, status);
  const auto said = [&](std::string_view type) {
    return base::text(status::find_condition(status, type), {"message"});
  };
  const bool is_blocked = standing.deletion == Standing::Deletion::blocked;
  if (standing.blocked_by == Hold::suspension) return {"Suspended"};
  if (standing.blocked_by != Hold::none)
    return {standing.blocked_by == Hold::pause ? "Paused" : "Waiting", said(status::kDispatching)};
  if (standing.phase == Standing::Phase::deleting) return {is_blocked ? "Held" : "Deleting", said(status::kDeleted)};
  if (standing.phase == Standing::Phase::pending) return {"Pending"};
  if (standing.phase == Standing::Phase::failed)
    return {standing.rolled_back ? "RolledBack" : "Failed", said(status::kApplied)};
  if (standing.deletion != Standing::Deletion::none) return {is_blocked ? "Held" : "Applied", said(status::kDeleted)};
  return {"Applied", status::remarks_in(said(status::kApplied))};
}

std::string_view worst_health(const base::Array& objects) {
  for (const std::string_view health : {"Unhealthy", "Unknown", "Healthy"}) {
    if (std::ranges::any_of(objects, [&](const Json& each) { return base::text(each, {"health"}) == health; }))
      return health;
  }
  return "Unknown";
}

}  // namespace

Json summarize_work(const Json& work, const Json& status) {
  base::Array objects;
  for (const auto& entry : base::items(status, {"manifestStatuses"})) {
    objects.emplace_back(
        base::Object{{"object", status::key_of_entry(entry).describe()}, {"health", base::text(entry, {"health"})}});
  }
  const Progress progress = progress_of(work, status);
  const Json& ready = status::find_condition(status, status::kReady);
  return base::Object{{"name", kube::name_of(work)},
                      {"outcome", progress.outcome},
                      {"health", worst_health(objects)},
                      {"ready", base::text(ready, {"reason"})},
                      {"heldBy", status::why_false(status, status::kDispatching)},
                      {"cause", progress.cause},
                      {"unreadyCause", base::text(ready, {"status"}) == "False" ? base::text(ready, {"message"}) : ""},
                      {"objects", objects}};
}

}  // namespace inspect
