#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "cluster/bootstrap.hpp"
#include "kube/client.hpp"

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

// A client for the hub that shows this identity and no other.
kube::Client client_as(kube::Endpoint hub, kube::Identity identity);

// The roles that `karmadactl register` gives an agent.
std::vector<base::Json> agent_roles(const std::string& name, const std::string& ns);

}  // namespace cluster
