#pragma once

#include <functional>
#include <optional>
#include <string>

#include "kube/retry.hpp"
#include "kube/watch.hpp"
#include "status/api_list.hpp"
#include "status/cluster_status.hpp"
#include "status/inventory.hpp"

namespace status {

// Keeps the status of our own Cluster true.
class ClusterReporter {
 public:
  struct Options {
    std::string cluster;
    base::Duration period = std::chrono::seconds(10);
    base::Duration success_threshold = std::chrono::seconds(30);
    base::Duration failure_threshold = std::chrono::seconds(30);
    // False: no Node or Pod is watched, and the two summaries stay as they are.
    bool summaries = true;
    // False: no `allocatableModelings`.
    bool resource_models = true;
    // Asked before each write to the hub.
    std::function<bool()> may_write = [] { return true; };
    // While this holds, for half a minute at most, Nodes and Pods are not listed: Works go first.
    std::function<bool()> busy = [] { return false; };
    // Gets the Cluster whenever it changes, and null when the hub does not have it.
    std::function<void(const base::Json&)> on_change;
  };

  ClusterReporter(kube::Client& hub, kube::Client& member, Options options);
  // Never returns.
  base::Task<> run();

 private:
  void watch_cluster();
  void take_cluster(const base::Json& cluster);
  void lose_cluster();
  base::Task<> start_inventory();
  void watch_inventory();

  base::Task<> keep_probing();
  base::Task<> probe();
  base::Task<> read_version();

  [[nodiscard]] base::Json wanted_status();
  // False if it has to be tried again.
  base::Task<bool> publish();
  base::Task<> read_cluster_again();

  kube::Client& hub_;
  kube::Client& member_;
  Options options_;

  // Null until it is known, and when it is gone.
  base::Json cluster_;
  bool gone_ = false;
  bool listed_ = false;
  base::Signal returned_;
  // The last status written, as a hash that is seeded with the resourceVersion that it got.
  std::uint64_t written_ = 0;

  Damper damper_;
  std::string version_;
  base::Clock::time_point version_due_;
  ApiList apis_;
  Inventory inventory_;
  bool inventory_starting_ = false;
  bool nodes_listed_ = false;
  bool pods_listed_ = false;

  base::Event news_;
  kube::Retry retry_{"reporting the cluster's status", {.longest = std::chrono::seconds(10)}, hub_};
  std::optional<kube::Watch> cluster_watch_;
  std::optional<kube::Watch> node_watch_;
  std::optional<kube::Watch> pod_watch_;
};

}  // namespace status
