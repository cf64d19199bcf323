#include "agent/cluster_options.hpp"

#include "config/endpoints.hpp"

namespace agent {

cluster::Membership reported_membership(const config::Settings& settings) {
  // Not from the member's Endpoint: a proxy from this host's environment is none of the hub's business.
  const kube::Access::Cluster member = kube::read_access(config::member_source(settings)).cluster;
  return {.name = settings.cluster.name,
          .ns = settings.cluster.ns,
          .api_endpoint = settings.cluster.api_endpoint,
          .proxy_url = member.proxy_url.empty() ? settings.cluster.proxy_url : member.proxy_url,
          .skip_verification = member.skip_verification,
          .provider = settings.cluster.provider,
          .region = settings.cluster.region,
          .zones = settings.cluster.zones,
          .report_credentials = settings.hub.report_credentials,
          .report_impersonator = settings.hub.report_impersonator};
}

cluster::RotationOptions rotation_options(const config::Settings& settings, std::function<bool()> leads) {
  return {.cluster = settings.cluster.name,
          .kubeconfig = config::hub_source(settings),
          .secret_space = settings.cert_rotation.secret_space,
          .secret_name = settings.cert_rotation.secret_name,
          .interval = settings.cert_rotation.interval,
          .remaining_fraction = settings.cert_rotation.remaining_fraction,
          .leads = std::move(leads)};
}

}  // namespace agent
