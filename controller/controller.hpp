#pragma once

#include "controller/intake.hpp"
#include "controller/reconciler.hpp"

namespace controller {

// Takes Works from a source, and keeps workers reconciling whichever of them need it.
class Controller {
 public:
  // `events` is null without a hub.
  Controller(const config::Settings& settings, store::Store& store, const apply::Member& member, source::Source& source,
             status::EventSink* events);

  // Starts the workers. They wait for a mode other than idle.
  void start(RecordKeeper::Listeners record_listeners);
  RecordKeeper& record() { return record_; }
  void set_mode(Mode mode);
  // Lets the passes in hand end, within this time.
  base::Task<> drain(base::Duration patience);

  // The agent is about to act, or has Works in hand.
  [[nodiscard]] bool busy() const { return mode_ == Mode::idle || in_hand_ > 0; }

  // From the source. Only the end of a list, or a deletion, says that a Work is gone.
  void list_started() { intake_.begin_list(); }
  bool needs_whole(kube::Change change, const base::Json& metadata, bool others_may_have_acted);
  void work_changed(kube::Change change, const base::Json& work);
  void list_finished();
  void works_fetched();
  // Until the end of the next list.
  void doubt_history() { history_doubted_ = true; }
  // The Work with its stored spec, if it lists an object of one of these kinds, or null.
  base::Json work_holding(const base::Json& metadata, std::initializer_list<std::string_view> kinds);

  void each_work(const std::function<void(const base::Json&)>& visit) { cache_.each_whole(visit); }

  // Interpreters have changed: each Work is weighed again, which costs requests only where it matters.
  void rules_changed();
  void set_customization(apply::Customize customize);
  // The store has lost its content. The source must list again.
  void forget_stored() {
    cache_.forget_stored();
    record_.read_again();
  }

  void set_check_before_writes(std::function<std::optional<base::Task<bool>>()> check) {
    reconciler_.before_write = std::move(check);
  }

 private:
  [[nodiscard]] bool is_old_news(kube::Change change, const base::Json& work) const;
  void take(const base::Json& work, Urgency urgency);
  void queue_others_wanting(const std::string& key, const plan::Claimant& except);
  // After news of a Work: the lists that may name it.
  void queue_lists(const WorkEntry& entry);
  void queue_unfinished();
  // After a pause or a change window has begun or ended.
  void queue_held();
  base::Task<> work();
  base::Task<Reconciled> run_pass(const WorkEntryPtr& entry);
  base::Task<> keep_house();

  int workers_;
  store::Store& store_;
  const apply::Member& member_;
  source::Source& source_;
  Mode mode_ = Mode::idle;
  WorkCache cache_;
  Intake intake_{cache_};
  RecordKeeper record_;
  WorkQueue queue_;
  Pauses pauses_;
  MemberWatches watches_;
  Prerequisites prerequisites_;
  Dependencies dependencies_;
  Gatekeeper gatekeeper_;
  Recorder recorder_;
  Applier applier_;
  Reconciler reconciler_;

  base::Clock::time_point listed_at_;
  bool history_doubted_ = false;
  // By the time until which the source must be complete for them.
  std::multimap<base::Clock::time_point, std::weak_ptr<WorkEntry>> awaiting_claims_;
  int in_hand_ = 0;
  bool draining_ = false;
  base::Signal pass_ended_;
  base::Event untidy_;
  base::log::OutageLog source_outages_{"writing Works on the hub"};
};

}  // namespace controller
