#include "config/endpoints.hpp"

#include "base/environment.hpp"
#include "base/text.hpp"
#include "config/config_error.hpp"
#include "kube/delivered_credentials.hpp"
#include "kube/renewable_credentials.hpp"

namespace config {
namespace {

using Files = std::vector<std::filesystem::path>;

bool is_there(const std::filesystem::path& file) {
  std::error_code error;
  // A file that we may not look at is there: reading it will say why not.
  return std::filesystem::exists(file, error) || error;
}

// Like kubectl, passes over the files of $KUBECONFIG that do not exist. Unlike it, not over all of them.
Files named_kubeconfigs(const std::filesystem::path& given) {
  if (!given.empty()) return {given};
  const auto listed = base::split(base::environment("KUBECONFIG"), ':');
  Files files(listed.begin(), listed.end());
  if (std::ranges::any_of(files, is_there)) std::erase_if(files, std::not_fn(is_there));
  return files;
}

Files home_kubeconfig(std::string_view server, std::string_view remedy) {
  const std::string home = base::environment("HOME");
  const auto file = std::filesystem::path(home) / ".kube/config";
  if (home.empty() || !is_there(file)) reject("no kubeconfig for the {}: {}", server, remedy);
  return {file};
}

kube::Endpoint open_or_reject(std::string_view server, const kube::KubeconfigSource& source) {
  const auto prefix = fmt::format("the {}'s {}: ", server, source.files.empty() ? "ServiceAccount" : "kubeconfig");
  return or_reject(prefix, [&] { return kube::open_endpoint(source); });
}

}  // namespace

kube::KubeconfigSource member_source(const Settings& settings) {
  Files files = named_kubeconfigs(settings.cluster.kubeconfig);
  if (files.empty() && !kube::runs_in_pod()) {
    files = home_kubeconfig("member", "set cluster.kubeconfig or --kubeconfig, or run in a pod");
  }
  return {.files = std::move(files), .context = settings.cluster.context};
}

kube::KubeconfigSource hub_source(const Settings& settings) {
  Files files = named_kubeconfigs(settings.hub.kubeconfig);
  if (files.empty()) files = home_kubeconfig("hub", "set hub.kubeconfig or --karmada-kubeconfig, or directory");
  return {.files = std::move(files), .context = settings.hub.context};
}

kube::Endpoint member_endpoint(const Settings& settings) { return open_or_reject("member", member_source(settings)); }

kube::Endpoint hub_endpoint(const Settings& settings) {
  kube::Endpoint endpoint = open_or_reject("hub", hub_source(settings));
  if (settings.status.heartbeat() > Settings::Status().heartbeat())
    endpoint.slow_heartbeat = settings.status.heartbeat();
  if (endpoint.credentials) {
    const auto& folder = settings.state_directory;
    endpoint.credentials = std::make_shared<kube::DeliveredCredentials>(
        std::move(endpoint.credentials), folder.empty() ? folder : folder / "hub-credential.json");
    endpoint.credentials = std::make_shared<kube::RenewableCredentials>(
        std::move(endpoint.credentials), folder.empty() ? folder : folder / "hub-client.pem");
  }
  return endpoint;
}

}  // namespace config
