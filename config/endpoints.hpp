#pragma once

#include "config/settings.hpp"
#include "kube/endpoint.hpp"
#include "kube/kubeconfig_source.hpp"

// Which kubeconfig leads to which server. Each throws ConfigError, naming the file.
namespace config {

// `cluster.kubeconfig`, else $KUBECONFIG, else the pod's ServiceAccount (no files), else ~/.kube/config.
kube::KubeconfigSource member_source(const Settings& settings);
// `hub.kubeconfig`, else $KUBECONFIG, else ~/.kube/config. Never the pod's ServiceAccount, which is the member's.
kube::KubeconfigSource hub_source(const Settings& settings);

kube::Endpoint member_endpoint(const Settings& settings);
// Its credentials are RenewableCredentials, with the certificate that an earlier run saved in the state directory.
kube::Endpoint hub_endpoint(const Settings& settings);

}  // namespace config
