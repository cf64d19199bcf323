#pragma once

#include <stdexcept>
#include <string>
#include <vector>

#include "kube/client.hpp"

namespace cluster {

// What the hub is told about this member.
struct Membership {
  std::string name;
  // Of the reported credentials, on both sides.
  std::string ns = "karmada-cluster";
  std::string api_endpoint;
  std::string proxy_url;
  bool skip_verification = false;
  std::string provider;
  std::string region;
  std::vector<std::string> zones;
  bool report_credentials = false;
  bool report_impersonator = false;
};

// The name or the cluster ID is another Cluster's, so the Works under this name are not for this member.
// Not derived from base::Error, because callers retry those.
class IdentityTaken : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

struct Registered {
  // The UID of the member's kube-system Namespace.
  std::string id;
  // Of the Cluster on the hub.
  std::string uid;
  std::int64_t generation = 0;
  // False if the Cluster has no ID, and the hub lets this member write none.
  bool is_claimed = true;
};

// One attempt to have a Cluster on the hub with this name and this member's ID. A restart costs a GET on each server.
// Throws IdentityTaken, or base::Error if another attempt may succeed.
base::Task<Registered> register_cluster(kube::Client& hub, kube::Client& member, Membership membership);

base::Task<std::string> cluster_id(kube::Client& member);

// Empty if the Cluster has this member's ID, or has none and may be claimed by it.
std::string why_not_ours(const base::Json& cluster, std::string_view id);

// The Cluster with the agent's fields of its spec set, and all others kept.
base::Json with_our_spec(base::Json cluster, const Membership& membership, std::string_view id);

}  // namespace cluster
