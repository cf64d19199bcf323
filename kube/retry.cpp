#include "kube/retry.hpp"

namespace kube {

base::Task<bool> Retry::attempt(base::Task<bool> step) {
  bool done = false;
  try {
    done = co_await std::move(step);
  } catch (const std::exception& error) {
    failed(error);
  }
  if (done) succeeded();
  if (!done) co_await pause();
  co_return done;
}

void Retry::succeeded() {
  failures_ = 0;
  not_before_ = {};
  outages_.cleared();
}

void Retry::failed(const std::exception& error, const std::string& prefix) {
  if (const auto* ours = dynamic_cast<const base::Error*>(&error)) heed(ours->retry_after());
  if (client_.link_up() && other_.link_up()) outages_.failed(prefix + error.what());
}

base::Duration Retry::asked() const {
  return std::max(base::Duration(0), std::chrono::ceil<base::Duration>(not_before_ - base::Clock::now()));
}

}  // namespace kube
