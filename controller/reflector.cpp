#include "controller/reflector.hpp"

#include "apply/secrets.hpp"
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
      co_await reflect_live(key, job, entry);
    } else if (seen.result->ours) {
      co_await reflect_live(key, seen.live, entry);
    }
    if (manifest.run != 0 && !status::is_read_only(entry)) note_run(manifest, seen, entry);
  }
  // What is dropped but not yet pruned stays listed, so that an agent that lost its store still prunes it.
  for (const auto& object : entry_.objects) {
    if (!reported.contains(object.key) && !earlier_[object.key].is_null()) entries.push_back(earlier_[object.key]);
  }
  co_return entries;
}

base::Task<> Reflector::reflect_live(const std::string& key, const base::Json& live, base::Json& entry) {
  interpret::Reflection reflection;
  if (interpreter_ != nullptr) reflection = co_await interpreter_->reflect(live);
  if (InventoryEntry* object = entry_.find(key)) {
    object->readiness = status::readiness_of(live, reflection.health);
    object->readiness.cause = apply::redacted(std::move(object->readiness.cause), live);
  }
  if (!reflection.status_error.empty() || !reflection.health_error.empty()) {
    unreflected.insert(key);
    if (is_time_to_remind(entry_.queue.failures)) recorder_.record_rule_failures(revision_, live, reflection);
  }
  status::reflect_into(entry, std::move(reflection));
  recorder_.record_reflection(revision_, live, earlier_[key], entry);
}

void Reflector::note_run(const apply::Manifest& job, const Observation& seen, base::Json& entry) {
  using status::JobRun;
  const std::string& key = seen.result->step.key;
  InventoryEntry* object = entry_.find(key);
  status::carry_over_run_mark(entry, earlier_[key]);
  if (object == nullptr) return;
  JobRun run = status::marked_run(entry, job.run);
  const bool is_of_this_manifest = object->last_applied.manifest_hash == seen.manifest_hash;
  if (!seen.ended_in({Verb::finished})) {
    if (seen.result->ours && is_of_this_manifest) status::mark_run(entry, job.run, status::run_of(seen.live));
    if (!seen.live.is_null() || seen.removed_job.is_null()) return;
    // It was removed unfinished and is not back yet. A restart must not take it for one that ended unseen.
    status::mark_run(entry, job.run, JobRun::none);
    object->last_applied.manifest_hash = 0;
    return;
  }
  if (run <= JobRun::started && !seen.removed_job.is_null()) run = status::run_of(seen.removed_job);
  if (run == JobRun::none)
    run = object->readiness.state == status::Readiness::State::ready ? JobRun::complete : JobRun::started;
  status::mark_run(entry, job.run, run);
  if (const auto ended = status::readiness_of_removed_job(run);
      run == JobRun::started || object->readiness.state != ended.state)
    object->readiness = ended;
}

}  // namespace controller
