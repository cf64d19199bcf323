#include "cluster/karmada_agent_lease.hpp"

#include "base/error.hpp"

namespace cluster {

base::Task<> KarmadaAgentLease::run() {
  for (;;) {
    if (live()) {
      co_await base::sleep(
          std::min(options_.period, std::chrono::ceil<base::Duration>(observer_.expires() - base::Clock::now())));
    } else if (options_.period_at_rest) {
      co_await wakeup_.wait_for(*options_.period_at_rest);
    } else {
      co_await wakeup_.wait();
    }
    if (hub_.link_up()) co_await look();
    options_.on_change();
  }
}

base::Task<bool> KarmadaAgentLease::glance() {
  constexpr std::chrono::seconds kPatience{2};
  if (!looking_) wakeup_.set();
  const bool looked = co_await looked_.wait_until((looking_ ? asked_at_ : base::Clock::now()) + kPatience);
  co_return looked&& answered_;
}

base::Task<bool> KarmadaAgentLease::look() {
  if (looking_) {
    co_await looked_.wait();
    co_return answered_;
  }
  looking_ = true;
  asked_at_ = base::Clock::now();
  kube::Request request{.path = lease_path(options_.ns, "karmada-agent-" + options_.cluster),
                        .timeout = std::chrono::seconds(10),
                        .heartbeat = true};
  const kube::Reply reply = co_await hub_.send(std::move(request));
  try {
    // Without the right to read that Lease, a karmada-agent with these credentials could not hold it either.
    const base::Json lease = reply.not_found() || reply.forbidden() ? base::Json() : reply.json();
    observer_.see(lease, base::Clock::now(), reply.server_time());
    holder_ = holder_of(lease);
    answered_ = true;
  } catch (const base::Error& error) {
    failure_ = error.what();
    answered_ = false;
  }
  looking_ = false;
  looked_at_ = base::Clock::now();
  if (live()) wakeup_.set();
  options_.on_change();
  looked_.notify_all();
  co_return answered_;
}

}  // namespace cluster
