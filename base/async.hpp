#pragma once

#include <functional>
#include <list>
#include <optional>
#include <utility>

#include <boost/asio/awaitable.hpp>
#include <boost/asio/io_context.hpp>

#include "base/time.hpp"

// One thread runs every coroutine, so state needs no locks but may have changed after any `co_await`.
// A coroutine's reference parameters must outlive it: await it at once, or pass values.
namespace base {

using Executor = boost::asio::io_context::executor_type;
template <class T = void>
using Task = boost::asio::awaitable<T, Executor>;

boost::asio::io_context& loop();

// Starts a task beside the caller. An exception that escapes it comes out of run().
void spawn(Task<> task);

// Turns the loop until this task ends, and passes on its exception.
void run(Task<> task);

template <class T>
T run(Task<T> task) {
  std::optional<T> result;
  run([](Task<T> inner, std::optional<T>* out) -> Task<> { *out = co_await std::move(inner); }(std::move(task),
                                                                                               &result));
  return std::move(result).value();
}

// Whenever the loop runs out of things to do, it rests this long before it looks again. In bulk work that costs less
// than waking, with cold caches, for every reply. Zero, the default, answers each event at once.
void gather_events_for(Duration time);

Task<> sleep(Duration time);
// Lets the other tasks have a turn.
Task<> yield();

// Runs slow or blocking work on a thread of its own, so that heartbeats go on. Passes on its exception.
Task<> off_loop(std::function<void()> job);

// Wakes those who are waiting now. It must outlive them.
class Signal {
 public:
  Task<> wait();
  // False if the time ran out.
  Task<bool> wait_until(Clock::time_point deadline);
  Task<bool> wait_for(Duration time) { return wait_until(Clock::now() + time); }
  void notify_one();
  void notify_all();

 private:
  struct Waiter;
  std::list<Waiter*> waiters_;
};

// Wakes one looping task, and remembers a set() that came while the task was busy.
class Event {
 public:
  Task<> wait();
  // False if the time ran out.
  Task<bool> wait_for(Duration time);
  void set();

 private:
  Signal signal_;
  bool is_set_ = false;
};

}  // namespace base
