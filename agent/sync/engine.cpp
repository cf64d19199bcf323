#include "agent/sync/engine.hpp"

#include <malloc.h>

#include <algorithm>

#include "agent/sync/pass.hpp"
#include "base/metrics.hpp"

namespace agent {
namespace {

using namespace std::chrono_literals;
using base::Json;

constexpr std::size_t kBulkOfWorks = 100;

void observe_duration(bool failed, base::Clock::duration time) {
  static const auto series = [](const char* result) {
    std::vector<double> buckets{0.001};
    while (buckets.size() < 12) buckets.push_back(2 * buckets.back());
    return &base::metrics::histogram("work_sync_workload_duration_seconds", "Time to sync a Work to the member.",
                                     buckets, {{"result", result}});
  };
  static const std::array by_failure{series("success"), series("error")};
  by_failure.at(failed ? 1 : 0)->Observe(std::chrono::duration<double>(time).count());
}

// After a restart, what nobody has applied yet goes before what only needs checking.
Urgency urgency_in_a_list(const Json& work) {
  const bool done = status::is_applied(base::at(work, {"status"}), base::integer(work, {"metadata", "generation"}));
  return done && !kube::is_terminating(work) ? Urgency::backlog : Urgency::overdue;
}

}  // namespace

Engine::Engine(const config::Settings& settings, store::Store& store, const apply::Member& member, kube::Client* hub)
    : shop_(settings, store, member, hub) {}

void Engine::start() {
  shop_.store.listeners.written = [this] { untidy_.set(); };
  shop_.member.client.on_link_change([this](bool up) {
    if (!up) return;
    // The server may have been away for its upgrade.
    for (const auto& [name, record] : shop_.ledger.records()) {
      record->retry_fields_at = {};
      record->unfinished |=
          std::ranges::any_of(record->objects, [](const Tracked& each) { return each.memory.incomplete; });
    }
    queue_unfinished();
  });
  for (int i = 0; i < shop_.settings.sync.concurrency; ++i) base::spawn(work());
  base::spawn(shop_.queue.run_timer());
  base::spawn(shop_.orphans.run());
  base::spawn(keep_house());
  if (shop_.events) base::spawn(shop_.events->run());
  export_counts();
}

void Engine::set_mode(Mode mode) {
  if (std::exchange(shop_.mode, mode) != mode && mode != Mode::idle) queue_unfinished();
}

void Engine::queue_unfinished() {
  for (const auto& [name, record] : shop_.ledger.records()) {
    if (record->unfinished || record->status != record->hub_status) shop_.queue.add(record, Urgency::backlog);
  }
  shop_.queue.wake();
}

base::Task<> Engine::drain(base::Duration patience) {
  const auto deadline = base::Clock::now() + patience;
  draining_ = true;
  while (in_hand_ > 0 && base::Clock::now() < deadline) co_await pass_ended_.wait_until(deadline);
}

void Engine::list_started() {
  for (const auto& [name, record] : shop_.ledger.records()) record->in_list = false;
}

void Engine::work_changed(kube::Change change, const Json& work) {
  const auto known = shop_.ledger.find(kube::name_of(work));
  const bool same = known && !Ledger::is_replaced_by(*known, work);
  if (change == kube::Change::deleted) {
    if (same) shop_.abandon(known);
    return;
  }
  // The echo of our own write, or something older.
  const auto version = kube::version_number(kube::version_of(work));
  if (same && change == kube::Change::updated && version != 0 && version <= kube::version_number(known->hub_version))
    return;
  if (same) known->in_list = true;
  try {
    if (kube::name_of(work).empty() || kube::uid_of(work).empty()) base::fail("it has no name or no UID");
    shop_.take(work, change == kube::Change::listed && shop_.hub ? urgency_in_a_list(work) : Urgency::fresh)->in_list =
        true;
  } catch (const base::Error& error) {
    base::log::warn("a Work cannot be read", {{"work", kube::name_of(work)}, {"cause", error.what()}});
  }
}

void Engine::list_finished() {
  std::vector<RecordPtr> missing;
  for (const auto& [name, record] : shop_.ledger.records()) {
    if (!record->in_list) missing.push_back(record);
  }
  for (const auto& record : missing) {
    // A folder speaks only for what came from a folder, not for what a hub once sent.
    !shop_.hub && record->from_folder ? withdraw_from_folder(record) : shop_.abandon(record);
  }
  shop_.store.commit();
}

void Engine::withdraw_from_folder(const RecordPtr& record) {
  if (record->terminating) return;
  Json work = shop_.ledger.body(*record);
  if (work.is_null()) return shop_.abandon(record);
  shop_.take(marked_as_deleted(std::move(work)), Urgency::fresh);
}

void Engine::rules_changed() {
  for (const auto& [name, record] : shop_.ledger.records()) shop_.queue.add(record, Urgency::backlog);
}

void Engine::set_customization(apply::Customize customize) {
  shop_.customize = std::move(customize);
  rules_changed();
}

void Engine::forget_stored() {
  shop_.ledger.forget_stored();
  shop_.orphans.forget_stored();
}

base::Task<> Engine::work() {
  for (;;) {
    const bool may_act = shop_.mode != Mode::idle && !draining_ && shop_.member.client.link_up();
    const RecordPtr record = may_act ? shop_.queue.take() : nullptr;
    base::gather_events_for(may_act && shop_.queue.length() > kBulkOfWorks ? 5ms : 0ms);
    if (!record) {
      co_await shop_.queue.wait();
      continue;
    }
    ++in_hand_;
    if (auto check = shop_.mode == Mode::online && before_pass ? before_pass() : std::nullopt)
      co_await std::move(*check);

    const auto began = base::Clock::now();
    Pass pass{.shop = shop_, .record = record, .body = record->body};
    record->stirred = record->awaiting = false;
    try {
      if (!pass.superseded()) co_await reconcile(pass);
    } catch (const std::exception& error) {
      if (pass.is_time_to_remind())
        base::log::error("a Work could not be handled", {{"work", record->name}, {"cause", error.what()}});
      pass.fail();
    }
    if (pass.asked_member) observe_duration(pass.failed, base::Clock::now() - began);
    schedule_next(pass);
    --in_hand_;
    pass_ended_.notify_all();
    // A pass that needed no request has not let anybody else run.
    if (!pass.asked_member) co_await base::yield();
  }
}

void Engine::schedule_next(const Pass& pass) {
  const RecordPtr& record = pass.record;
  shop_.ledger.save(*record);
  // So that `worksync status` is never behind the hub, except in bulk work.
  in_hand_ == 1 ? shop_.store.commit() : shop_.store.commit_if_large();
  untidy_.set();

  record->unfinished = pass.failed || pass.waits_for_source || pass.superseded();
  record->failures = pass.failed ? record->failures + 1 : 0;
  if (pass.failed) {
    const base::Backoff backoff{.first = shop_.settings.sync.retry_base_delay,
                                .longest = shop_.settings.sync.retry_max_delay};
    shop_.queue.add_after(record, pass.retry_after + backoff.delay(record->failures));
  }
  if (pass.again) shop_.queue.add_after(record, *pass.again);
  const auto has_news = [](const Tracked& object) { return object.seen != 0 && object.seen != object.judged; };
  if (record->stirred && std::ranges::any_of(record->objects, has_news)) shop_.queue.add(record, Urgency::fresh);
  // The source came back during the pass.
  if (pass.waits_for_source && shop_.mode == Mode::online) shop_.queue.add(record, Urgency::overdue);
  shop_.queue.done(record);
}

base::Task<> Engine::keep_house() {
  for (;;) {
    // Freed memory goes back to the system once a burst is over, and its spare connections have closed.
    const bool busy = co_await untidy_.wait_for(2s);
    if (!busy) {
      malloc_trim(0);
      co_await untidy_.wait();
    }
    co_await base::sleep(1s);
    shop_.store.sync();
    shop_.watches.tidy();
    shop_.prerequisites.tidy();
    export_counts();
  }
}

void Engine::export_counts() const {
  std::array<double, kStateNames.size()> by_state{};
  double conflicts = 0;
  double held = 0;
  double waiting = 0;
  double progressing = 0;
  double failed = 0;
  double remarks = 0;
  for (const auto& [name, record] : shop_.ledger.records()) {
    by_state.at(static_cast<std::size_t>(record->state)) += 1;
    conflicts += record->in_conflict ? 1 : 0;
    held += record->held ? 1 : 0;
    waiting += record->awaits_finalizers ? 1 : 0;
    progressing += record->readiness == status::Readiness::State::progressing ? 1 : 0;
    failed += record->readiness == status::Readiness::State::failed ? 1 : 0;
    for (const auto& object : record->objects) remarks += object.listed && !object.memory.remark.empty() ? 1 : 0;
  }
  for (std::size_t state = 0; state < by_state.size(); ++state) {
    base::metrics::gauge("worksync_works", "Works, by state.", {{"state", std::string(kStateNames.at(state))}})
        .Set(by_state.at(state));
  }
  base::metrics::gauge("worksync_conflicts", "Works refused because an object is somebody else's.").Set(conflicts);
  base::metrics::gauge("worksync_deletions_held", "Works whose deletions wait for a confirmation.").Set(held);
  base::metrics::gauge("worksync_deletions_waiting", "Works whose deletions wait for a finalizer.").Set(waiting);
  for (const auto& [reason, count] : {std::pair("Progressing", progressing), std::pair("Failed", failed)})
    base::metrics::gauge("worksync_works_unready", "Works with Ready=False, by reason.", {{"reason", reason}})
        .Set(count);
  base::metrics::gauge("worksync_objects_altered", "Objects applied with a dropped or altered field, or a warning.")
      .Set(remarks);
  base::metrics::gauge("worksync_orphans", "Objects whose Work vanished without being deleted.")
      .Set(static_cast<double>(shop_.orphans.count()));
}

}  // namespace agent
