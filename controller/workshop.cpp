#include "controller/workshop.hpp"

#include "apply/update.hpp"
#include "base/metrics.hpp"

namespace controller {
namespace {

using base::Json;

constexpr std::size_t kRepairsKept = 30;
constexpr std::size_t kFieldsKeptForARepair = 10;

prometheus::Counter& repairs_counter() {
  static auto& counter =
      base::metrics::counter("worksync_drift_repairs_total", "Edits and deletions in the member that were undone.");
  return counter;
}

}  // namespace

Workshop::Workshop(const config::Settings& chosen, store::Store& state, const apply::Member& cluster,
                   kube::Client* hub_client)
    : settings(chosen),
      store(state),
      member(cluster),
      cache(state),
      queue(std::max(1, chosen.sync.concurrency * 7 / 8)),
      orphans(state, cluster),
      watches(cluster.client, cache, queue, orphans),
      prerequisites(cluster, queue),
      guard(chosen.deletion_guard.limit, chosen.deletion_guard.window) {
  repairs_counter();
  guard.restore(store.json(kRecentDeletions), {});
  if (hub_client == nullptr) return;
  // Fewer than one kind may hold, or a hub that hangs would stop the repairs of that kind.
  hub.emplace(*hub_client, settings.cluster.name, std::max(1, settings.sync.concurrency * 3 / 4));
  events.emplace(*hub_client, settings.status.success_events);
}

WorkEntryPtr Workshop::take(const Json& work, Urgency urgency) {
  if (const auto known = cache.find(kube::name_of(work)); known && WorkCache::is_replaced_by(*known, work))
    abandon(known);
  const auto [record, changed] = cache.take(work, !hub);
  if (changed) {
    record->failures = 0;
    record->unfinished = true;
    queue.add(record, urgency);
    for (const auto& object : record->objects) queue_others_wanting(object.key, *record);
  } else if (hub && record->status != record->hub_status && !record->busy) {
    // The last report lost a race with this very change.
    queue.add(record, urgency);
  }
  return record;
}

void Workshop::abandon(const WorkEntryPtr& record) {
  const auto owner = work::Owner::of(cache.body(*record));
  std::size_t left = 0;
  for (const auto& object : record->objects) {
    const bool never_written = object.memory.manifest_hash == 0 && record->suspended;
    if (!object.read_only && !object.refused && !never_written && !owner.id.empty()) {
      orphans.add(object.key, owner);
      ++left;
    }
    queue_others_wanting(object.key, *record);
  }
  if (left > 0) {
    base::log::warn("a Work is gone without having been deleted; its objects are left as they are",
                    {{"work", record->name}, {"objects", std::to_string(left)}});
  }
  cache.drop(*record);
  store.commit_if_large();
}

void Workshop::queue_others_wanting(const std::string& key, const WorkEntry& except) {
  for (const auto& other : cache.claimants(key)) {
    if (other.get() != &except) queue.add(other, Urgency::overdue);
  }
}

void Workshop::note_repair(const WorkEntry& record, const apply::Manifest& manifest, const apply::Result& result) {
  repairs_counter().Increment();
  std::vector<std::string> fields;
  if (!result.before.is_null()) {
    fields =
        apply::changed_fields(apply::content_of(result.before), apply::content_of(result.live), kFieldsKeptForARepair);
  }
  const std::string object = manifest.describe();
  const std::string drifted = fields.empty() ? "all: it was deleted" : fmt::to_string(fmt::join(fields, ","));
  base::log::info("repaired", {{"work", record.name}, {"object", object}, {"fields", drifted}});
  if (repair_pace.note_repair(base::hash_text(pack(manifest.key)), base::Clock::now())) {
    base::log::warn(
        "something in the member keeps changing this object, so repairs slow down; worksync.io/ignore-fields "
        "leaves a field to it",
        {{"work", record.name}, {"object", object}, {"fields", drifted}});
  }

  base::Array recent = base::items(store.json(kRecentRepairs));
  if (recent.size() >= kRepairsKept) recent.erase(recent.begin());
  recent.emplace_back(base::Object{{"time", base::timestamp()},
                                   {"work", record.name},
                                   {"object", object},
                                   {"recreated", result.before.is_null()},
                                   {"fields", base::Array(fields.begin(), fields.end())}});
  store.set_value(kRecentRepairs, base::to_json(std::move(recent)));
}

bool Workshop::guard_admits() {
  if (!guard.admit({})) return false;
  store.set_value(kRecentDeletions, base::to_json(guard.save({})));
  return true;
}

}  // namespace controller
