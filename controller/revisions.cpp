// The revisions of a Work that are kept beside its newest: the one in force, and the last that was ready.
#include <algorithm>
#include <set>

#include "controller/work_cache.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;

std::string in_force_row(const WorkEntry& entry) { return "in-force/" + entry.name; }
std::string last_ready_row(const WorkEntry& entry) { return "last-ready/" + entry.name; }
std::string trial_row(const WorkEntry& entry) { return "trial/" + entry.name; }

Json stored_revision(base::Array manifests, std::int64_t generation) {
  Json revision = base::Object{{"generation", generation}};
  base::ensure(revision, {"spec", "workload", "manifests"}) = std::move(manifests);
  return revision;
}

}  // namespace

InForce WorkCache::in_force(WorkEntry& entry, std::int64_t newest_generation) {
  if (entry.stored_.in_force != InForce::unknown) return entry.stored_.in_force;
  const Json said = status(entry);
  const Json& applied = status::find_condition(said, status::kApplied);
  // karmada-agent names no generation.
  const bool is_judged =
      !applied.is_null() && base::integer(applied, {"observedGeneration"}, newest_generation) == newest_generation;
  const auto failure = status::why_false(said, status::kApplied);
  entry.stored_.rejected = is_judged && failure == status::kRolledBack;
  // A revision that is held may be refused for a part of it.
  const bool has_passed = failure.empty() || status::why_false(said, status::kDispatching).empty();
  return entry.stored_.in_force = is_judged && has_passed && !entry.stored_.rejected ? InForce::newest : InForce::none;
}

void WorkCache::keep_revision_in_force(WorkEntry& entry, const Json& spec) {
  const Json old = base::parse_json(store_.get(store::Table::works, entry.name).value_or("null"));
  const auto generation = base::integer(old, {"metadata", "generation"});
  in_force(entry, generation);
  if (base::at(old, {"spec", "workload"}) == base::at(spec, {"workload"})) return;
  entry.stored_.rejected = false;
  std::map<std::string, const Json*> before;
  for (const Json& manifest : base::items(old, {"spec", "workload", "manifests"}))
    before.emplace(pack(kube::ObjectKey::of(manifest)), &manifest);
  std::set<std::string> unchanged;
  for (const Json& manifest : base::items(spec, {"workload", "manifests"})) {
    const auto found = before.find(pack(kube::ObjectKey::of(manifest)));
    if (found != before.end() && *found->second == manifest) unchanged.insert(found->first);
  }
  for (auto& object : entry.objects_) object.current &= unchanged.contains(object.key);
  if (entry.stored_.in_force != InForce::newest) return;
  const Json revision = stored_revision(base::items(old, {"spec", "workload", "manifests"}), generation);
  store_.set_value(in_force_row(entry), base::to_json(revision));
  entry.stored_.in_force = old.is_null() ? InForce::none : InForce::earlier;
}

void WorkCache::relist(WorkEntry& entry, const Json& spec) {
  const auto list = [&](const Json& of_spec) {
    for (const auto& manifest : base::items(of_spec, {"workload", "manifests"})) {
      if (!apply::identity_problem(manifest).empty()) continue;
      track(entry, pack(kube::ObjectKey::of(manifest))).list_with(apply::Controls::of(manifest));
    }
  };
  for (auto& object : entry.objects_) object.listed = false;
  list(base::at(earlier_revision(entry), {"spec"}));
  if (!entry.stored_.rejected || entry.stored_.in_force == InForce::none) list(spec);
}

Json WorkCache::earlier_revision(const WorkEntry& entry) {
  return entry.stored_.in_force == InForce::earlier ? store_.json(in_force_row(entry)) : Json();
}

void WorkCache::leave_earlier_revision(WorkEntry& entry) {
  if (entry.stored_.in_force != InForce::earlier) return;
  if (std::exchange(entry.stored_.was_ready, false)) {
    store_.put(store::Table::values, last_ready_row(entry), store_.get(store::Table::values, in_force_row(entry)));
    entry.stored_.has_last_ready = true;
  }
  for (const auto& row : {in_force_row(entry), trial_row(entry)}) store_.erase(store::Table::values, row);
}

void WorkCache::bring_newest_into_force(WorkEntry& entry) {
  leave_earlier_revision(entry);
  entry.stored_.rejected = false;
  if (std::exchange(entry.stored_.in_force, InForce::newest) != InForce::earlier) return;
  const Json newest = base::parse_json(store_.get(store::Table::works, entry.name).value_or("null"));
  if (!newest.is_null()) relist(entry, base::at(newest, {"spec"}));
  save(entry);
}

void WorkCache::bring_part_into_force(WorkEntry& entry, base::Array manifests) {
  leave_earlier_revision(entry);
  Json revision = stored_revision(std::move(manifests), 0);
  base::ensure(revision, {"partial"}) = true;
  store_.set_value(in_force_row(entry), base::to_json(revision));
  entry.stored_.in_force = InForce::earlier;
  save(entry);
}

void WorkCache::end_revision_in_force(WorkEntry& entry) {
  entry.stored_.was_ready = false;
  leave_earlier_revision(entry);
  forget_last_ready(entry);
  entry.stored_.in_force = InForce::none;
}

void WorkCache::forget_last_ready(WorkEntry& entry) {
  if (!std::exchange(entry.stored_.has_last_ready, false)) return;
  for (const auto& row : {last_ready_row(entry), trial_row(entry)}) store_.erase(store::Table::values, row);
}

void WorkCache::note_ready(WorkEntry& entry) {
  entry.stored_.was_ready = true;
  forget_last_ready(entry);
}

Trial WorkCache::trial(const WorkEntry& entry) { return Trial::from_stored(store_.json(trial_row(entry))); }

void WorkCache::save_trial(const WorkEntry& entry, const Trial& trial) {
  store_.set_value(trial_row(entry), base::to_json(trial.to_stored()));
}

bool WorkCache::roll_back(WorkEntry& entry, std::int64_t failed_generation, const std::string& cause) {
  const Json newest = body(entry);
  const Json last_ready = store_.json(last_ready_row(entry));
  forget_last_ready(entry);
  if (last_ready.is_null()) return false;
  base::Array manifests;
  // Its Jobs have completed, and an old migration must not run over a newer one.
  std::ranges::remove_copy_if(base::items(last_ready, {"spec", "workload", "manifests"}), std::back_inserter(manifests),
                              apply::is_job, kube::ObjectKey::of);
  Json revision = stored_revision(std::move(manifests), base::integer(last_ready, {"generation"}));
  base::ensure(revision, {"rolledBack"}) = base::Object{{"generation", failed_generation}, {"cause", cause}};
  store_.set_value(in_force_row(entry), base::to_json(revision));

  entry.stored_.rejected = std::exchange(entry.stored_.in_force, InForce::earlier) == InForce::newest;
  entry.stored_.was_ready = entry.stored_.rollback_untold = true;
  for (auto& object : entry.objects_) object.current = false;
  relist(entry, base::at(newest, {"spec"}));
  save(entry);
  store_.commit();
  return true;
}

}  // namespace controller
