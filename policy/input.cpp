#include "policy/input.hpp"

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/selector.hpp"
#include "policy/helm.hpp"
#include "policy/kinds.hpp"
#include "policy/marks.hpp"
#include "policy/references.hpp"
#include "policy/scope.hpp"
#include "policy/shape.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

constexpr std::string_view kPolicyApiVersion = "policy.karmada.io/v1alpha1";

struct HubKind {
  std::string_view kind;
  std::string_view api_version;
  std::string_view shape;
  std::vector<Source> Input::* list;
};

constexpr auto kHubKinds = std::to_array<HubKind>({
    {"PropagationPolicy", kPolicyApiVersion, "Propagation", &Input::propagations},
    {"ClusterPropagationPolicy", kPolicyApiVersion, "Propagation", &Input::propagations},
    {"OverridePolicy", kPolicyApiVersion, "Override", &Input::overrides},
    {"ClusterOverridePolicy", kPolicyApiVersion, "Override", &Input::overrides},
    {"Cluster", work::kClusterApiVersion, "Cluster", &Input::clusters},
    {"Work", work::kApiVersion, "Work", &Input::works},
    {"ResourceBinding", kBindingApiVersion, "any", &Input::bindings},
    {"ClusterResourceBinding", kBindingApiVersion, "any", &Input::bindings},
});

void require_identity(const Part& object) {
  const Part metadata = object["metadata"];
  for (const auto& part : {object["apiVersion"], object["kind"], metadata, metadata["name"], metadata["namespace"]}) {
    if (mentions_site(part.text())) part.refuse("an object's apiVersion, kind, namespace and name cannot vary by site");
  }
  for (const auto& part : {object["apiVersion"], object["kind"], object["metadata"]["name"]}) {
    if (part.given() && !part.value().is_string()) part.refuse("must be a string; put it in quotes");
    if (part.text().empty()) part.refuse("is required");
  }
  const Part name = object["metadata"]["name"];
  if (name.text().find_first_of("/%") != std::string_view::npos || name.text() == "." || name.text() == "..") {
    name.refuse("is not a name that Kubernetes accepts");
  }
  const Part ns = object["metadata"]["namespace"];
  if (ns.given() && !ns.value().is_string()) ns.refuse("must be a string; put it in quotes");
  if (!ns.text().empty() && !kube::is_dns_label(ns.text())) ns.refuse("is not a valid namespace name");
}

void flatten_into(std::vector<Source>& sources, Source source) {
  if (!source.object.is_object()) source.refuse("", "expected an object with apiVersion, kind and metadata");
  const auto kind = kube::kind_of(source.object);
  Json* list = base::find(source.object, {"items"});
  // A custom kind may be called AllowList. A real list has no name.
  const bool custom = kind != "List" && !kube::name_of(source.object).empty();
  if (!kind.ends_with("List") || list == nullptr || custom) {
    sources.push_back(std::move(source));
    return;
  }
  if (!list->is_array()) source.refuse("/items", "must be a list");
  for (std::size_t i = 0; i < list->get_array().size(); ++i) {
    Json& item = list->get_array()[i];
    // A server leaves the type out of the items of a list of one kind.
    if (item.is_object() && kind != "List") {
      item.get_object().emplace("apiVersion", kube::api_version_of(source.object));
      item.get_object().emplace("kind", kind.substr(0, kind.size() - 4));
    }
    flatten_into(sources, {std::move(item), source.file, source.document, fmt::format("{}/items/{}", source.place, i)});
  }
}

std::vector<Source> sources_in(const std::vector<File>& files) {
  if (files.empty()) base::fail("the input has no file");
  std::vector<Source> sources;
  for (const auto& file : files) {
    auto documents = base::parse_yaml(file.text, base::printable(file.path));
    drop_helm_download_lines(documents);
    // A command that failed, or a write that was cut short, leaves just this, and all that it lacks would be pruned.
    if (documents.empty())
      base::fail("no object in {}; to say that there is nothing, write {{kind: List, items: []}}",
                 base::printable(file.path));
    for (auto& document : documents) {
      Json object = std::exchange(document.value, nullptr);
      Source source{std::move(object), file.path, std::move(document), ""};
      // The last of two equal keys wins, so the first of the two objects would be lost.
      if (source.document.repeats("kind") && source.document.repeats("metadata"))
        source.refuse("/kind", "this document holds two objects; put a line with --- between them");
      flatten_into(sources, std::move(source));
    }
  }
  return sources;
}

// A misspelt policy must stop the run: passed over, it would take away all that it had placed.
const HubKind* hub_kind_of(const Source& source) {
  const auto kind = kube::kind_of(source.object);
  const auto api_version = kube::api_version_of(source.object);
  const auto* known = std::ranges::find(kHubKinds, kind, &HubKind::kind);
  if (known == kHubKinds.end()) {
    if (api_version == kPolicyApiVersion && kind != "FederatedResourceQuota" && kind != "ClusterTaintPolicy") {
      source.refuse("/kind", "no such kind of policy");
    }
    if (api_version.starts_with("work.karmada.io/")) source.refuse("/kind", "no such kind; is it a Work?");
    return nullptr;
  }
  if (api_version == known->api_version) return known;
  if (kind.ends_with("Policy") || api_version.find("karmada") != std::string_view::npos) {
    source.refuse("/apiVersion", fmt::format("must be {}", known->api_version));
  }
  return nullptr;
}

void sort_by_identity(std::vector<Source>& sources) {
  std::map<kube::ObjectKey, Source*> sorted;
  for (auto& source : sources) {
    const auto [first, fresh] = sorted.emplace(kube::ObjectKey::of(source.object), &source);
    if (!fresh && first->second->object != source.object) {
      source.refuse("", "is also defined, differently, at " + first->second->where());
    }
  }
  std::vector<Source> unique;
  unique.reserve(sorted.size());
  for (const auto& [key, source] : sorted) unique.push_back(std::move(*source));
  sources = std::move(unique);
}

void settle_metadata(Source& source) {
  try {
    settle_labels_and_annotations(source.object);
  } catch (const base::Error& error) {
    source.refuse("/metadata", error.what());
  }
}

}  // namespace

Input Input::from(const std::vector<File>& files, std::string_view home) {
  Input input;
  auto sources = sources_in(files);
  // Before names are checked, since a test hook may have only a generateName.
  settle_helm_hooks(sources, input.warnings);
  Scopes scopes;
  for (const auto& source : sources) {
    require_identity(Part(source));
    refuse_misspelt_type(Part(source));
    scopes.learn_from(source.object);
  }
  std::erase_if(sources, [&](const Source& source) {
    const bool is_table = SiteValues::is_table(source);
    if (is_table) input.values.add(source);
    return is_table;
  });
  std::erase_if(sources, [&](const Source& source) {
    if (hub_kind_of(source) != nullptr ||
        !kube::group_part(kube::api_version_of(source.object)).ends_with(".karmada.io"))
      return false;
    input.warnings.push_back(source.say("", "is left out: only Karmada's control plane acts on this kind"));
    return true;
  });
  std::erase_if(sources, [&](const Source& source) {
    const bool is_list = kube::api_version_of(source.object) == work::kApiVersion &&
                         !kube::label(source.object, work::kReleaseOf).empty();
    if (is_list)
      input.warnings.push_back(source.say("", "is left out: it is a release's list, which only publish makes"));
    return is_list;
  });
  settle_namespaces(sources, scopes, home, input.warnings);
  for (auto& source : sources) {
    const HubKind* hub_kind = hub_kind_of(source);
    settle_metadata(source);
    if (hub_kind != nullptr) conform(source, hub_kind->shape, input.warnings);
    (hub_kind != nullptr ? input.*hub_kind->list : input.templates).push_back(std::move(source));
  }
  for (const auto& written : input.works) {
    for (const auto& manifest : Part(written)["spec"]["workload"]["manifests"].items()) refuse_misspelt_type(manifest);
  }
  drop_replaced_helm_hooks(input.templates, input.warnings);
  for (auto* list :
       {&input.templates, &input.propagations, &input.overrides, &input.clusters, &input.bindings, &input.works}) {
    sort_by_identity(*list);
  }
  return input;
}

const Source* Input::cluster_named(std::string_view name) const {
  const auto name_in = [](const Source& source) { return kube::name_of(source.object); };
  const auto written = std::ranges::lower_bound(clusters, name, {}, name_in);
  return written != clusters.end() && name_in(*written) == name ? &*written : nullptr;
}

Json Input::completed(const Json& cluster) const {
  Json whole = cluster;
  const Source* written = cluster_named(kube::name_of(cluster));
  if (written == nullptr) return whole;
  for (const auto& label : base::fields(written->object, {"metadata", "labels"})) {
    kube::set_label(whole, label.key(), base::text(label.value()));
  }
  base::Array taints = base::items(cluster, {"spec", "taints"});
  for (const auto& taint : base::items(written->object, {"spec", "taints"})) taints.push_back(taint);
  base::ensure(whole, {"spec", "taints"}) = std::move(taints);
  for (const std::string_view field : {"provider", "region", "zone", "zones"}) {
    if (base::text(cluster, {"spec", field}).empty() && base::items(cluster, {"spec", field}).empty()) {
      base::ensure(whole, {"spec", field}) = base::at(written->object, {"spec", field});
    }
  }
  return whole;
}

}  // namespace policy
