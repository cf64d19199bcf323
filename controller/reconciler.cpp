#include "controller/reconciler.hpp"

#include <algorithm>

#include "base/duration.hpp"
#include "controller/reflector.hpp"
#include "plan/verdict.hpp"
#include "work/keys.hpp"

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

void note_report_taken(WorkEntry::AtSource& at_source, std::uint64_t status, std::uint64_t version) {
  // The watch may have shown something newer already.
  if (version >= at_source.seen.version) at_source.status = status;
  if (version <= at_source.seen.version) return;
  at_source.seen.version = version;
  at_source.seen.status_writers = 0;
}

}  // namespace

class Reconciler::Pass {
 public:
  Pass(Reconciler& reconciler, WorkEntry& entry, Json work, release::Facts::Source source, Reconciled& result)
      : with_(reconciler),
        cache_(reconciler.gatekeeper_.cache),
        pauses_(reconciler.gatekeeper_.pauses),
        entry_(entry),
        body_(entry.stored.body),
        work_(std::move(work)),
        source_(source),
        gate_(reconciler.gatekeeper_, entry, work_, source, result),
        revision_(gate_.revision),
        result_(result) {}

  Task<> run() {
    if (entry_.terminating) entry_.standing.phase = plan::Standing::Phase::deleting;
    // Whoever stripped the finalizer wants the objects to stay.
    if (entry_.terminating && !kube::has_finalizer(work_, work::kFinalizer)) co_return;
    const bool may_be_applied =
        with_.gatekeeper_.settings.controllers.execution && !entry_.suspended && !entry_.terminating &&
        std::ranges::any_of(revision_.manifests, [](const auto& each) { return each.problem.empty(); });
    if (!entry_.stored.finalizer_settled && may_be_applied) co_return co_await set_finalizer(true);

    const Json before = cache_.status(entry_);
    bool evaluated = false;
    try {
      evaluated = co_await gate_.evaluate(before, [this] { return is_superseded(); });
    } catch (const base::Error& error) {
      result_.requeue.fail(error.retry_after());
    }
    if (!evaluated || (entry_.terminating && !revision_.permits.judges)) co_return;
    co_await apply_and_judge(before);
    if (is_superseded()) co_return;
    if (!revision_.is_removing() || !entry_.objects.empty()) co_return co_await report(kRestBetweenReports);
    // Another's finalizer may keep the Work, which must then no longer say that its deletion is held or refused.
    if (!status::find_condition(before, status::kDeleted).is_null() ||
        !status::why_false(before, status::kDispatching).empty())
      co_await report({});
    co_await set_finalizer(false);
  }

  // What was loaded no longer holds, or this agent may no longer act.
  [[nodiscard]] bool is_superseded() const {
    return entry_.at_source.gone || entry_.stored.body != body_ || with_.mode_ == Mode::idle;
  }

 private:
  Task<> apply_and_judge(const Json& before) {
    const auto status_hash = entry_.stored.status;
    plan::StatusEntries earlier = plan::entries_by_key(before);
    for (const auto& object : entry_.objects) {
      if (revision_.permits.reflects && !earlier.contains(object.key)) entry_.find(object.key)->settled = false;
    }
    ReadinessJudge::unsettle_due(entry_);
    const std::optional<Observed> observed = co_await apply(before);
    if (!observed) co_return is_newly_paused() ? result_.requeue.come_back_in({}) : result_.requeue.fail();
    const bool is_transient = note_what_is_left(*observed);
    if (is_transient && entry_.queue.failures < kQuietRetries) co_return;

    Reflector reflector(with_.gatekeeper_.member, cache_, with_.recorder_, entry_, revision_, std::move(earlier));
    base::Array entries = co_await reflector.reflect(*observed);
    if (!reflector.unreflected.empty()) result_.requeue.fail();
    if (reflector.follow_up_in) result_.requeue.come_back_in(*reflector.follow_up_in);
    if (is_superseded()) co_return;
    for (const Observation& seen : observed->manifests) end_look(seen, reflector.unreflected);
    const plan::Verdict verdict{revision_, entry_.objects, *observed};
    if (const auto cause = gate_.conclude(verdict.outcome(), !observed->waits.empty()))
      with_.recorder_.record_rollback(revision_, *cause);

    // The hub's controllers may have added to the status meanwhile.
    Json status = entry_.stored.status == status_hash ? before : cache_.status(entry_);
    if (revision_.permits.judges) {
      if (verdict.deletions_are_over()) entry_.stored.guard = plan::Guard::unasked;
      verdict.write_conditions(status, entry_.stored.guard, base::timestamp());
      with_.recorder_.record_verdict(revision_, *observed, before, status, entry_.queue.failures);
    }
    if (revision_.permits.reflects && !revision_.is_removing()) {
      base::erase(status, {"manifestStatuses"});
      if (!entries.empty()) base::ensure(status, {"manifestStatuses"}) = std::move(entries);
    }
    cache_.set_status(entry_, status);
    entry_.standing = plan::classify(work_, status);
    entry_.in_conflict =
        std::ranges::any_of(observed->manifests, [](const auto& each) { return each.ended_in({Verb::conflict}); });
    // A Pod that is deleted just before a rollback would come back at the revision that has failed.
    if (!revision_.permits.verifies) co_await delete_stuck_pods(std::move(reflector.judge.stuck_pods), before);
  }

  Task<> delete_stuck_pods(std::vector<StuckPod> pods, const Json& before) {
    if (pods.empty()) co_return;
    with_.writing_.insert(&entry_);
    const std::shared_ptr<void> on_return(nullptr, [this](void*) { with_.writing_.erase(&entry_); });
    if (auto check = check_before_write(before)) co_await std::move(*check);
    for (StuckPod& pod : pods) {
      if (is_superseded() || is_newly_paused() || !pauses_.is_known()) co_return;
      co_await delete_stuck_pod(with_.gatekeeper_.member, entry_.name, std::move(pod));
    }
  }

  void end_look(const Observation& seen, const std::set<std::string>& unreflected) {
    const Step& step = seen.result->step;
    InventoryEntry* object = entry_.find(step.key);
    if (object == nullptr) return;
    const bool is_refused = seen.has_failed() && !revision_.only_observes();
    object->readiness = plan::readiness_after(revision_, seen, object);
    object->current = revision_.manifests[*step.manifest].age == apply::Manifest::Age::newest &&
                      (is_refused || (seen.resource && object->last_applied.manifest_hash == seen.manifest_hash));
    const bool settled =
        (seen.wrote() || seen.ended_in({Verb::unchanged, Verb::finished})) && !unreflected.contains(step.key);
    if (seen.asked) object->end_look(seen.live, settled, step.wholly_ours);
  }

  [[nodiscard]] bool may_write() const {
    return revision_.permits.writes != release::Permits::Writes::none ||
           revision_.permits.deletes != release::Permits::Deletes::none;
  }

  [[nodiscard]] bool is_newly_paused() const { return may_write() && !pauses_.of(entry_).empty(); }

  Task<std::optional<Observed>> apply(const Json& before) {
    Recorder& recorder = with_.recorder_;
    if (may_write()) with_.writing_.insert(&entry_);
    const std::shared_ptr<void> on_return(nullptr, [this](void*) { with_.writing_.erase(&entry_); });
    plan::PlanContext now{
        .interpreter = with_.gatekeeper_.member.interpreter,
        .online = source_ != release::Facts::Source::away,
        .claims_known = source_ != release::Facts::Source::arriving,
        .thorough = revision_.permits.verifies,
        .first_try = entry_.queue.failures == 0,
        .retry_dropped_fields = entry_.field_retries.is_due(began_),
        .repairs_rest = [&recorder](const std::string& key) { return recorder.rest_before_repair(key).count() > 0; }};
    Applier::Listener listener{
        .finished = [this](const apply::Manifest* manifest,
                           const Observation& seen) { with_.recorder_.record_result(revision_, manifest, seen); },
        .read = [this](const std::string& key, const Json& live) { pauses_.note_if_annotated(key, live); },
        .before_write = [this, &before] { return check_before_write(before); },
        .must_stop = [this] { return is_superseded() || is_newly_paused() || !pauses_.is_known(); }};
    if (listener.must_stop()) co_return std::nullopt;
    co_return co_await with_.applier_.run(entry_, revision_, before, std::move(now), std::move(listener));
  }

  // A write shows whether its own object was paused, but not whether another of the Work's was.
  std::optional<Task<>> check_before_write(const Json& before) {
    std::vector<std::string> keys;
    if (!std::exchange(looked_for_pause_, true) && entry_.objects.size() > 1)
      keys = Gatekeeper::unfollowed(entry_, before);
    auto check = with_.mode_ == Mode::online && with_.before_write ? with_.before_write() : std::nullopt;
    if (keys.empty() && !check) return std::nullopt;
    return run_checks(std::move(check), std::move(keys));
  }

  Task<> run_checks(std::optional<Task<bool>> check, std::vector<std::string> keys) {
    if (check) co_await std::move(*check);
    co_await with_.gatekeeper_.look_for_pause(std::move(keys));
  }

  // Says whether something failed that a second try may fix.
  bool note_what_is_left(const Observed& observed) {
    Requeue& requeue = result_.requeue;
    bool is_transient = false;
    const auto note = [&](const Observation& seen) {
      result_.asked_member |= seen.asked;
      if (seen.ended_in({Verb::block, Verb::await}) || (seen.resource && !seen.resource->watchable))
        requeue.come_back_in(kPoll);
      // No watch says when another Work has finished deleting from a Namespace or a CRD.
      if (seen.ended_in({Verb::await}) && !kube::is_terminating(seen.live)) requeue.fail();
      if (!seen.ended_in({Verb::fail, Verb::conflict}) || (revision_.only_observes() && !seen.result->step.transient))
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
      if (revision_.only_observes()) continue;
      const bool lacks_fields = object != nullptr && object->last_applied.incomplete;
      if (lacks_fields) requeue.come_back_in(entry_.field_retries.postpone(began_));
      if ((seen.unserved || lacks_fields) && apply::is_custom(key)) result_.groups.insert(key.group);
      if (seen.error && !kube::missing_namespace(*seen.error).empty())
        result_.namespaces.emplace(kube::missing_namespace(*seen.error));
    }
    requeue.unfinished |= source_ == release::Facts::Source::away && !observed.waits.empty();
    result_.awaits_claims |=
        source_ == release::Facts::Source::arriving && (requeue.unfinished || !observed.waits.empty());
    return is_transient;
  }

  Task<> report(base::Duration rest_between) {
    if (!entry_.has_unreported_status() || !is_online()) co_return;
    const auto rest =
        std::chrono::ceil<base::Duration>(entry_.at_source.reported_at + rest_between - base::Clock::now());
    if (rest.count() > 0) co_return result_.requeue.come_back_in(rest);
    const auto sent = entry_.stored.status;
    const std::string version = std::to_string(entry_.at_source.seen.version);
    const Json status = cache_.status(entry_);
    if (!status.is_object()) co_return;
    entry_.at_source.reported_at = base::Clock::now();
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
    note_report_taken(entry_.at_source, sent, kube::version_number(*written));
    // The Event waits until the hub answers: the release may have cut the uplink, and a restart loses queued Events.
    if (status::why_false(status, status::kApplied) == status::kRolledBack &&
        std::exchange(entry_.stored.rollback_unannounced, false))
      with_.recorder_.announce_rollback(revision_, status);
  }

  Task<> set_finalizer(bool present) {
    if (!is_online()) co_return;
    const Json stored = cache_.whole(entry_);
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
  Pauses& pauses_;
  WorkEntry& entry_;
  const std::uint64_t body_;
  const Json work_;
  const release::Facts::Source source_;
  Gate gate_;
  Revision& revision_;
  Reconciled& result_;
  const base::Clock::time_point began_ = base::Clock::now();
  bool looked_for_pause_ = false;
};

bool Reconciler::keeps_to_pauses() const {
  return std::ranges::all_of(writing_,
                             [this](const WorkEntry* entry) { return gatekeeper_.pauses.of(*entry).empty(); });
}

Task<> Reconciler::reconcile(WorkEntry& entry, bool claims_known, Reconciled& reconciled) {
  // The stored revision serves only while the newer one cannot be had, and if nobody else can have applied that.
  if (entry.stored.outdated || (entry.at_source.awaited && mode_ == Mode::online)) {
    reconciled.requeue.unfinished = true;
    co_return;
  }
  Json work = gatekeeper_.cache.work(entry);
  if (work.is_null()) co_return;
  using Source = release::Facts::Source;
  const Source source = mode_ != Mode::online ? Source::away : claims_known ? Source::current : Source::arriving;
  Pass pass(*this, entry, std::move(work), source, reconciled);
  if (!pass.is_superseded()) co_await pass.run();
  // What came in its place is already queued, or is taken up with the next mode.
  if (pass.is_superseded()) reconciled.requeue = {.unfinished = true};
}

}  // namespace controller
