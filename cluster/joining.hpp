#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cluster/bootstrap.hpp"

namespace cluster {

struct JoinOrder {
  HubDiscovery discovery;
  std::string name;
  // Of the reported credentials.
  std::string ns;
  // Not empty: a Cluster of this name that has this ID is this member's, and may be joined again.
  std::string cluster_id;
  std::chrono::seconds certificate_lifetime;
};

// Verifies the hub, and obtains the agent's certificate and its rights there. Returns the agent's kubeconfig.
// Throws base::Error.
base::Task<std::string> join_hub(JoinOrder order);

// The roles that `karmadactl register` gives an agent.
std::vector<base::Json> agent_roles(const std::string& name, const std::string& ns);

}  // namespace cluster
