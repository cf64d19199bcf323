#include "base/async.hpp"

#include <future>
#include <thread>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/redirect_error.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/use_awaitable.hpp>

namespace base {
namespace asio = boost::asio;

namespace {
Duration gathering{0};
}  // namespace

void gather_events_for(Duration time) { gathering = time; }

asio::io_context& loop() {
  // Never destroyed: at exit it still holds suspended tasks whose owners are gone.
  static auto* const context = new asio::io_context(1);
  return *context;
}

void spawn(Task<> task) {
  // co_spawn alone would run the task's first steps inside the caller, whose state may be half changed.
  asio::post(loop(), [later = std::move(task)]() mutable {
    asio::co_spawn(loop().get_executor(), std::move(later), [](const std::exception_ptr& error) {
      if (error) std::rethrow_exception(error);
    });
  });
}

void run(Task<> task) {
  const auto keep_turning = asio::make_work_guard(loop());
  asio::co_spawn(loop().get_executor(), std::move(task), [](const std::exception_ptr& error) {
    loop().stop();
    if (error) std::rethrow_exception(error);
  });
  loop().restart();
  while (loop().run_one() > 0) {
    if (gathering == Duration(0)) continue;
    loop().poll();
    if (!loop().stopped()) std::this_thread::sleep_for(gathering);
  }
}

Task<> sleep(Duration time) {
  Signal never;
  co_await never.wait_for(time);
}

Task<> yield() { return asio::post(loop(), asio::use_awaitable_t<Executor>()); }

Task<> off_loop(std::function<void()> job) {
  Event done;
  std::packaged_task<void()> work(std::move(job));
  auto outcome = work.get_future();
  std::thread worker([&] {
    work();
    asio::post(loop(), [&done] { done.set(); });
  });
  co_await done.wait();
  worker.join();
  outcome.get();
}

struct Signal::Waiter {
  asio::basic_waitable_timer<Clock, asio::wait_traits<Clock>, Executor> timer;
  bool notified = false;
};

Task<> Signal::wait() { co_await wait_until(Clock::time_point::max()); }

Task<bool> Signal::wait_until(Clock::time_point deadline) {
  Waiter waiter{.timer = {loop().get_executor(), deadline}};
  const auto place = waiters_.insert(waiters_.end(), &waiter);
  boost::system::error_code cancelled;
  co_await waiter.timer.async_wait(asio::redirect_error(asio::use_awaitable_t<Executor>(), cancelled));
  if (!waiter.notified) waiters_.erase(place);
  co_return waiter.notified;
}

void Signal::notify_one() {
  if (waiters_.empty()) return;
  Waiter* waiter = waiters_.front();
  waiters_.pop_front();
  waiter->notified = true;
  waiter->timer.cancel();
}

void Signal::notify_all() {
  while (!waiters_.empty()) notify_one();
}

Task<> Event::wait() {
  if (!is_set_) co_await signal_.wait();
  is_set_ = false;
}

Task<bool> Event::wait_for(Duration time) {
  if (!is_set_) co_await signal_.wait_for(time);
  co_return std::exchange(is_set_, false);
}

void Event::set() {
  is_set_ = true;
  signal_.notify_all();
}

}  // namespace base
