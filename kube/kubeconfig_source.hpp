#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "kube/endpoint.hpp"
#include "kube/kubeconfig.hpp"

namespace kube {

// Where the way to a server is written down.
struct KubeconfigSource {
  // None: the pod's ServiceAccount.
  std::vector<std::filesystem::path> files;
  // Empty: the current one.
  std::string context;
  std::filesystem::path service_account = "/var/run/secrets/kubernetes.io/serviceaccount";
};

bool runs_in_pod();

// Each throws Error naming the file.
Access read_access(const KubeconfigSource& source);
std::string read_material(const Material& material);
// The credentials follow the files as they are replaced. The server, its authority and the proxy are fixed.
Endpoint open_endpoint(KubeconfigSource source);

}  // namespace kube
