#include "cluster/rival.hpp"

#include "kube/error.hpp"

namespace cluster {

kube::Task<> Rival::run() {
  for (;;) {
    if (live()) {
      co_await kube::sleep(
          std::min(options_.period, std::chrono::ceil<kube::Duration>(observer_.expires() - kube::Clock::now())));
    } else if (options_.period_at_rest) {
      co_await bell_.wait_for(*options_.period_at_rest);
    } else {
      co_await bell_.wait();
    }
    if (hub_.link_up()) co_await look();
    options_.on_change();
  }
}

kube::Task<bool> Rival::glance() {
  constexpr std::chrono::seconds kPatience{2};
  if (!looking_) bell_.ring();
  const bool looked = co_await looked_.wait_until((looking_ ? asked_at_ : kube::Clock::now()) + kPatience);
  co_return looked&& answered_;
}

kube::Task<bool> Rival::look() {
  if (looking_) {
    co_await looked_.wait();
    co_return answered_;
  }
  looking_ = true;
  asked_at_ = kube::Clock::now();
  kube::Request request{.path = lease_path(options_.space, "karmada-agent-" + options_.cluster),
                        .timeout = std::chrono::seconds(10),
                        .heartbeat = true};
  const kube::Reply reply = co_await hub_.send(std::move(request));
  try {
    // Without the right to read that Lease, a karmada-agent with these credentials could not hold it either.
    const kube::Json lease = reply.not_found() || reply.forbidden() ? kube::Json() : reply.json();
    observer_.see(lease, kube::Clock::now(), reply.server_time());
    holder_ = holder_of(lease);
    answered_ = true;
  } catch (const kube::Error& error) {
    failure_ = error.what();
    answered_ = false;
  }
  looking_ = false;
  looked_at_ = kube::Clock::now();
  if (live()) bell_.ring();
  options_.on_change();
  looked_.notify_all();
  co_return answered_;
}

}  // namespace cluster
