#pragma once

#include <atomic>
#include <memory>
#include <vector>

#include "base/async.hpp"
#include "config/settings.hpp"

namespace agent {

// Serves /healthz, /readyz and /metrics from threads of its own, and feeds systemd's watchdog from the loop.
class Probes {
 public:
  // Throws base::Error if an address cannot be bound.
  explicit Probes(const config::Settings::Listen& listen);
  ~Probes();

  // Shows that the loop turns. Never returns.
  base::Task<> beat();
  void set_ready(bool ready) { ready_ = ready; }

 private:
  struct Listener;
  void serve(const config::Settings::Address& address, bool health, bool metrics);

  std::atomic<bool> ready_ = false;
  std::atomic<base::Clock::time_point> beat_at_ = base::Clock::now();
  std::vector<std::unique_ptr<Listener>> listeners_;
};

}  // namespace agent
