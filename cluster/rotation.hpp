#pragma once

#include <functional>
#include <string>

#include "kube/certificate.hpp"
#include "kube/client.hpp"
#include "kube/kubeconfig_source.hpp"

namespace cluster {

struct RotationOptions {
  std::string cluster;
  kube::KubeconfigSource kubeconfig;
  // The member's Secret that may hold a copy of that kubeconfig.
  std::string secret_space;
  std::string secret_name;
  base::Duration interval;
  double remaining_fraction = 0;
  // Whether this agent may ask for a certificate now. A standby only takes up the leader's.
  std::function<bool()> leads;
};

// Renews the hub client's certificate before it ends, uses the new one at once, and saves it for the next start.
// Never returns.
base::Task<> keep_certificate_renewed(kube::Client& hub, kube::Client& member, RotationOptions options);

bool is_due(const kube::Certificate& certificate, base::WallTime now, double remaining_fraction);

// The kubeconfig with its inline certificate and key replaced, and every other byte kept. Throws base::Error if they
// are not there, each on one line, or if another certificate shares the key.
std::string with_certificate(std::string kubeconfig, const kube::Identity& old, const kube::Identity& renewed);

}  // namespace cluster
