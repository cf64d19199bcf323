#include "cli/hub_options.hpp"
#include "cli/render.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"
#include "hub/publisher.hpp"
#include "kube/selector.hpp"

namespace cli {
namespace {

// Zero without the flag.
base::Duration time_to_wait(const Arguments& arguments) {
  if (!arguments.has("wait")) return base::Duration(0);
  const auto time = config::or_reject("--wait: ", [&] { return config::parse_duration(arguments.value("wait")); });
  if (time.count() <= 0) config::reject("--wait takes a time above zero, such as 5m");
  return time;
}

int publish(const Arguments& arguments) {
  const std::string set = arguments.value("set");
  if (set.empty() || !kube::is_label_value(set)) config::reject("--set takes a name that is valid as a label's value");
  const bool dry_run = arguments.has("dry-run");
  const base::Duration patience = time_to_wait(arguments);
  const bool waits = patience.count() > 0 && !dry_run;
  const hub::ClusterChoice choice = cluster_choice(arguments);
  const auto options = render_options(arguments);
  kube::Client hub(operators_endpoint(arguments), {.name = "hub"});
  const auto input = policy::Input::from(policy::read_paths(arguments.positionals), options.home);

  const auto clusters = base::run(hub::read_hub_clusters(hub));
  std::vector<std::string> tainted;
  for (const auto& cluster : clusters) {
    if (policy::has_no_schedule_taint(input.completed(cluster))) tainted.emplace_back(kube::name_of(cluster));
  }
  policy::HubRenderer renderer(input, clusters, policy::published_ids(base::run(hub::read_hub_bindings(hub))), options,
                               base::run(hub::read_hub_holdings(hub, tainted, set)));
  hub::PublishOutput output(dry_run);
  hub::ReadinessWait release;
  hub::Publisher publisher(hub, renderer, choice, output,
                           {.set = set,
                            .dry_run = dry_run,
                            .prunes = arguments.has("prune"),
                            .allows_mass_prune = arguments.has("allow-mass-prune"),
                            .release = waits ? &release : nullptr});
  if (waits && clusters.empty()) base::fail("the hub has no Cluster to wait for");
  base::run(publisher.check());
  base::run(publisher.write());
  // What failed to be written may be the successor of what would be pruned.
  if (arguments.has("prune") && !output.failed()) {
    base::run(publisher.prune());
  } else {
    publisher.list_stale(arguments.has("prune") ? "it stays until all else is written" : "--prune removes it");
  }
  output.print_summary();
  if (output.failed()) return 1;
  return !waits || base::run(release.wait(hub, patience, output)) ? 0 : 1;
}

}  // namespace

Command publish_command() {
  return {
      .name = "publish",
      .summary = "Write the bindings and Works for the Clusters of a plain Kubernetes hub, once.",
      .examples = {"worksync publish manifests/ --karmada-kubeconfig hub.kubeconfig --dry-run",
                   "worksync publish manifests/ --prune --clusters ring=0 --wait 10m",
                   "helm template shop ./chart | worksync publish - --set shop --propagate-all --prune"},
      .options = with_render_options(with_hub_options(
          {{.name = "dry-run", .help = "Say what would change, and write nothing."},
           {.name = "prune", .help = "Delete the bindings and Works of this set that the input no longer gives."},
           {.name = "allow-mass-prune",
            .help = "Go on even if a site would lose more than five of its objects in this set, and more than half."},
           {.name = "set",
            .placeholder = "NAME",
            .help = "A name for this input. Inputs that are published apart need different ones.",
            .default_value = "default"},
           {.name = "wait",
            .placeholder = "DURATION",
            .help = "Wait this long for every Work to be ready at its site, and else name those that are not."}})),
      .positionals = input_paths(),
      .run = publish};
}

}  // namespace cli
