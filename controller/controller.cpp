#include "controller/controller.hpp"

#include <malloc.h>

#include <algorithm>

#include "base/metrics.hpp"
#include "controller/reconciler.hpp"

namespace controller {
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

Controller::Controller(const config::Settings& settings, store::Store& store, const apply::Member& member,
                       kube::Client* hub)
    : shop_(settings, store, member, hub) {}

void Controller::start() {
  shop_.store.listeners.written = [this] { untidy_.set(); };
  shop_.member.client.on_link_change([this](bool up) {
    if (!up) return;
    // The server may have been away for its upgrade.
    for (const auto& [name, record] : shop_.cache.records()) {
      record->retry_fields_at = {};
      record->unfinished |=
          std::ranges::any_of(record->objects, [](const InventoryEntry& each) { return each.memory.incomplete; });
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

void Controller::set_mode(Mode mode) {
  if (std::exchange(shop_.mode, mode) != mode && mode != Mode::idle) queue_unfinished();
}

void Controller::queue_unfinished() {
  for (const auto& [name, record] : shop_.cache.records()) {
    if (record->unfinished || record->status != record->hub_status) shop_.queue.add(record, Urgency::backlog);
  }
  shop_.queue.wake();
}

base::Task<> Controller::drain(base::Duration patience) {
  const auto deadline = base::Clock::now() + patience;
  draining_ = true;
  while (in_hand_ > 0 && base::Clock::now() < deadline) co_await pass_ended_.wait_until(deadline);
}

void Controller::list_started() {
  for (const auto& [name, record] : shop_.cache.records()) record->in_list = false;
}

void Controller::work_changed(kube::Change change, const Json& work) {
  const auto known = shop_.cache.find(kube::name_of(work));
  const bool same = known && !WorkCache::is_replaced_by(*known, work);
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

void Controller::list_finished() {
  std::vector<WorkEntryPtr> missing;
  for (const auto& [name, record] : shop_.cache.records()) {
    if (!record->in_list) missing.push_back(record);
  }
  for (const auto& record : missing) {
    // A folder speaks only for what came from a folder, not for what a hub once sent.
    !shop_.hub && record->from_folder ? withdraw_from_folder(record) : shop_.abandon(record);
  }
  shop_.store.commit();
}

void Controller::withdraw_from_folder(const WorkEntryPtr& record) {
  if (record->terminating) return;
  Json work = shop_.cache.body(*record);
  if (work.is_null()) return shop_.abandon(record);
  shop_.take(marked_as_deleted(std::move(work)), Urgency::fresh);
}

void Controller::rules_changed() {
  for (const auto& [name, record] : shop_.cache.records()) shop_.queue.add(record, Urgency::backlog);
}

void Controller::set_customization(apply::Customize customize) {
  shop_.customize = std::move(customize);
  rules_changed();
}

void Controller::forget_stored() {
  shop_.cache.forget_stored();
  shop_.orphans.forget_stored();
}

base::Task<> Controller::work() {
  for (;;) {
    const bool may_act = shop_.mode != Mode::idle && !draining_ && shop_.member.client.link_up();
    const WorkEntryPtr record = may_act ? shop_.queue.take() : nullptr;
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
    record->dirty = record->awaiting = false;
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

void Controller::schedule_next(const Pass& pass) {
  const WorkEntryPtr& record = pass.record;
  shop_.cache.save(*record);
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
  const auto has_news = [](const InventoryEntry& object) {
    return object.observed_version != 0 && object.observed_version != object.reported_version;
  };
  if (record->dirty && std::ranges::any_of(record->objects, has_news)) shop_.queue.add(record, Urgency::fresh);
  // The source came back during the pass.
  if (pass.waits_for_source && shop_.mode == Mode::online) shop_.queue.add(record, Urgency::overdue);
  shop_.queue.done(record);
}

base::Task<> Controller::keep_house() {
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

void Controller::export_counts() const {
  std::array<double, kStateNames.size()> by_state{};
  double conflicts = 0;
  double held = 0;
  double waiting = 0;
  double progressing = 0;
  double failed = 0;
  double remarks = 0;
  for (const auto& [name, record] : shop_.cache.records()) {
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

}  // namespace controller
