#include "controller/controller.hpp"

#include <malloc.h>

#include <algorithm>

#include "controller/work_metrics.hpp"
#include "status/work_status.hpp"
#include "work/keys.hpp"

namespace controller {
namespace {

using namespace std::chrono_literals;
using base::Json;

constexpr std::size_t kBulkOfWorks = 100;

// After a restart, what nobody has applied yet goes before what only needs checking.
Urgency urgency_in_a_list(const Json& work) {
  const bool done = status::is_applied(base::at(work, {"status"}), base::integer(work, {"metadata", "generation"}));
  return done && !kube::is_terminating(work) ? Urgency::backlog : Urgency::overdue;
}

}  // namespace

Controller::Controller(const config::Settings& settings, store::Store& store, const apply::Member& member,
                       source::Source& source, status::EventSink* events)
    : workers_(settings.sync.concurrency),
      store_(store),
      member_(member),
      source_(source),
      cache_(store, trust_of(settings)),
      record_(member.client, settings, cache_),
      queue_(std::max(1, workers_ * 7 / 8),
             {.first = settings.sync.retry_base_delay, .longest = settings.sync.retry_max_delay}),
      pauses_(member.client, settings, cache_),
      watches_(member, cache_, queue_, pauses_),
      prerequisites_(member, queue_),
      dependencies_(member, cache_, &queue_),
      gatekeeper_{settings, member, cache_, pauses_, dependencies_},
      recorder_(settings.cluster.name, store, events),
      applier_(member, cache_, {settings.deletion_guard.limit, settings.deletion_guard.window},
               settings.controllers.work_status ? &watches_ : nullptr),
      reconciler_(gatekeeper_, queue_, record_, applier_, source, recorder_, mode_) {
  cache_.claims.is_paused = [this](const plan::Claimant& work) { return !pauses_.of(*cache_.find(work.name)).empty(); };
  cache_.claims.on_untracked = [this](const std::string& key, const plan::Claimant& by) {
    queue_others_wanting(key, by);
    pauses_.note(key, nullptr);
    dependencies_.review(key, &by);
  };
  intake_.on_abandoned = [this](const WorkEntry& entry, std::size_t orphans) {
    dependencies_.forget_waiter(entry);
    dependencies_.set_waits(entry, {});
    if (orphans == 0) return;
    base::log::warn("a Work is gone without having been deleted; its objects are left as they are",
                    {{"work", entry.name}, {"objects", std::to_string(orphans)}});
  };
}

void Controller::start(RecordKeeper::Listeners record_listeners) {
  record_listeners.cache_replaced = [this, others = std::move(record_listeners.cache_replaced)] {
    applier_.recall_deletions();
    others();
    rules_changed();
  };
  base::spawn(record_.run(std::move(record_listeners)));
  store_.listeners.written = [this] { untidy_.set(); };
  member_.client.on_link_change([this](bool up) {
    if (!up) return;
    // The server may have been away for its upgrade.
    for (const auto& [name, entry] : cache_.entries()) {
      if (std::ranges::none_of(entry->objects, [](const auto& each) { return each.last_applied.incomplete; })) continue;
      entry->field_retries.hurry();
      queue_.add(entry, Urgency::backlog);
    }
    queue_unfinished();
  });
  for (int i = 0; i < workers_; ++i) base::spawn(work());
  base::spawn(queue_.run_timer());
  base::spawn(cache_.orphans.run(member_));
  base::spawn(keep_house());
  base::spawn(pauses_.follow({.changed = [this] { queue_held(); },
                              .acts = [this] { return mode_ != Mode::idle; },
                              .have_taken_hold = [this] { return reconciler_.keeps_to_pauses(); }}));
  if (!gatekeeper_.settings.change_windows.empty()) base::spawn(gatekeeper_.follow_windows([this] { queue_held(); }));
  export_counts(cache_);
}

void Controller::set_mode(Mode mode) {
  if (std::exchange(mode_, mode) == mode || mode == Mode::idle) return;
  queue_unfinished();
  pauses_.reconsider();
}

void Controller::queue_held() {
  for (const auto& [name, entry] : cache_.entries()) {
    if ((entry->held && !entry->suspended) || entry->terminating || entry->queue.busy || !pauses_.of(*entry).empty())
      queue_.add(entry, Urgency::overdue);
  }
  queue_.wake();
}

void Controller::queue_lists(const WorkEntry& entry) {
  for (const auto& [set, list] : cache_.lists) {
    if (set == entry.set || list->list->member(entry.name) != nullptr) queue_.add(list, Urgency::overdue);
  }
}

void Controller::queue_unfinished() {
  for (const auto& [name, entry] : cache_.entries()) {
    // One that is in hand may have begun while the link was away.
    if (entry->queue.unfinished || entry->queue.busy || entry->has_unreported_status())
      queue_.add(entry, Urgency::backlog);
  }
  queue_.wake();
}

void Controller::queue_others_wanting(const std::string& key, const plan::Claimant& except) {
  for (const auto& other : cache_.claimants(key)) {
    if (other.get() != &except) queue_.add(other, Urgency::overdue);
  }
}

base::Task<> Controller::drain(base::Duration patience) {
  const auto deadline = base::Clock::now() + patience;
  draining_ = true;
  while (in_hand_ > 0 && base::Clock::now() < deadline) co_await pass_ended_.wait_until(deadline);
  for (const auto& [name, entry] : cache_.entries()) {
    cache_.save(*entry);
    store_.commit_if_large();
  }
  if (member_.client.link_up()) co_await record_.flush();
}

bool Controller::is_old_news(kube::Change change, const Json& work) const {
  const auto known = change == kube::Change::updated ? cache_.find(kube::name_of(work)) : nullptr;
  const auto version = kube::version_number(kube::version_of(work));
  // A Work that the hub had lost may come back on a rebuilt one, which counts its versions from the start.
  return known && !known->stored.absent && !known->at_source.awaited && version != 0 &&
         version < known->at_source.seen.version;
}

bool Controller::needs_whole(kube::Change change, const Json& metadata, bool others_may_have_acted) {
  return !is_old_news(change, metadata) && intake_.needs_whole(metadata, history_doubted_, others_may_have_acted);
}

void Controller::work_changed(kube::Change change, const Json& work) {
  if (change == kube::Change::deleted) {
    const auto known = cache_.find(kube::name_of(work));
    // One that awaits its successor is as gone as that is.
    if (!known || (is_replaced_by(*known, work) && !known->at_source.awaited)) return;
    intake_.note_vanished(*known);
    queue_.add(known, Urgency::fresh);
    return queue_lists(*known);
  }
  if (is_old_news(change, work)) return;
  try {
    if (kube::name_of(work).empty() || kube::uid_of(work).empty()) base::fail("it has no name or no UID");
    take(work, change == kube::Change::listed && !source_.is_folder() ? urgency_in_a_list(work) : Urgency::fresh);
  } catch (const base::Error& error) {
    base::log::warn("a Work cannot be read", {{"work", kube::name_of(work)}, {"cause", error.what()}});
  }
}

void Controller::take(const Json& work, Urgency urgency) {
  const auto [entry, changed] = intake_.take(work, source_.is_folder());
  if (changed) {
    queue_.add_afresh(entry, urgency);
    queue_lists(*entry);
    for (const auto& object : entry->objects) queue_others_wanting(object.key, *entry);
  } else if (entry->has_unreported_status() && !entry->queue.busy) {
    // The last report lost a race with this very change.
    queue_.add(entry, urgency);
  }
}

void Controller::works_fetched() {
  const auto end = awaiting_claims_.lower_bound(source_.complete_until());
  for (auto each = awaiting_claims_.begin(); each != end; each = awaiting_claims_.erase(each)) {
    if (const auto entry = each->second.lock()) queue_.add(entry, Urgency::overdue);
  }
}

Json Controller::work_holding(const Json& metadata, std::initializer_list<std::string_view> kinds) {
  const auto entry = cache_.find(kube::name_of(metadata));
  const auto is_of_a_kind = [&](const InventoryEntry& each) {
    return std::ranges::count(kinds, unpack(each.key).kind) > 0;
  };
  Json work = entry && std::ranges::any_of(entry->objects, is_of_a_kind) ? cache_.whole(*entry) : Json();
  if (work.is_null()) return work;
  Json whole = kube::new_object(work::kApiVersion, "Work", "", "");
  base::ensure(whole, {"metadata"}) = base::at(metadata, {"metadata"});
  base::ensure(whole, {"spec"}) = base::at(work, {"spec"});
  return whole;
}

void Controller::list_finished() {
  listed_at_ = base::Clock::now();
  history_doubted_ = false;
  for (const auto& entry : intake_.end_list(source_.is_folder())) {
    queue_.add(entry, Urgency::fresh);
    queue_lists(*entry);
    for (const auto& object : entry->objects) queue_others_wanting(object.key, *entry);
  }
}

void Controller::rules_changed() {
  for (const auto& [name, entry] : cache_.entries()) queue_.add(entry, Urgency::backlog);
}

void Controller::set_customization(apply::Customize customize) {
  gatekeeper_.customize = std::move(customize);
  for (const auto& [set, list] : cache_.lists) list->list->assembled.reset();
  rules_changed();
}

base::Task<> Controller::work() {
  for (;;) {
    const bool may_act = mode_ != Mode::idle && !draining_ && member_.client.link_up() && pauses_.is_known();
    const WorkEntryPtr entry = may_act ? queue_.take() : nullptr;
    base::gather_events_for(may_act && queue_.length() > kBulkOfWorks ? 5ms : 0ms);
    if (!entry) {
      co_await queue_.wait();
      continue;
    }
    ++in_hand_;
    const auto for_its_list = [&entry] {
      return std::tuple(entry->outcome ? *entry->outcome : MemberOutcome(), entry->standing.blocked_by,
                        entry->at_source.gone);
    };
    const auto before = for_its_list();
    Reconciled reconciled = co_await run_pass(entry);
    if (!entry->list && !entry->set.empty() && for_its_list() != before) queue_lists(*entry);

    cache_.save(*entry);
    // So that `worksync status` is never behind the hub, except in bulk work.
    in_hand_ == 1 ? store_.commit() : store_.commit_if_large();
    untidy_.set();
    prerequisites_.await(entry, std::move(reconciled.namespaces), std::move(reconciled.groups));
    dependencies_.review(*entry);
    queue_.done(entry, reconciled.requeue);
    --in_hand_;
    pass_ended_.notify_all();
    // A pass that needed no request has not let anybody else run.
    if (!reconciled.asked_member) co_await base::yield();
  }
}

// The one place where a pass's failure is logged and counted. The queue backs off.
base::Task<Reconciled> Controller::run_pass(const WorkEntryPtr& entry) {
  const auto began = base::Clock::now();
  const auto reported_at = entry->at_source.reported_at;
  // An object moves between two Works without a gap only if the one that came first is known first.
  const auto known_since = std::max(listed_at_, entry->at_source.changed_at);
  Reconciled reconciled;
  try {
    co_await reconciler_.reconcile(*entry, known_since < source_.complete_until(), reconciled);
    if (entry->at_source.reported_at != reported_at && !reconciled.requeue.awaits_hub) source_outages_.cleared();
  } catch (const std::exception& error) {
    const auto* request = dynamic_cast<const base::Error*>(&error);
    reconciled.requeue.fail(request != nullptr ? request->retry_after() : 0ms);
    if (request != nullptr && request->cause() != nullptr) {
      // The client logs an outage itself.
      if (request->cause()->code != 0) source_outages_.failed(error.what());
    } else if (is_time_to_remind(entry->queue.failures)) {
      base::log::error("a Work could not be handled", {{"work", entry->name}, {"cause", error.what()}});
    }
  }
  if (reconciled.awaits_claims) {
    awaiting_claims_.emplace(known_since, entry);
    works_fetched();
  }
  if (reconciled.asked_member) observe_pass(reconciled.requeue.failed, base::Clock::now() - began);
  co_return reconciled;
}

base::Task<> Controller::keep_house() {
  for (;;) {
    // Freed memory goes back to the system once a burst is over, and its spare connections have closed.
    const bool busy = co_await untidy_.wait_for(2s);
    if (!busy) {
      store_.release_memory();
      malloc_trim(0);
      co_await untidy_.wait();
    }
    co_await base::sleep(1s);
    store_.sync_what_lasts();
    watches_.tidy();
    prerequisites_.tidy();
    dependencies_.tidy();
    export_counts(cache_);
  }
}

}  // namespace controller
