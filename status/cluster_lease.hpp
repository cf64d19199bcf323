#pragma once

#include <array>
#include <functional>
#include <string>

#include "kube/retry.hpp"

namespace status {

// The hub takes only a later renewTime as a sign of life, whatever our wall clock has done meanwhile.
base::WallTime next_renew_time(base::WallTime last, base::WallTime now);

// Renews the Lease by which the hub knows that this cluster's agent is alive. It is also the witness that shows a hub
// restored from a backup.
class ClusterLease {
 public:
  struct Options {
    std::string cluster;
    base::Duration duration = std::chrono::seconds(40);
    double renew_fraction = 0.25;
    // Asked before each renewal.
    std::function<bool()> may_write = [] { return true; };
    // Someone else has renewed the Lease since we did. may_write is asked again before we do.
    std::function<void()> on_contested;
  };

  ClusterLease(kube::Client& hub, Options options);
  // Never returns.
  base::Task<> run();
  // The Cluster that owns the Lease. Nothing is renewed while this is empty, as it is at first.
  void set_cluster_uid(std::string_view uid);

 private:
  // False if it has to be tried again.
  base::Task<bool> renew();
  base::Task<bool> read();
  base::Task<kube::Reply> send(kube::Request request);
  [[nodiscard]] base::Json renewal() const;

  kube::Client& hub_;
  Options options_;
  base::Duration interval_;
  std::string cluster_uid_;
  base::Signal owned_;
  // The Lease's, as last seen. Null: it has to be read. Without a resourceVersion: it does not exist.
  base::Json metadata_;
  base::WallTime renewed_at_;
  // The last renewTime seen on the hub and the last one sent, which may have arrived even if no answer did.
  std::array<base::WallTime, 2> accounted_for_{};
  bool seen_ = false;
  kube::Retry retry_{"renewing the cluster's Lease", {.longest = interval_}, hub_};
};

}  // namespace status
