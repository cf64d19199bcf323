#include "controller/reflector.hpp"

#include "status/finished_job.hpp"
#include "status/work_status.hpp"

namespace controller {

base::Task<base::Array> Reflector::reflect(const Observed& observed) {
  base::Array entries;
  if (revision_.is_removing()) co_return entries;
  std::set<std::string_view> reported;
  for (const std::size_t index : revision_.as_listed()) {
    const apply::Manifest& manifest = revision_.manifests[index];
    const Observation& seen = observed.manifests[index];
    const std::string& key = seen.result->step.key;
    if (seen.ended_in({Verb::skip}) && !seen.resource) continue;
    reported.insert(key);
    base::Json& entry = entries.emplace_back(
        status::manifest_status(manifest.ordinal, kube::api_version_of(manifest.object), manifest.key));
    if (manifest.uses(apply::Strategy::read_only)) status::mark_read_only(entry);
    if (seen.result->ours || seen.ended_in({Verb::skip, Verb::wait, Verb::finished}))
      status::carry_over(entry, earlier_[key]);
    if (seen.ended_in({Verb::finished}) && !seen.removed_job.is_null()) {
      base::Json job = seen.removed_job;
      base::erase(job, {"metadata", "deletionTimestamp"});
      co_await reflect_live(seen, job, entry);
    } else if (seen.result->ours) {
      co_await reflect_live(seen, seen.live, entry);
    }
    note_follow_up(seen);
    if (InventoryEntry* object = manifest.run != 0 && !status::is_read_only(entry) ? entry_.find(key) : nullptr) {
      note_run(manifest, seen, *object);
      status::put_run_mark(entry, object->last_run);
    }
  }
  // What is dropped but not yet pruned stays listed, so that an agent that lost its store still prunes it.
  for (const auto& object : entry_.objects) {
    if (!reported.contains(object.key) && !earlier_[object.key].is_null()) entries.push_back(earlier_[object.key]);
  }
  co_return entries;
}

void Reflector::note_follow_up(const Observation& seen) {
  InventoryEntry* object = entry_.find(seen.result->step.key);
  if (object == nullptr) return;
  plan::FollowUp& follow_up = object->follow_up;
  // An object that could not be judged is looked at again for its own reasons.
  if (!seen.result->ours && !seen.ended_in({Verb::skip})) follow_up.pending = false;
  if (!follow_up.pending) return;
  const auto wait = std::chrono::ceil<base::Duration>(follow_up.due - base::Clock::now());
  follow_up_in = std::min(follow_up_in.value_or(wait), wait);
}

base::Task<> Reflector::reflect_live(const Observation& seen, const base::Json& live, base::Json& entry) {
  const std::string& key = seen.result->step.key;
  interpret::Reflection reflection;
  if (revision_.permits.reflects) reflection = co_await interpreter_.reflect(live);
  co_await judge.judge(seen, live, reflection, !earlier_[key].is_null());
  if (!reflection.status_error.empty() || !reflection.health_error.empty()) {
    unreflected.insert(key);
    if (is_time_to_remind(entry_.queue.failures)) recorder_.record_rule_failures(revision_, live, reflection);
  }
  status::reflect_into(entry, std::move(reflection));
  recorder_.record_reflection(revision_, live, earlier_[key], entry);
}

void Reflector::note_run(const apply::Manifest& job, const Observation& seen, InventoryEntry& object) {
  using status::JobRun;
  if (!seen.ended_in({Verb::finished})) {
    if (seen.result->ours && object.last_applied.manifest_hash == seen.manifest_hash)
      object.last_run = {job.run, status::run_of(seen.live)};
    if (!seen.live.is_null() || seen.removed_job.is_null()) return;
    // The Job was removed unfinished and is not back yet. A restart must not take it for one that ended unseen.
    object.last_run = {};
    object.last_applied.manifest_hash = 0;
    return;
  }
  JobRun run = object.last_run.of(job.run);
  if (run <= JobRun::started && !seen.removed_job.is_null()) run = status::run_of(seen.removed_job);
  if (run == JobRun::none) run = object.readiness.has_completed() ? JobRun::complete : JobRun::started;
  object.last_run = {job.run, run};
  if (const auto ended = status::readiness_of_removed_job(run);
      run == JobRun::started || object.readiness.state != ended.state || object.readiness.caveat != ended.caveat)
    object.readiness = ended;
}

}  // namespace controller
