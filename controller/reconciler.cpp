#include "controller/reconciler.hpp"

#include <algorithm>

#include "apply/secrets.hpp"
#include "controller/verdict.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr base::Duration kRestBetweenReports{500};
// For what no watch may show.
constexpr base::Duration kPoll = std::chrono::seconds(30);
// A cut connection or a busy server is not the manifest's fault, and is reported only if it goes on.
constexpr int kQuietRetries = 2;

bool is_too_much_for_the_hub(const base::Error& error) {
  const int code = error.cause() != nullptr ? error.cause()->code : 0;
  return code == 413 || code == 422 ||
         (code == 500 && std::string_view(error.what()).find("large") != std::string::npos);
}

}  // namespace

class Reconciler::Pass {
 public:
  Pass(Reconciler& reconciler, WorkEntry& entry, Json stored, bool claims_known, Reconciled& result)
      : with_(reconciler),
        cache_(reconciler.cache_),
        entry_(entry),
        body_(entry.stored().body),
        revision_(Revision::of(std::move(stored), reconciler.customize)),
        claims_known_(claims_known),
        result_(result) {}

  Task<> run() {
    const bool executes = with_.enabled_.execution;
    if (revision_.deleting) entry_.summary = {.state = WorkState::deleting};
    // Whoever stripped the finalizer wants the objects to stay.
    if (revision_.deleting && (!revision_.has_finalizer || !executes)) co_return;
    revision_.suspended |= !executes;
    const bool is_readable =
        std::ranges::any_of(revision_.manifests, [](const auto& each) { return each.problem.empty(); });
    if (!entry_.stored().finalizer_settled && !revision_.suspended && !revision_.deleting && is_readable)
      co_return co_await set_finalizer(true);

    const Json before = cache_.status(entry_);
    co_await apply_and_judge(before);
    if (is_superseded()) co_return;
    if (!revision_.deleting || !entry_.objects().empty()) co_return co_await report(kRestBetweenReports);
    // Another's finalizer may keep the Work, which must then no longer say that its deletion is held or refused.
    if (!status::find_condition(before, status::kDeleted).is_null()) co_await report({});
    co_await set_finalizer(false);
  }

  // What was loaded no longer holds, or this agent may no longer act.
  [[nodiscard]] bool is_superseded() const {
    return entry_.at_source().gone || entry_.stored().body != body_ || with_.mode_ == Mode::idle;
  }

 private:
  Task<> apply_and_judge(const Json& before) {
    const auto status_hash = entry_.stored().status;
    for (const auto& each : base::items(before, {"manifestStatuses"}))
      earlier_.emplace(pack(status::key_of_entry(each)), each);
    for (const auto& object : entry_.objects()) {
      if (with_.enabled_.work_status && !earlier_.contains(object.key)) entry_.find(object.key)->settled = false;
    }
    const std::optional<Observed> observed = co_await apply(before);
    if (!observed) co_return result_.requeue.fail();
    const bool is_transient = note_what_is_left(*observed);
    if (is_transient && entry_.ticket().failures < kQuietRetries) co_return;

    base::Array entries = co_await reflect(*observed);
    if (is_superseded()) co_return;
    // The hub's controllers may have added to it meanwhile.
    Json status = entry_.stored().status == status_hash ? before : cache_.status(entry_);
    if (with_.enabled_.execution) {
      if (!revision_.deleting)
        judge_manifests(status, revision_, entry_.objects(), *observed, with_.enabled_.work_status);
      const bool stays_held = status::is_held(before) && !revision_.confirmed && !entry_.stored().admitted;
      if (judge_deletions(status, revision_, entry_.objects(), *observed, stays_held)) WorkCache::end_deletions(entry_);
      entry_.summary = summary_of(status, revision_, *observed);
      with_.recorder_.record_verdict(revision_, *observed, before, status, entry_.ticket().failures);
    }
    if (with_.enabled_.work_status && !revision_.deleting) {
      base::erase(status, {"manifestStatuses"});
      if (!entries.empty()) base::ensure(status, {"manifestStatuses"}) = std::move(entries);
    }
    cache_.set_status(entry_, status);
    for (const Observation& seen : observed->manifests) {
      InventoryEntry* object = seen.asked ? entry_.find(seen.result->step.key) : nullptr;
      const bool settled =
          (seen.wrote() || seen.ended_in({Verb::unchanged})) && !unreflected_.contains(seen.result->step.key);
      if (object != nullptr) object->end_look(seen.live, settled, seen.result->step.wholly_ours);
    }
  }

  Task<std::optional<Observed>> apply(const Json& before) {
    Recorder& recorder = with_.recorder_;
    return with_.applier_.run(
        entry_, revision_, before,
        {.interpreter = with_.interpreter_,
         .online = with_.mode_ == Mode::online,
         .claims_known = claims_known_,
         .only_reports = !with_.enabled_.execution,
         .first_try = entry_.ticket().failures == 0,
         .retry_dropped_fields = entry_.field_retries.is_due(began_),
         .repairs_rest = [&recorder](const std::string& key) { return recorder.rest_before_repair(key).count() > 0; }},
        {.finished = [this](const apply::Manifest* manifest,
                            const Observation& seen) { with_.recorder_.record_result(revision_, manifest, seen); },
         .before_write = with_.mode_ == Mode::online ? with_.before_write : nullptr,
         .must_stop = [this] { return is_superseded(); }});
  }

  // Says whether something failed that a second try may mend.
  bool note_what_is_left(const Observed& observed) {
    Requeue& requeue = result_.requeue;
    bool is_transient = false;
    const auto note = [&](const Observation& seen) {
      result_.asked_member |= seen.asked;
      if (seen.ended_in({Verb::hold, Verb::await}) || (seen.resource && !seen.resource->watchable))
        requeue.come_back_in(kPoll);
      if (!seen.ended_in({Verb::fail, Verb::conflict}) ||
          (revision_.suspended && !revision_.deleting && !seen.result->step.transient))
        return;
      requeue.fail(seen.error ? seen.error->retry_after() : base::Duration(0));
    };
    for (const auto& [key, seen] : observed.leaving) note(seen);
    for (const Observation& seen : observed.manifests) {
      note(seen);
      const Step& step = seen.result->step;
      const kube::ObjectKey& key = revision_.manifests[*step.manifest].key;
      const InventoryEntry* object = entry_.find(step.key);
      is_transient |= step.transient;
      requeue.unfinished |= step.verb == Verb::wait;
      if (step.verb == Verb::postpone) requeue.come_back_in(with_.recorder_.rest_before_repair(step.key));
      if (revision_.suspended) continue;
      const bool lacks_fields = object != nullptr && object->memory.incomplete;
      if (lacks_fields) requeue.come_back_in(entry_.field_retries.postpone(began_));
      if ((seen.unserved || lacks_fields) && apply::is_custom(key)) result_.groups.insert(key.group);
      if (seen.error && !kube::missing_namespace(*seen.error).empty())
        result_.namespaces.emplace(kube::missing_namespace(*seen.error));
    }
    requeue.unfinished |= with_.mode_ != Mode::online && !observed.waits.empty();
    result_.awaits_claims = !claims_known_ && (requeue.unfinished || !observed.waits.empty());
    return is_transient;
  }

  // The entries of manifestStatuses.
  Task<base::Array> reflect(const Observed& observed) {
    base::Array entries;
    for (const std::size_t index : revision_.deleting ? std::vector<std::size_t>() : revision_.as_listed()) {
      const apply::Manifest& manifest = revision_.manifests[index];
      const Observation& seen = observed.manifests[index];
      const std::string& key = seen.result->step.key;
      if (seen.ended_in({Verb::skip}) && !seen.resource) continue;
      Json& entry = entries.emplace_back(
          status::manifest_status(manifest.ordinal, kube::api_version_of(manifest.object), manifest.key));
      if (manifest.uses(apply::Strategy::read_only)) status::mark_read_only(entry);
      if (seen.result->ours || seen.ended_in({Verb::skip, Verb::wait})) status::carry_over(entry, earlier_[key]);
      if (!seen.result->ours) continue;

      interpret::Reflection reflection;
      if (with_.enabled_.work_status) reflection = co_await with_.interpreter_.reflect(seen.live);
      if (InventoryEntry* object = entry_.find(key)) {
        object->readiness = status::readiness_of(seen.live, reflection.health);
        object->readiness.cause = apply::redacted(std::move(object->readiness.cause), seen.live);
      }
      if (!reflection.status_error.empty() || !reflection.health_error.empty()) {
        unreflected_.insert(key);
        result_.requeue.fail();
        if (is_time_to_remind(entry_.ticket().failures))
          with_.recorder_.record_rule_failures(revision_, seen.live, reflection);
      }
      status::reflect_into(entry, std::move(reflection));
      with_.recorder_.record_reflection(revision_, seen.live, earlier_[key], entry);
    }
    // What is dropped but not yet pruned stays listed, so that an agent that lost its store still prunes it.
    for (const auto& object : entry_.objects()) {
      if (!object.listed && !earlier_[object.key].is_null()) entries.push_back(earlier_[object.key]);
    }
    co_return entries;
  }

  Task<> report(base::Duration rest_between) {
    if (!entry_.has_unreported_status() || !is_online()) co_return;
    const auto rest =
        std::chrono::ceil<base::Duration>(entry_.at_source().reported_at + rest_between - base::Clock::now());
    if (rest.count() > 0) co_return result_.requeue.come_back_in(rest);
    const auto sent = entry_.stored().status;
    const std::string version = std::to_string(entry_.at_source().seen.version);
    const Json status = cache_.status(entry_);
    if (!status.is_object()) co_return;
    WorkCache::note_report_sent(entry_);
    std::optional<std::string> written;
    try {
      written = co_await with_.source_.write_status(entry_.name, version, status);
    } catch (const base::Error& error) {
      if (!is_too_much_for_the_hub(error)) throw;
      base::log::warn("the hub refuses a Work's status, so its objects' own statuses are left out",
                      {{"work", entry_.name}, {"cause", error.what()}});
    }
    if (!written) {
      const Json shorter = status::without_reflected_statuses(status);
      written = co_await with_.source_.write_status(entry_.name, version, shorter);
    }
    // After a conflict or a deletion the watch brings the news.
    written->empty() ? result_.requeue.fail() : WorkCache::note_report_taken(entry_, sent, *written);
  }

  Task<> set_finalizer(bool present) {
    if (!is_online()) co_return;
    const Json stored = cache_.body(entry_);
    co_await with_.source_.set_finalizer(stored, present);
    if (is_superseded()) co_return;
    if (!present && with_.source_.is_folder()) cache_.drop(entry_);
  }

  bool is_online() {
    result_.requeue.unfinished |= with_.mode_ != Mode::online;
    return with_.mode_ == Mode::online;
  }

  Reconciler& with_;
  WorkCache& cache_;
  WorkEntry& entry_;
  const std::uint64_t body_;
  Revision revision_;
  const bool claims_known_;
  Reconciled& result_;
  const base::Clock::time_point began_ = base::Clock::now();
  // The entries of manifestStatuses as they were when the pass began.
  std::map<std::string, Json> earlier_;
  std::set<std::string> unreflected_;
};

Task<> Reconciler::reconcile(WorkEntry& entry, bool claims_known, Reconciled& reconciled) {
  // The stored revision serves only while the newer one cannot be had, and if nobody else can have applied that.
  if (entry.stored().outdated || (entry.at_source().awaited && mode_ == Mode::online)) {
    reconciled.requeue.unfinished = true;
    co_return;
  }
  Json stored = cache_.body(entry);
  if (stored.is_null()) co_return;
  Pass pass(*this, entry, std::move(stored), claims_known, reconciled);
  if (!pass.is_superseded()) co_await pass.run();
  // What came in its place is already queued, or is taken up with the next mode.
  if (pass.is_superseded()) reconciled.requeue = {.unfinished = true};
}

}  // namespace controller
