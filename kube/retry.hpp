#pragma once

#include "base/log.hpp"
#include "kube/client.hpp"

namespace kube {

// The failures of one background loop: logs them, counts them, and backs off for no less than the server asked.
class Retry {
 public:
  // `other` is a second server that the loop needs.
  Retry(std::string activity, base::Backoff backoff, Client& client, Client* other = nullptr)
      : outages_(std::move(activity)), backoff_(backoff), client_(client), other_(other != nullptr ? *other : client) {}

  // One try. If it throws or gives false, this pauses before it gives false.
  base::Task<bool> attempt(base::Task<bool> step);

  void succeeded();
  // Not logged while a link is down: its client has said so.
  void failed(const std::exception& error, const std::string& prefix = {});
  // For a failure that is not worth a line.
  void heed(base::Duration retry_after) { not_before_ = std::max(not_before_, base::Clock::now() + retry_after); }
  // Counts a failure, and tells how long to wait after it.
  base::Duration next_delay() { return asked() + backoff_.delay(++failures_); }
  // Each ends early if the link comes back.
  base::Task<> pause() { return pause(next_delay()); }
  base::Task<> pause(base::Duration time) {
    return (other_.link_up() ? client_ : other_).pause(std::max(time, asked()));
  }
  void reset() { failures_ = 0; }
  [[nodiscard]] unsigned failures() const { return failures_; }

 private:
  [[nodiscard]] base::Duration asked() const;

  base::log::OutageLog outages_;
  base::Backoff backoff_;
  Client& client_;
  Client& other_;
  unsigned failures_ = 0;
  base::Clock::time_point not_before_;
};

}  // namespace kube
