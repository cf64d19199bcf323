#include "controller/reconciler.hpp"

#include <algorithm>

#include "base/duration.hpp"
#include "controller/reflector.hpp"
#include "controller/verdict.hpp"
#include "status/work_status.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr base::Duration kRestBetweenReports{500};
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
    const bool admitted = co_await pass_gate(before);
    if (!admitted) co_return;
    co_await apply_and_judge(before);
    if (is_superseded()) co_return;
    if (!revision_.deleting || !entry_.objects().empty()) co_return co_await report(kRestBetweenReports);
    // Another's finalizer may keep the Work, which must then no longer say that its deletion is held or refused.
    if (!status::find_condition(before, status::kDeleted).is_null() ||
        !status::why_false(before, status::kDispatching).empty())
      co_await report({});
    co_await set_finalizer(false);
  }

  // What was loaded no longer holds, or this agent may no longer act.
  [[nodiscard]] bool is_superseded() const {
    return entry_.at_source().gone || entry_.stored().body != body_ || with_.mode_ == Mode::idle;
  }

 private:
  Task<bool> pass_gate(const Json& before) {
    if (!with_.enabled_.execution) co_return true;
    std::optional<Revision> in_force;
    try {
      Gatekeeper::Request request{.entry = entry_,
                                  .status = before,
                                  .customize = with_.customize,
                                  .works_arriving = !claims_known_ && with_.mode_ == Mode::online,
                                  .is_superseded = [this] { return is_superseded(); }};
      in_force = co_await with_.gatekeeper_.admit(std::move(request), std::move(revision_), result_);
    } catch (const base::Error& error) {
      result_.requeue.fail(error.retry_after());
    }
    if (!in_force) co_return false;
    revision_ = std::move(*in_force);
    advance_trial();
    co_return true;
  }

  void advance_trial() {
    const auto limit = entry_.stored().has_last_ready ? revision_.rollback_after() : std::nullopt;
    if (!limit || revision_.deleting) return;
    const bool runs = !revision_.suspended && revision_.held.whole;
    Trial trial = cache_.trial(entry_);
    trial.advance(Trial::Moment::now(), runs);
    cache_.save_trial(entry_, trial);
    revision_.held.on_trial = true;
    trial_is_over_ = runs && trial.spent >= *limit;
    if (runs && !trial_is_over_) result_.requeue.come_back_in(std::min(trial_tick(*limit), *limit - trial.spent));
  }

  void judge_release(const Observed& observed) {
    if (revision_.deleting || revision_.suspended || !revision_.held.whole || entry_.stored().was_ready) return;
    const status::Condition ready = ready_condition(revision_, entry_.objects(), observed);
    if (ready.holds && observed.all_applied()) {
      cache_.note_ready(entry_);
      if (revision_.held.on_trial && !observed.waits.empty()) result_.requeue.come_back_in({});
    } else if (trial_is_over_) {
      const std::string cause = fmt::format("Rolled back, since it was not ready within {}: {}",
                                            base::format_duration(*revision_.rollback_after()),
                                            ready.holds ? "it could not be applied without its source" : ready.message);
      if (cache_.roll_back(entry_, revision_.generation, cause)) with_.recorder_.record_rollback(revision_, cause);
      result_.requeue.come_back_in({});
    }
  }

  Task<> apply_and_judge(const Json& before) {
    const auto status_hash = entry_.stored().status;
    StatusEntries earlier = entries_by_key(before);
    for (const auto& object : entry_.objects()) {
      if (with_.enabled_.work_status && !earlier.contains(object.key)) entry_.find(object.key)->settled = false;
    }
    const std::optional<Observed> observed = co_await apply(before);
    if (!observed) co_return is_newly_paused() ? result_.requeue.come_back_in({}) : result_.requeue.fail();
    const bool is_transient = note_what_is_left(*observed);
    if (is_transient && entry_.ticket().failures < kQuietRetries) co_return;

    Reflector reflector(with_.enabled_.work_status ? &with_.interpreter_ : nullptr, with_.recorder_, entry_, revision_,
                        std::move(earlier));
    base::Array entries = co_await reflector.reflect(*observed);
    if (!reflector.unreflected.empty()) result_.requeue.fail();
    if (is_superseded()) co_return;
    // The hub's controllers may have added to it meanwhile.
    Json status = entry_.stored().status == status_hash ? before : cache_.status(entry_);
    if (with_.enabled_.execution) judge(status, before, *observed);
    if (with_.enabled_.work_status && !revision_.deleting) {
      base::erase(status, {"manifestStatuses"});
      if (!entries.empty()) base::ensure(status, {"manifestStatuses"}) = std::move(entries);
    }
    cache_.set_status(entry_, status);
    for (const Observation& seen : observed->manifests) end_look(seen, reflector.unreflected);
    judge_release(*observed);
  }

  void judge(Json& status, const Json& before, const Observed& observed) {
    judge_dispatching(status, revision_);
    if (!revision_.deleting) judge_manifests(status, revision_, entry_.objects(), observed, with_.enabled_.work_status);
    const bool stays_held = status::is_held(before) && !revision_.confirmed && !entry_.stored().admitted;
    if (judge_deletions(status, revision_, entry_.objects(), observed, stays_held)) WorkCache::end_deletions(entry_);
    entry_.summary = summary_of(status, revision_, observed);
    with_.recorder_.record_verdict(revision_, observed, before, status, entry_.ticket().failures);
  }

  void end_look(const Observation& seen, const std::set<std::string>& unreflected) {
    const Step& step = seen.result->step;
    InventoryEntry* object = entry_.find(step.key);
    if (object == nullptr) return;
    const bool is_refused = seen.has_failed() && !revision_.suspended;
    object->readiness = readiness_after(revision_, seen, object);
    object->current = revision_.manifests[*step.manifest].age == apply::Manifest::Age::newest &&
                      (is_refused || (seen.resource && object->memory.manifest_hash == seen.manifest_hash));
    const bool settled =
        (seen.wrote() || seen.ended_in({Verb::unchanged, Verb::finished})) && !unreflected.contains(step.key);
    if (seen.asked) object->end_look(seen.live, settled, step.wholly_ours);
  }

  [[nodiscard]] bool is_newly_paused() const {
    return with_.enabled_.execution && !revision_.held.paused && !with_.pauses_.of(entry_).empty();
  }

  Task<std::optional<Observed>> apply(const Json& before) {
    Recorder& recorder = with_.recorder_;
    if (!revision_.held.paused) with_.writing_.insert(&entry_);
    const std::shared_ptr<void> on_return(nullptr, [this](void*) { with_.writing_.erase(&entry_); });
    Circumstances now{
        .interpreter = with_.interpreter_,
        .online = with_.mode_ == Mode::online,
        .claims_known = claims_known_,
        // What a watch last showed is not enough to undo a release on.
        .thorough = trial_is_over_,
        .only_reports = !with_.enabled_.execution,
        .first_try = entry_.ticket().failures == 0,
        .retry_dropped_fields = entry_.field_retries.is_due(began_),
        .repairs_rest = [&recorder](const std::string& key) { return recorder.rest_before_repair(key).count() > 0; }};
    Applier::Listener listener{
        .finished = [this](const apply::Manifest* manifest,
                           const Observation& seen) { with_.recorder_.record_result(revision_, manifest, seen); },
        .read = [this](const std::string& key, const Json& live) { with_.pauses_.note_if_annotated(key, live); },
        .before_write = [this, &before] { return check_before_write(before); },
        .must_stop = [this] { return is_superseded() || is_newly_paused() || !with_.pauses_.is_known(); }};
    if (listener.must_stop()) co_return std::nullopt;
    co_return co_await with_.applier_.run(entry_, revision_, before, std::move(now), std::move(listener));
  }

  // A write shows whether its own object was paused, but not whether another of the Work's was.
  std::optional<Task<>> check_before_write(const Json& before) {
    std::vector<std::string> keys;
    if (!std::exchange(looked_for_pause_, true) && entry_.objects().size() > 1)
      keys = Gatekeeper::unfollowed(entry_, before);
    auto check = with_.mode_ == Mode::online && with_.before_write ? with_.before_write() : std::nullopt;
    if (keys.empty() && !check) return std::nullopt;
    return run_checks(std::move(check), std::move(keys));
  }

  Task<> run_checks(std::optional<Task<bool>> check, std::vector<std::string> keys) {
    if (check) co_await std::move(*check);
    co_await with_.gatekeeper_.look_for_pause(std::move(keys));
  }

  // Says whether something failed that a second try may mend.
  bool note_what_is_left(const Observed& observed) {
    Requeue& requeue = result_.requeue;
    bool is_transient = false;
    const auto note = [&](const Observation& seen) {
      result_.asked_member |= seen.asked;
      if (seen.ended_in({Verb::hold, Verb::await}) || (seen.resource && !seen.resource->watchable))
        requeue.come_back_in(kPoll);
      // No watch says when another Work has finished deleting from a Namespace or a CRD.
      if (seen.ended_in({Verb::await}) && !kube::is_terminating(seen.live)) requeue.fail();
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
    result_.awaits_claims |= !claims_known_ && (requeue.unfinished || !observed.waits.empty());
    return is_transient;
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
    if (written->empty()) co_return result_.requeue.fail();
    WorkCache::note_report_taken(entry_, sent, *written);
    // Only now, since the release may well have taken the hub away, and a restart would lose an Event that waits.
    if (status::why_false(status, status::kApplied) == status::kRolledBack && WorkCache::take_untold_rollback(entry_))
      with_.recorder_.announce_rollback(revision_, status);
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
  bool trial_is_over_ = false;
  bool looked_for_pause_ = false;
};

bool Reconciler::keeps_to_pauses() const {
  return std::ranges::all_of(writing_, [this](const WorkEntry* entry) { return pauses_.of(*entry).empty(); });
}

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
