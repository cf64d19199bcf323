#include <array>

#include "base/text.hpp"
#include "cli/publish_hub.hpp"
#include "cli/render.hpp"
#include "config/config_error.hpp"
#include "kube/kubeconfig_source.hpp"
#include "kube/selector.hpp"
#include "policy/render.hpp"

namespace cli {
namespace {

// Carries out a plan, or only shows it, with one line for each change.
class Publisher {
 public:
  using Steps = std::span<const policy::PublishStep>;

  Publisher(kube::Client& hub, const Arguments& arguments)
      : hub_(hub), set_(arguments.value("set")), dry_run_(arguments.has("dry-run")) {}

  void take(Steps steps) {
    const auto report = [this](const policy::PublishStep& step, std::string_view failure) { tell(step, failure); };
    if (!dry_run_) return base::run(take_steps(hub_, steps, set_, report));
    for (const auto& step : steps) tell(step, "");
  }

  [[nodiscard]] bool failed() const { return failures_ > 0; }

  void print_summary() const {
    fmt::print("{} created, {} updated, {} unchanged, {} pruned{}{}\n", done_[0], done_[1], done_[2], done_[3],
               failed() ? fmt::format(", {} failed", failures_) : "", dry_run_ ? " (dry run)" : "");
  }

 private:
  void tell(const policy::PublishStep& step, std::string_view failure) {
    constexpr std::array kOutcomes{"created", "updated", "unchanged", "pruned"};
    const auto action = static_cast<std::size_t>(step.action);
    const auto title = base::printable(kube::ObjectKey::of(step.object).describe());
    if (!failure.empty()) {
      ++failures_;
      fmt::print(stderr, "worksync: {} was not {}: {}\n", title, kOutcomes[action], base::printable(failure));
      return;
    }
    ++done_[action];
    if (step.action == policy::PublishStep::Action::none) return;
    fmt::print("{} {}{}\n", title, dry_run_ ? "would be " : "", kOutcomes[action]);
  }

  kube::Client& hub_;
  std::string set_;
  bool dry_run_;
  // By action.
  std::array<int, 4> done_{};
  int failures_ = 0;
};

policy::Publication plan_for(kube::Client& hub, const policy::Input& input, std::string_view set) {
  const auto clusters = base::run(read_hub_clusters(hub));
  const auto on_hub = base::run(read_bindings_and_works(hub));
  auto rendering = policy::render_for_hub(input, clusters, policy::published_ids(on_hub, set));
  if (clusters.empty()) rendering.warnings.emplace_back("the hub has no Cluster yet; publish again once agents run");
  print_warnings(rendering.warnings);
  std::ranges::move(rendering.works, std::back_inserter(rendering.bindings));
  return policy::plan_publication(rendering.bindings, on_hub, set);
}

int publish(const Arguments& arguments) {
  const std::string set = arguments.value("set");
  if (set.empty() || !kube::is_label_value(set)) config::reject("--set takes a name that is valid as a label's value");
  const kube::KubeconfigSource source{.files = {arguments.value("karmada-kubeconfig")},
                                      .context = arguments.value("karmada-context")};
  kube::Client hub(config::or_reject("", [&] { return kube::open_endpoint(source); }), {.name = "hub"});
  const auto plan = plan_for(hub, policy::Input::from(policy::read_paths(arguments.positionals)), set);

  Publisher publisher(hub, arguments);
  publisher.take(base::run(namespace_steps(hub, plan.wanted)));
  publisher.take(plan.wanted);
  // What failed to be written may be the successor of what would be pruned.
  if (arguments.has("prune") && !publisher.failed()) {
    publisher.take(plan.stale);
  } else {
    for (const auto& step : plan.stale) {
      fmt::print("{} is no longer wanted; {}\n", base::printable(kube::ObjectKey::of(step.object).describe()),
                 arguments.has("prune") ? "it stays until all else is written" : "--prune removes it");
    }
  }
  publisher.print_summary();
  return publisher.failed() ? 1 : 0;
}

}  // namespace

Command publish_command() {
  return {.name = "publish",
          .summary = "Write the bindings and Works for every Cluster of a plain Kubernetes hub, once.",
          .examples = {"worksync publish manifests/ --karmada-kubeconfig hub.kubeconfig --dry-run",
                       "worksync publish manifests/ --karmada-kubeconfig hub.kubeconfig --prune"},
          .options =
              {{.name = "karmada-kubeconfig", .placeholder = "FILE", .help = "The hub's kubeconfig.", .required = true},
               {.name = "karmada-context", .placeholder = "NAME", .help = "Its context, if not the current one."},
               {.name = "dry-run", .help = "Say what would change, and write nothing."},
               {.name = "prune", .help = "Delete the bindings and Works of this set that the input no longer gives."},
               {.name = "set",
                .placeholder = "NAME",
                .help = "A name for this input. Inputs that are published apart need different ones.",
                .default_value = "default"}},
          .positionals = input_paths(),
          .run = publish};
}

}  // namespace cli
