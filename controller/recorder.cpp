#include "controller/recorder.hpp"

#include <algorithm>

#include "apply/secrets.hpp"
#include "apply/update.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;

constexpr std::size_t kRepairsKept = 30;
constexpr std::size_t kFieldsKeptForARepair = 10;
// A cause that differs at each try, as with a port number in it, must not fill the log.
constexpr unsigned kChangingCausesTold = 4;

Json about(const Revision& revision) {
  return status::about_work(revision.owner.ns, revision.owner.name, revision.uid);
}

std::string as_karmada_names(const Json& live) {
  return fmt::format("{}/{}/{}", kube::kind_of(live), kube::namespace_of(live), kube::name_of(live));
}

std::string_view past_tense(Verb verb) {
  static const std::map<Verb, std::string_view> words{{Verb::create, "created"},        {Verb::update, "updated"},
                                                      {Verb::adopt, "adopted"},         {Verb::recreate, "replaced"},
                                                      {Verb::hand_over, "handed over"}, {Verb::detach, "released"},
                                                      {Verb::remove, "deleted"},        {Verb::share, "shared"}};
  return words.contains(verb) ? words.at(verb) : "";
}

}  // namespace

void Recorder::raise(Json subject, std::string_view component, std::string_view reason, std::string message) {
  if (events_ != nullptr && (reason.ends_with("Failed") || events_->wants_successes()))
    events_->raise({std::move(subject), component, reason, std::move(message)});
}

void Recorder::record_result(const Revision& revision, const apply::Manifest* manifest, const Observation& seen) {
  const auto& [step, is_repair, ours, before] = *seen.result;
  if (step.verb == Verb::spare || step.verb == Verb::orphan) {
    return base::log::info(
        "left in place", {{"work", revision.owner.name}, {"object", unpack(step.key).describe()}, {"cause", step.why}});
  }
  if (step.verb != Verb::wait && past_tense(step.verb).empty()) return;
  const std::string& work = revision.owner.name;
  const std::string object = manifest != nullptr ? manifest->describe() : kube::ObjectKey::of(before).describe();
  if (step.verb == Verb::wait) {
    return base::log::debug("left alone until the source of Works is back",
                            {{"work", work}, {"object", object}, {"cause", step.why}});
  }
  is_repair ? record_repair(revision, *manifest, seen)
            : base::log::info(past_tense(step.verb), {{"work", work}, {"object", object}});
  if (manifest == nullptr) return;
  if (step.verb == Verb::recreate) recreations_.Increment();
  if (!step.why.empty())
    base::log::warn("applied with a difference", {{"work", work}, {"object", object}, {"cause", step.why}});
  if (events_ == nullptr || !events_->wants_successes()) return;
  raise(status::about_template(manifest->object),
        is_repair && step.verb == Verb::create ? status::kWorkStatus : status::kExecution, "SyncSucceed",
        fmt::format("Successfully applied resource({}/{}) to cluster {}", manifest->key.ns, manifest->key.name,
                    cluster_));
}

void Recorder::record_repair(const Revision& revision, const apply::Manifest& manifest, const Observation& seen) {
  repairs_.Increment();
  const Json& before = seen.result->before;
  std::vector<std::string> fields;
  if (!before.is_null())
    fields = apply::changed_fields(apply::content_of(before), apply::content_of(seen.live), kFieldsKeptForARepair);
  const std::string& work = revision.owner.name;
  const std::string object = manifest.describe();
  const std::string drifted = fields.empty() ? "all: it was deleted" : fmt::to_string(fmt::join(fields, ","));
  base::log::info("repaired", {{"work", work}, {"object", object}, {"fields", drifted}});
  if (pace_.note_repair(base::hash_text(pack(manifest.key)), base::Clock::now())) {
    base::log::warn(
        "something in the member keeps changing this object, so repairs slow down; worksync.io/ignore-fields "
        "leaves a field to it",
        {{"work", work}, {"object", object}, {"fields", drifted}});
  }

  base::Array recent = base::items(store_.json(kRecentRepairs));
  if (recent.size() >= kRepairsKept) recent.erase(recent.begin());
  recent.emplace_back(base::Object{{"time", base::timestamp()},
                                   {"work", work},
                                   {"object", object},
                                   {"recreated", before.is_null()},
                                   {"fields", base::Array(fields.begin(), fields.end())}});
  store_.set_value(kRecentRepairs, base::to_json(std::move(recent)));
}

void Recorder::record_verdict(const Revision& revision, const Observed& observed, const Json& before, const Json& after,
                              unsigned failures) {
  const work::Owner& owner = revision.owner;
  const auto message_of = [](const Json& status, std::string_view type) {
    return std::string(base::text(status::find_condition(status, type), {"message"}));
  };
  const auto has_changed = [&](std::string_view type) { return message_of(before, type) != message_of(after, type); };
  const auto not_deleted = base::text(status::find_condition(after, status::kDeleted), {"reason"});
  if (has_changed(status::kDeleted) && not_deleted.starts_with("Deletion")) {
    base::log::warn("not deleted", {{"work", owner.name}, {"cause", message_of(after, status::kDeleted)}});
    raise(about(revision), status::kExecution, "DeleteFailed", message_of(after, status::kDeleted));
  }
  if (has_changed(status::kDispatching)) {
    raise(about(revision), status::kExecution, "WorkDispatching", message_of(after, status::kDispatching));
    if (revision.permits.blocked_by.by > release::Hold::suspension &&
        revision.permits.blocked_by.by != release::Hold::release)
      base::log::info("held", {{"work", owner.name}, {"cause", revision.permits.blocked_by.why}});
  }
  if (revision.only_observes() || revision.is_removing()) return;

  if (std::ranges::none_of(observed.manifests, &Observation::has_failed) && revision.unlanded.mistakes.empty() &&
      revision.untrusted.empty()) {
    if (revision.stage == Revision::Stage::rolled_back || revision.permits.blocked_by.by != release::Hold::none) return;
    if (!has_changed(status::kApplied) && std::ranges::none_of(observed.manifests, &Observation::wrote)) return;
    return raise(about(revision), status::kExecution, "SyncSucceed",
                 fmt::format("Sync work({}/{}) to cluster({}) successful.", owner.ns, owner.name, cluster_));
  }
  if (!is_time_to_remind(failures) && (!has_changed(status::kApplied) || failures > kChangingCausesTold)) return;
  const std::string cause = message_of(after, status::kApplied);
  base::log::warn("not applied", {{"work", owner.name}, {"cause", cause}});
  raise(about(revision), status::kExecution, "SyncFailed",
        fmt::format("Failed to sync work({}/{}) to cluster({}), err: {}", owner.ns, owner.name, cluster_, cause));
  for (const std::size_t index : revision.as_listed()) {
    const apply::Manifest& manifest = revision.manifests[index];
    const Observation& seen = observed.manifests[index];
    if (!seen.has_failed() || !manifest.identified) continue;
    raise(status::about_template(manifest.object),
          seen.result->is_repair && seen.live.is_null() ? status::kWorkStatus : status::kExecution, "SyncFailed",
          fmt::format("Failed to create or update resource({}/{}) in member cluster({}): {}", manifest.key.ns,
                      manifest.key.name, cluster_, seen.result->step.why));
  }
}

void Recorder::record_rollback(const std::string& work, const std::string& cause) {
  rollbacks_.Increment();
  base::log::warn("going back to the last revision that was ready", {{"work", work}, {"cause", cause}});
}

void Recorder::announce_rollback(const Json& work, const Json& status) {
  if (events_ == nullptr) return;
  const auto cause = base::text(status::find_condition(status, status::kApplied), {"message"});
  events_->raise({status::about_work(kube::namespace_of(work), kube::name_of(work), kube::uid_of(work)),
                  status::kExecution, status::kRolledBack, std::string(cause)});
}

void Recorder::record_reflection(const Revision& revision, const Json& live, const Json& before, const Json& after) {
  if (events_ == nullptr || !events_->wants_successes()) return;
  if (base::at(before, {"status"}) != base::at(after, {"status"})) {
    raise(about(revision), status::kWorkStatus, "ReflectStatusSucceed",
          fmt::format("Reflect status for object({}) succeed.", as_karmada_names(live)));
  }
  if (const auto health = base::text(after, {"health"});
      health != "Unknown" && health != base::text(before, {"health"})) {
    raise(about(revision), status::kWorkStatus, "InterpretHealthSucceed",
          fmt::format("Interpret health of object({}) as {}.", as_karmada_names(live),
                      health == "Healthy" ? "healthy" : "unhealthy"));
  }
}

void Recorder::record_rule_failures(const Revision& revision, const Json& live,
                                    const interpret::Reflection& reflection) {
  const auto complain = [&](std::string_view reason, std::string_view doing, const std::string& cause) {
    if (cause.empty()) return;
    const auto message =
        fmt::format("{} object({}) failed, err: {}.", doing, as_karmada_names(live), apply::redacted(cause, live));
    base::log::warn("a rule for its kind failed", {{"work", revision.owner.name}, {"cause", message}});
    raise(about(revision), status::kWorkStatus, reason, message);
  };
  complain("ReflectStatusFailed", "Reflect status for", reflection.status_error);
  complain("InterpretHealthFailed", "Interpret health of", reflection.health_error);
}

}  // namespace controller
