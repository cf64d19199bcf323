#include "controller/reconciler.hpp"

#include <algorithm>

#include "apply/refusal.hpp"
#include "controller/reflector.hpp"
#include "plan/verdict.hpp"
#include "status/finished_job.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using base::Json;
using base::Task;

constexpr base::Duration kRestBetweenReports{500};
constexpr base::Duration kTimeToArrive{3000};
// A cut connection or a busy server is not the manifest's fault, and is reported only if it goes on.
constexpr int kQuietRetries = 2;

}  // namespace

class Reconciler::Pass {
 public:
  Pass(Reconciler& reconciler, WorkEntry& entry, Json work, release::Facts::Source source, Reconciled& result)
      : with_(reconciler),
        cache_(reconciler.gatekeeper_.cache),
        pauses_(reconciler.gatekeeper_.pauses),
        entry_(entry),
        body_(entry.stored.body),
        accepted_(entry.accepted),
        work_(std::move(work)),
        source_(source),
        gate_(reconciler.gatekeeper_, entry, work_, source, result),
        revision_(gate_.revision),
        result_(result) {}

  Task<> run() {
    if (entry_.terminating) entry_.standing.phase = plan::Standing::Phase::deleting;
    // Whoever stripped the finalizer wants the objects to stay.
    const bool is_stripped =
        entry_.terminating && !entry_.stored.absent && !kube::has_finalizer(work_, work::kFinalizer);
    if (is_stripped && !revision_.is_member) co_return;
    revision_.preserve |= is_stripped && !cache_.trust.has_keys();
    const bool may_be_applied =
        with_.gatekeeper_.settings.controllers.execution && !entry_.suspended && !entry_.is_deleted() &&
        std::ranges::any_of(revision_.manifests, [](const auto& each) { return each.problem.empty(); });
    // With trusted keys no deletion goes by the finalizer, and a hub that dropped it each time would put off repairs.
    if (!entry_.stored.finalizer_settled && may_be_applied && !cache_.trust.has_keys()) {
      const bool is_written = co_await with_.reporter_.add_finalizer(entry_, result_.requeue);
      // The watch brings the Work again.
      if (is_written || is_superseded()) co_return;
    }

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
    if (!revision_.is_removing() || !entry_.objects.empty()) co_return co_await report();
    if (!entry_.is_deleted()) {
      // A signed list has dropped the Work, and what the hub still has is a Work that nobody has signed.
      entry_.accepted = accepted_ = {};
      co_return result_.requeue.come_back_in({});
    }
    // Another's finalizer may keep the Work, which must then no longer say that its deletion is held or refused.
    if (!status::find_condition(before, status::kDeleted).is_null() ||
        !status::why_false(before, status::kDispatching).empty())
      co_await with_.reporter_.report(entry_, {}, result_.requeue);
    if (!is_superseded() && !result_.requeue.awaits_hub)
      co_await with_.reporter_.finish_deletion(entry_, result_.requeue);
  }

  // What was loaded no longer holds, or this agent may no longer act.
  [[nodiscard]] bool is_superseded() const {
    return entry_.at_source.gone || entry_.stored.body != body_ || entry_.accepted != accepted_ ||
           gate_.is_overtaken() || with_.mode_ == Mode::idle;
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
      with_.recorder_.record_rollback(entry_.name, *cause);
    note_contention(*observed);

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
    using State = status::Readiness::State;
    const bool still_runs =
        revision_.manifests[*step.manifest].is_hook_run && !seen.live.is_null() && !status::has_finished(seen.live);
    if (still_runs && object->readiness.state == State::ready)
      object->readiness = {State::progressing, "it has not completed"};
    // Neither a hook that is not due nor a Namespace that another Work owns is ever written with this manifest.
    const bool is_shared = revision_.is_member && !revision_.only_observes() &&
                           seen.ended_in({Verb::observe, Verb::share}) && !seen.live.is_null() &&
                           unpack(step.key).kind == "Namespace";
    if (revision_.is_idle || is_shared)
      std::tie(object->readiness, object->current) = std::pair(status::Readiness{State::ready}, true);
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
        .store_is_latest = with_.record_.standing().vouches,
        .thorough = revision_.permits.verifies,
        .first_try = entry_.queue.failures == 0,
        .retry_dropped_fields = entry_.field_retries.is_due(began_),
        .is_in_the_way = [this](const Json& live) { return is_in_the_way(live); },
        .repairs_rest = [&recorder](const std::string& key) { return recorder.rest_before_repair(key).count() > 0; }};
    Applier::Listener listener{
        .finished = [this](const apply::Manifest* manifest,
                           const Observation& seen) { with_.recorder_.record_result(revision_, manifest, seen); },
        .read = [this](const std::string& key, const Json& live) { pauses_.note_if_annotated(key, live); },
        .before_write = [this, &before] { return check_before_write(before); },
        .await_record = [this] { return with_.record_.before_write(entry_); },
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
    auto recorded = with_.record_.before_write(entry_);
    if (keys.empty() && !check && !recorded) return std::nullopt;
    return run_checks(std::move(recorded), std::move(check), std::move(keys));
  }

  Task<> run_checks(std::optional<Task<>> recorded, std::optional<Task<bool>> check, std::vector<std::string> keys) {
    if (recorded) co_await std::move(*recorded);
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

  // A member that waits only for the rest of its release is about to land, and the hub hears of that instead.
  Task<> report() {
    const auto patience =
        std::chrono::ceil<base::Duration>(entry_.at_source.changed_at + kTimeToArrive - base::Clock::now());
    const bool may_be_early = revision_.permits.blocked_by.by == release::Hold::release || !revision_.untrusted.empty();
    if (may_be_early && patience.count() > 0) co_return result_.requeue.come_back_in(patience);
    co_await with_.reporter_.report(entry_, kRestBetweenReports, result_.requeue);
  }

  void note_contention(const Observed& observed) {
    if (!gate_.list()) return;
    auto& contentions = gate_.list()->list->contentions;
    contentions.erase(entry_.name);
    for (const Observation& seen : observed.manifests) {
      if (seen.has_failed() && seen.refusal && apply::is_contention(seen.refusal->what()))
        contentions[entry_.name] = {revision_.manifests[*seen.result->step.manifest], seen.refusal->what()};
    }
  }

  [[nodiscard]] bool is_in_the_way(const Json& live) const {
    return gate_.list() && std::ranges::any_of(gate_.list()->list->contentions, [&](const auto& each) {
             return apply::is_blocked_by(each.second.first, live, each.second.second);
           });
  }

  Reconciler& with_;
  WorkCache& cache_;
  Pauses& pauses_;
  WorkEntry& entry_;
  const std::uint64_t body_;
  release::Digest accepted_;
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

Task<> Reconciler::lead(WorkEntry& list, release::Facts::Source source, Reconciled& reconciled) {
  WorkCache& cache = gatekeeper_.cache;
  const auto is_superseded = [&, body = list.stored.body] {
    return list.at_source.gone || list.stored.body != body || mode_ == Mode::idle;
  };
  const auto cause = co_await lists_.lead(list, source, reconciled, is_superseded);
  if (cause) recorder_.record_rollback(list.name, *cause);
  reconciled.requeue.unfinished |= is_superseded();
  if (list.stored.absent && !Trust::must_remember(list) && cache.members_of(list).empty()) co_return cache.drop(list);
  if (!is_superseded()) co_await reporter_.report(list, kRestBetweenReports, reconciled.requeue);
}

Task<> Reconciler::reconcile(WorkEntry& entry, bool claims_known, Reconciled& reconciled) {
  // The stored revision serves only while the newer one cannot be had, and if nobody else can have applied that.
  // A set's Works need no such wait, since what is in force for them changes only with their list.
  if (entry.stored.outdated || (entry.at_source.awaited && mode_ == Mode::online && entry.set.empty())) {
    reconciled.requeue.unfinished = true;
    co_return;
  }
  Json work = gatekeeper_.cache.work(entry);
  if (work.is_null()) co_return;
  using Source = release::Facts::Source;
  const Source source = mode_ != Mode::online ? Source::away : claims_known ? Source::current : Source::arriving;
  if (entry.list) co_return co_await lead(entry, source, reconciled);
  if (source == Source::current) leave_set_if_deleted_by_hand(gatekeeper_.cache, entry);
  Pass pass(*this, entry, std::move(work), source, reconciled);
  if (!pass.is_superseded()) co_await pass.run();
  // What came in its place is already queued, or is taken up with the next mode.
  if (pass.is_superseded()) reconciled.requeue = {.unfinished = true};
  reconciled.awaits_claims |= source == Source::arriving && entry.terminating;
}

}  // namespace controller
