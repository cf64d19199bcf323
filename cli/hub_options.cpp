#include "cli/hub_options.hpp"

#include "config/config_error.hpp"
#include "config/endpoints.hpp"
#include "kube/selector.hpp"

namespace cli {

std::vector<Option> with_hub_options(const std::vector<Option>& own) {
  std::vector<Option> all{
      {.name = "karmada-kubeconfig",
       .placeholder = "FILE",
       .help = "The hub's kubeconfig. Else $KUBECONFIG, ~/.kube/config."},
      {.name = "karmada-context", .placeholder = "NAME", .help = "Its context, if not the current one."},
      {.name = "clusters", .placeholder = "SELECTOR", .help = "Only the Clusters with these labels, such as ring=0."}};
  all.insert(all.end(), own.begin(), own.end());
  return all;
}

kube::Endpoint operators_endpoint(const Arguments& arguments) {
  config::Settings settings;
  settings.hub.kubeconfig = arguments.value("karmada-kubeconfig");
  settings.hub.context = arguments.value("karmada-context");
  // An unset variable in a script must not lead to some other server.
  if (arguments.has("karmada-kubeconfig") && settings.hub.kubeconfig.empty())
    config::reject("--karmada-kubeconfig is empty");
  kube::KubeconfigSource source;
  try {
    source = config::hub_source(settings);
  } catch (const config::ConfigError&) {
    config::reject("no kubeconfig for the hub: give --karmada-kubeconfig, or set $KUBECONFIG");
  }
  return config::or_reject("", [&] { return kube::open_endpoint(source); });
}

hub::ClusterChoice cluster_choice(const Arguments& arguments) {
  if (!arguments.has("clusters")) return {};
  const std::string text = fmt::to_string(fmt::join(arguments.values("clusters"), ","));
  return {text, config::or_reject("--clusters: ", [&] { return kube::parse_selector(text); })};
}

}  // namespace cli
