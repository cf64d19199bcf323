#pragma once

#include <functional>

#include "controller/workshop.hpp"

namespace controller {

struct Pass;

// Takes Works from a source, and keeps workers reconciling whichever of them need it.
class Controller {
 public:
  // `hub` is null when a folder is the source.
  Controller(const config::Settings& settings, store::Store& store, const apply::Member& member, kube::Client* hub);

  // Starts the workers. They wait for a mode other than idle.
  void start();
  void set_mode(Mode mode);
  // Lets the passes in hand end, within this time.
  base::Task<> drain(base::Duration patience);

  // It is about to act, or has Works in hand.
  [[nodiscard]] bool busy() const { return shop_.mode == Mode::idle || in_hand_ > 0; }

  // From the source. Only the end of a list, or a deletion, says that a Work is gone.
  void list_started();
  void work_changed(kube::Change change, const base::Json& work);
  void list_finished();

  // Interpreters have changed: each Work is weighed again, which costs requests only where it matters.
  void rules_changed();
  void set_customization(apply::Customize customize);
  // The store has lost its content. The source must list again.
  void forget_stored();

  // Awaited before each pass while online, if it gives a task.
  std::function<std::optional<base::Task<bool>>()> before_pass;
  [[nodiscard]] status::EventSink* events() { return shop_.events ? &*shop_.events : nullptr; }

 private:
  base::Task<> work();
  void schedule_next(const Pass& pass);
  void queue_unfinished();
  void withdraw_from_folder(const WorkEntryPtr& record);
  base::Task<> keep_house();
  void export_counts() const;

  Workshop shop_;
  int in_hand_ = 0;
  bool draining_ = false;
  base::Signal pass_ended_;
  base::Event untidy_;
};

}  // namespace controller
