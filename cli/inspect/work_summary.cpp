#include "cli/inspect/work_summary.hpp"

#include <algorithm>

#include "controller/gate.hpp"
#include "status/work_status.hpp"

namespace cli {
namespace {

using base::Json;

struct Progress {
  std::string_view outcome;
  std::string_view cause;
};

Progress progress_of(const Json& work, const Json& status) {
  const Json& applied = status::find_condition(status, status::kApplied);
  const Json& deleted = status::find_condition(status, status::kDeleted);
  const auto why_not_deleted = base::text(deleted, {"message"});
  const bool held = base::text(deleted, {"reason"}) == status::kDeletionHeld;
  const auto hold = status::why_false(status, status::kDispatching);
  const auto failure = status::why_false(status, status::kApplied);
  if (!hold.empty() && hold != reason_of(controller::Hold::suspension)) {
    const auto why = base::text(status::find_condition(status, status::kDispatching), {"message"});
    return {hold == reason_of(controller::Hold::pause) ? "Paused" : "Waiting", why};
  }
  if (kube::is_terminating(work)) return {held ? "Held" : "Deleting", why_not_deleted};
  if (base::flag(work, {"spec", "suspendDispatching"})) return {"Suspended"};
  const auto generation = base::integer(work, {"metadata", "generation"});
  if (applied.is_null() || base::integer(applied, {"observedGeneration"}, generation) < generation) return {"Pending"};
  if (base::text(applied, {"status"}) != "True")
    return {failure == status::kRolledBack ? "RolledBack" : "Failed", base::text(applied, {"message"})};
  const auto remarks = status::remarks_in(base::text(applied, {"message"}));
  return {held ? "Held" : "Applied", why_not_deleted.empty() ? remarks : why_not_deleted};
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

}  // namespace cli
