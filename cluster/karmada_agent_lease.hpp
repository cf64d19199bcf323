#pragma once

#include <functional>
#include <optional>
#include <string>

#include "cluster/lease_observer.hpp"
#include "kube/client.hpp"

namespace cluster {

// Notices a karmada-agent that serves the same cluster, by its leader Lease on the hub. The hub grants no watch of
// Leases, so this looks before the agent acts, and need not poll while nothing happens.
class KarmadaAgentLease {
 public:
  struct Options {
    std::string cluster;
    std::string ns;
    // How long a look is good for.
    base::Duration period;
    // How often to look at rest; empty is never.
    std::optional<base::Duration> period_at_rest;
    std::function<void()> on_change;
  };

  KarmadaAgentLease(kube::Client& hub, Options options) : hub_(hub), options_(std::move(options)) {}

  // Never returns.
  base::Task<> run();
  [[nodiscard]] bool fresh() const { return looked_at_ && base::Clock::now() - *looked_at_ < options_.period; }
  // Callers at the same time share one request. False if the hub did not say.
  base::Task<bool> look();
  // The same before a write, but it waits only a moment: a hub that hangs must not hold up repairs.
  base::Task<bool> glance();
  void look_soon() { wakeup_.set(); }

  [[nodiscard]] bool live() const { return observer_.held(base::Clock::now()); }
  [[nodiscard]] const std::string& holder() const { return holder_; }
  // Why the last look got no answer.
  [[nodiscard]] const std::string& failure() const { return failure_; }

 private:
  kube::Client& hub_;
  Options options_;
  LeaseObserver observer_;
  std::string holder_;
  std::string failure_;
  std::optional<base::Clock::time_point> looked_at_;
  base::Clock::time_point asked_at_;
  bool looking_ = false;
  bool answered_ = false;
  base::Signal looked_;
  base::Event wakeup_;
};

}  // namespace cluster
