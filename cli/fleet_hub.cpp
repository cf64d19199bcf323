#include "cli/fleet_hub.hpp"

#include <boost/algorithm/string/case_conv.hpp>

#include "base/text.hpp"
#include "config/config_error.hpp"
#include "config/endpoints.hpp"
#include "kube/selector_syntax.hpp"
#include "work/keys.hpp"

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

ClusterChoice::ClusterChoice(const Arguments& arguments)
    : text_(fmt::to_string(fmt::join(arguments.values("clusters"), ","))) {
  if (arguments.has("clusters"))
    selector_ = config::or_reject("--clusters: ", [this] { return kube::parse_selector(text_); });
}

void ClusterChoice::refuse_for_matching_none() const {
  base::fail("no Cluster on the hub matches --clusters {}; see: kubectl get clusters --show-labels",
             base::printable(text_));
}

std::string hub_path(std::string_view api_version, std::string_view kind, std::string_view ns, std::string_view name) {
  return kube::api_path(api_version, boost::to_lower_copy(std::string(kind)) + "s", ns, name);
}

base::Task<kube::Reply> list_on_hub(kube::Client& hub, std::string_view kind, kube::Selection selection,
                                    kube::ItemHandler each) {
  const kube::Reply reply = co_await kube::list(hub, std::move(selection), std::move(each));
  if (reply.not_found())
    base::fail("{} has no kind {}; if it is to be the hub, set it up with: kubectl apply -k deploy/hub",
               hub.endpoint().url, kind);
  if (!reply.ok()) base::fail("cannot list the hub's {}s: {}", kind, reply.problem());
  co_return reply;
}

std::vector<kube::Selection> work_selections(const std::set<std::string>& namespaces, const std::string& labels) {
  // Well below the streams that a server allows one connection.
  constexpr std::size_t kMostApart = 32;
  std::vector<kube::Selection> selections;
  for (const auto& ns : namespaces.size() <= kMostApart ? namespaces : std::set<std::string>{""})
    selections.push_back({.path = hub_path(work::kApiVersion, "Work", ns), .labels = labels});
  return selections;
}

}  // namespace cli
