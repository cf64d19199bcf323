#include "cli/render.hpp"

#include "base/text.hpp"
#include "base/yaml.hpp"
#include "config/config_error.hpp"
#include "kube/selector.hpp"
#include "policy/render.hpp"

namespace cli {
namespace {

void print_works(std::vector<base::Json> works, std::string_view format) {
  if (format == "json") {
    base::Json list = base::Object{{"apiVersion", "v1"}, {"kind", "List"}};
    base::ensure(list, {"items"}) = base::Array(std::move_iterator(works.begin()), std::move_iterator(works.end()));
    fmt::print("{}", base::to_pretty_json(list));
    return;
  }
  // Saved as an agent's folder, an empty file would pass for a truncated one.
  if (works.empty()) fmt::print("apiVersion: v1\nitems: []\nkind: List\n");
  for (const auto& each : works) fmt::print("---\n{}", base::to_yaml(each));
}

int render(const Arguments& arguments) {
  const std::string cluster = arguments.value("cluster");
  if (!kube::is_dns_label(cluster)) config::reject("--cluster takes a name of lower-case letters, digits and dashes");
  const bool explain = arguments.has("explain");
  const auto options = render_options(arguments);
  const auto input = policy::Input::from(policy::read_paths(arguments.positionals), options.home);
  policy::Explanation explanation;
  policy::Rendering rendering;
  try {
    rendering = policy::render_for_cluster(input, cluster, explain ? &explanation : nullptr, options);
  } catch (const base::Error&) {
    // The steps that led up to a failing override are its best explanation.
    fmt::print(stderr, "{}", explanation.text());
    throw;
  }
  print_warnings(rendering.warnings);
  const bool as_json = arguments.value("output") == "json";
  fmt::print(as_json ? stderr : stdout, "{}", explanation.text());
  if (!explain || as_json) print_works(std::move(rendering.works), arguments.value("output"));
  return 0;
}

}  // namespace

Positionals input_paths() {
  return {.placeholder = "PATH",
          .help = "Files or folders of templates, policies, SiteValues, Clusters and Works; - is standard input.",
          .required = true,
          .many = true};
}

std::vector<Option> with_render_options(std::vector<Option> own) {
  own.push_back({.name = "namespace",
                 .placeholder = "NAME",
                 .help = "The namespace of the objects that name none.",
                 .letter = 'n'});
  own.push_back({.name = "propagate-all", .help = "Send every template that no policy selects to every cluster."});
  own.push_back({.name = "skipped-propagating-namespaces",
                 .placeholder = "LIST",
                 .help = "Regular expressions for the namespaces whose objects are left out. Empty: none.",
                 .default_value = std::string(kube::kUsuallySkipped)});
  own.push_back({.name = "strict", .help = "Fail if a template goes to no cluster."});
  return own;
}

policy::RenderOptions render_options(const Arguments& arguments) {
  if (arguments.has("namespace") && !kube::is_dns_label(arguments.value("namespace")))
    config::reject("--namespace takes a name of lower-case letters, digits and dashes");
  std::vector<std::string> patterns;
  for (const auto& list : arguments.values("skipped-propagating-namespaces"))
    std::ranges::move(base::split(list, ','), std::back_inserter(patterns));
  return {.propagate_all = arguments.has("propagate-all"),
          .skipped = config::or_reject("--skipped-propagating-namespaces: ",
                                       [&] { return kube::SkippedNamespaces(patterns); }),
          .strict = arguments.has("strict"),
          .home = arguments.value("namespace")};
}

void print_warnings(const std::vector<std::string>& warnings) {
  for (const auto& warning : warnings) fmt::print(stderr, "warning: {}\n", base::printable(warning));
}

Command render_command() {
  return {.name = "render",
          .summary = "Print the Works that templates and policies give one cluster. Needs no server.",
          .examples = {"worksync render manifests/ --cluster shop-17",
                       "worksync render manifests/ --cluster shop-17 --explain",
                       "kubectl kustomize . | worksync render - --cluster shop-17 --output json",
                       "helm template shop ./chart | worksync render - --cluster shop-17 --propagate-all --strict"},
          .options = with_render_options(
              {{.name = "cluster", .placeholder = "NAME", .help = "The cluster to render for.", .required = true},
               output_option({"yaml", "json"}),
               {.name = "explain",
                .help = "Print which policy chose each template, its site values and what each override changed, "
                        "in place of the YAML. With JSON output it goes to standard error."}}),
          .positionals = input_paths(),
          .run = render};
}

}  // namespace cli
