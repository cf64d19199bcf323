#pragma once

#include <functional>
#include <string>

#include "kube/client.hpp"

namespace status {

struct ReportOptions {
  std::string cluster;
  // Of this program. Karmada's own API server drops it from the status.
  std::string agent_version;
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

// Keeps the status of our own Cluster true. Never returns.
base::Task<> keep_cluster_reported(kube::Client& hub, kube::Client& member, ReportOptions options);

}  // namespace status
