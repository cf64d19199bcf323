#include <cmath>

#include "base/files.hpp"
#include "base/text.hpp"
#include "cli/hub_options.hpp"
#include "cli/publish_diff.hpp"
#include "cli/render.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"
#include "hub/publisher.hpp"
#include "kube/selector.hpp"

namespace cli {
namespace {

// Empty without the flag.
std::optional<base::Duration> time_given(const Arguments& arguments, std::string_view flag) {
  if (!arguments.has(flag)) return std::nullopt;
  const auto time =
      config::or_reject(fmt::format("--{}: ", flag), [&] { return config::parse_duration(arguments.value(flag)); });
  if (time.count() <= 0) config::reject("--{} takes a time above zero, such as 5m", flag);
  return time;
}

double percent_to_wait_for(const Arguments& arguments) {
  if (!arguments.has("min-ready")) return 100;
  if (!arguments.has("wait")) config::reject("--min-ready needs --wait");
  const std::string text = arguments.value("min-ready");
  const auto percent = text.ends_with('%') ? base::parse_as<double>(text.substr(0, text.size() - 1)) : std::nullopt;
  if (!percent || std::isnan(*percent) || *percent <= 0 || *percent > 100)
    config::reject("--min-ready takes a share of the sites above 0%, such as 90%");
  return *percent;
}

std::string release_name(const Arguments& arguments) {
  constexpr std::size_t kLongestName = 128;
  std::string name = arguments.value("release");
  if (arguments.has("release") && (name.empty() || name.size() > kLongestName || base::printable(name) != name))
    config::reject("--release takes a name of 1 to {} printable characters", kLongestName);
  return name;
}

std::string release_message(const Arguments& arguments) {
  // Ten of them travel to the site with each list.
  constexpr std::size_t kLongestMessage = 500;
  std::vector<std::string> lines = base::split(arguments.value("message"), '\n');
  std::ranges::transform(lines, lines.begin(), base::printable);
  return base::shortened(fmt::to_string(fmt::join(lines, "\n")), kLongestMessage);
}

hub::Signer signer_given(const Arguments& arguments) {
  const bool has_key = arguments.has("sign-key");
  if (!has_key && !arguments.has("sign-command")) return {};
  const std::string_view flag = has_key ? "sign-key" : "sign-command";
  const std::string value = arguments.value(flag);
  if (has_key && arguments.has("sign-command")) config::reject("give --sign-key or --sign-command, not both");
  if (value.empty()) config::reject("--{} is empty", flag);
  if (!arguments.has("prune"))
    config::reject("--{} needs --prune, since a signed list names only what the input gives", flag);
  if (!has_key) return hub::command_signer(value);
  return hub::key_signer(config::or_reject(fmt::format("--sign-key {}: ", base::printable(value)),
                                           [&] { return release::Key::private_from(base::read_file(value)); }));
}

int publish(const Arguments& arguments) {
  inspect::FleetChanges changes;
  const hub::PublishOptions options{.set = arguments.value("set"),
                                    .dry_run = arguments.has("dry-run"),
                                    .prunes = arguments.has("prune"),
                                    .allows_mass_prune = arguments.has("allow-mass-prune"),
                                    .release = release_name(arguments),
                                    .trial = time_given(arguments, "rollback-after"),
                                    .message = release_message(arguments),
                                    .signer = signer_given(arguments),
                                    .preview = preview_given(arguments, changes)};
  if (options.set.empty() || !kube::is_label_value(options.set))
    config::reject("--set takes a name that is valid as a label's value");
  const auto patience = time_given(arguments, "wait");
  const bool waits = patience && !options.dry_run;
  hub::ReadinessWait wait(options.set, percent_to_wait_for(arguments));
  const hub::ClusterChoice choice = cluster_choice(arguments);
  const auto rendering = render_options(arguments);
  kube::Client hub(operators_endpoint(arguments), {.name = "hub"});
  const auto input = policy::Input::from(policy::read_paths(arguments.positionals), rendering.home);

  hub::PublishOutput output(options.dry_run, options.preview.is_wanted());
  hub::Publisher publisher(hub, options, output);
  base::run(publisher.prepare(input, rendering, choice));
  if (waits && publisher.sites().empty()) base::fail("the hub has no Cluster to wait for");
  base::run(publisher.check());
  base::run(publisher.write());
  options.preview.is_wanted() ? print_changes(arguments, changes, output.summary()) : output.print_summary();
  if (output.failed()) return 1;
  if (!waits) return 0;
  for (const hub::SitePlan& site : publisher.sites()) {
    if (site.cluster != nullptr && site.release) wait.expect(site.name, *site.release);
  }
  return base::run(wait.wait(hub, *patience, output)) ? 0 : 1;
}

}  // namespace

Command publish_command() {
  return {
      .name = "publish",
      .summary = "Write a release for the Clusters of a plain Kubernetes hub, once.",
      .examples = {"worksync publish manifests/ --karmada-kubeconfig hub.kubeconfig --dry-run --diff",
                   "worksync publish manifests/ --prune --release v2 --rollback-after 5m --clusters ring=0 --wait 10m",
                   "helm template shop ./chart | worksync publish - --set shop --propagate-all --prune"},
      .options = with_render_options(with_hub_options(
          {{.name = "dry-run", .help = "Say what would change, and write nothing."},
           {.name = "diff", .help = "With --dry-run, print each distinct change once, and which sites get it."},
           output_option({"text", "json"}),
           {.name = "prune", .help = "Delete the bindings and Works of this set that the input no longer gives."},
           {.name = "allow-mass-prune",
            .help = "Go on even if a site would lose more than five of its objects in this set, and more than half."},
           {.name = "set",
            .placeholder = "NAME",
            .help = "A name for this input. Inputs that are published apart need different ones.",
            .default_value = "default"},
           {.name = "release",
            .placeholder = "NAME",
            .help = "The release's name. Else a short digest of its content."},
           {.name = "message", .placeholder = "TEXT", .help = "A note for the sites' history, such as a ticket."},
           {.name = "rollback-after",
            .placeholder = "DURATION",
            .help = "Each site goes back to its last ready release unless this one is ready in this time."},
           {.name = "wait",
            .placeholder = "DURATION",
            .help = "Wait this long for the release to be ready at every site, and else name those where it is not."},
           {.name = "min-ready",
            .placeholder = "PERCENT",
            .help = "With --wait, succeed once this share of the sites is ready, such as 90%, if none has failed."},
           {.name = "sign-key",
            .placeholder = "FILE",
            .help = "Sign each site's list with this P-256 private key, in PEM."},
           {.name = "sign-command",
            .placeholder = "COMMAND",
            .help = "Sign with a shell command, which reads the bytes and prints a DER signature in base64."}})),
      .positionals = input_paths(),
      .run = publish};
}

}  // namespace cli
