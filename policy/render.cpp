#include "policy/render.hpp"

#include <unordered_set>

#include "base/error.hpp"
#include "base/text.hpp"
#include "policy/works.hpp"
#include "work/keys.hpp"
#include "work/names.hpp"

namespace policy {
namespace {

KnownIds with_written_ids(KnownIds known, const Input& input) {
  for (const auto& binding : input.bindings) {
    const auto id = kube::label(binding.object, id_label(kube::kind_of(binding.object)));
    if (!id.empty()) known.emplace(kube::ObjectKey::of(binding.object), id);
  }
  return known;
}

class Renderer {
 public:
  Renderer(const Input& input, const Fleet& fleet, KnownIds known)
      : input_(input),
        known_(with_written_ids(std::move(known), input)),
        rendering_{.warnings = input.warnings},
        propagations_(input, fleet, rendering_.warnings),
        overrides_(input.overrides),
        bindings_(bind_templates(input, propagations_, known_, rendering_.warnings)) {}

  void add_bindings() {
    for (const auto& binding : bindings_) {
      if (!binding.header.is_null()) rendering_.bindings.push_back(binding.object());
    }
  }

  void add_works(const Json& cluster, Explanation* explanation = nullptr) {
    const auto name = kube::name_of(cluster);
    taken_.clear();
    for (const auto& binding : bindings_) {
      if (explanation != nullptr) explanation->begin(binding, cluster);
      if (binding.reaches(name)) add_work(*binding.source, overridden_work(binding, cluster, explanation));
    }
    for (const auto& source : input_.works) {
      const auto ns = kube::namespace_of(source.object);
      const bool ours = ns.empty() || ns == work::execution_space(name);
      if (explanation != nullptr) explanation->add_written_work(source, ours);
      if (ours) add_work(source, written_work_for(source, name, known_));
    }
  }

  Rendering finish() && {
    warn_of_templates();
    warn_of_policies();
    return std::move(rendering_);
  }

 private:
  Json overridden_work(const Binding& binding, const Json& cluster, Explanation* explanation) {
    Json manifest = binding.manifest_for(kube::name_of(cluster));
    std::vector<const Rule*> applied;
    overrides_.for_each_rule(manifest, [&](const Rule& rule) {
      selecting_.insert(&rule.policy());
      if (explanation != nullptr) explanation->add_rule(rule, manifest, cluster);
      if (!rule.target.fits(cluster)) return;
      try {
        rule.apply(manifest);
      } catch (const base::Error& error) {
        base::fail("{} (for the cluster {})", error.what(), base::printable(kube::name_of(cluster)));
      }
      applied.push_back(&rule);
    });
    Json made = work_for(binding, kube::name_of(cluster), std::move(manifest), applied, known_);
    if (explanation != nullptr) explanation->add_work(made);
    return made;
  }

  void add_work(const Source& source, Json made) {
    if (!kube::is_dns_subdomain(kube::name_of(made))) {
      source.refuse("/metadata/name", "does not give a valid name for a Work: at most 253 letters, digits, - and .");
    }
    const auto take = [&](std::string_view what, std::string_view value) {
      const auto [other, fresh] = taken_.emplace(fmt::format("{} {}", what, value), &source);
      if (!fresh)
        source.refuse("", fmt::format("its Work has the same {} as that of {}", other->first, other->second->where()));
    };
    take("name", kube::name_of(made));
    take("id", kube::label(made, work::kPermanentId));
    if (base::to_json(made).size() > base::kMaxObjectBytes) {
      source.refuse("", fmt::format("its Work is larger than the limit of {} MiB", base::kMaxObjectBytes >> 20));
    }
    rendering_.works.push_back(std::move(made));
  }

  void warn_of_templates() {
    for (const auto& binding : bindings_) {
      for (const auto& candidate : binding.candidates) selecting_.insert(candidate.policy->source);
      // An override that selects only what goes to other clusters is not idle.
      overrides_.for_each_rule(binding.source->object, [&](const Rule& rule) { selecting_.insert(&rule.policy()); });
      if (binding.header.is_null() && !binding.automatic) {
        rendering_.warnings.push_back(binding.source->say("", "goes to no cluster: " + why_unbound(binding)));
      }
    }
    for (const auto& source : input_.works) {
      warn_of_nameless_manifests(source);
      const auto ns = kube::namespace_of(source.object);
      if (ns.empty() || ns.starts_with(work::execution_space(""))) continue;
      rendering_.warnings.push_back(
          source.say("/metadata/namespace", "goes to no cluster: write karmada-es-<cluster>, or no namespace"));
    }
  }

  void warn_of_nameless_manifests(const Source& written) {
    const auto& manifests = base::items(written.object, {"spec", "workload", "manifests"});
    for (std::size_t i = 0; i < manifests.size(); ++i) {
      const Json& each = manifests[i];
      if (!kube::api_version_of(each).empty() && !kube::kind_of(each).empty() && !kube::name_of(each).empty()) continue;
      rendering_.warnings.push_back(written.say(fmt::format("/spec/workload/manifests/{}", i),
                                                "will fail: it needs apiVersion, kind and metadata.name"));
    }
  }

  void warn_of_policies() {
    for (const auto* policies : {&input_.propagations, &input_.overrides}) {
      for (const auto& policy : *policies) {
        if (!selecting_.contains(&policy)) rendering_.warnings.push_back(policy.say("", "matches no template"));
      }
    }
  }

  const Input& input_;
  KnownIds known_;
  Rendering rendering_;
  Propagations propagations_;
  Overrides overrides_;
  std::vector<Binding> bindings_;
  std::unordered_set<const Source*> selecting_;
  // The names and ids of the present cluster's Works.
  std::unordered_map<std::string, const Source*> taken_;
};

// Empty if the input lists this cluster, or none. A misspelt name loses it its labels, and all that they select.
std::string absence_from(const Input& input, std::string_view name) {
  std::vector<std::string_view> names;
  names.reserve(input.clusters.size());
  for (const auto& cluster : input.clusters) names.push_back(kube::name_of(cluster.object));
  if (names.empty() || std::ranges::find(names, name) != names.end()) return {};
  return fmt::format("the input has no Cluster named {}; it has {}", base::printable(name),
                     base::printable(base::shortened(fmt::to_string(fmt::join(names, ", ")), 300)));
}

Rendering render_one(const Input& input, const Json& cluster, Explanation* explanation) {
  Fleet fleet{.complete = !input.clusters.empty(), .only = std::string(kube::name_of(cluster))};
  fleet.clusters.push_back(input.completed(cluster));
  for (const auto& other : input.clusters) {
    if (kube::name_of(other.object) != kube::name_of(cluster)) fleet.clusters.push_back(other.object);
  }
  Renderer renderer(input, fleet, {});
  renderer.add_works(fleet.clusters[0], explanation);
  Rendering rendering = std::move(renderer).finish();
  rendering.cluster = fleet.clusters[0];
  if (rendering.works.empty() && rendering.warnings.empty() && input.templates.size() + input.works.size() > 0)
    rendering.warnings.push_back(
        fmt::format("nothing goes to the cluster {}", base::printable(kube::name_of(cluster))));
  return rendering;
}

}  // namespace

Rendering render_for_agent(const FolderRead& folder, const Json& cluster) {
  const Input input = Input::from(folder.files);
  Rendering rendering = render_one(input, cluster, nullptr);
  if (auto absence = absence_from(input, kube::name_of(cluster)); !absence.empty())
    rendering.warnings.push_back(std::move(absence));
  return rendering;
}

Rendering render_for_cluster(const Input& input, std::string_view name, Explanation* explanation) {
  if (const auto absence = absence_from(input, name); !absence.empty()) throw base::Error(absence);
  return render_one(input, kube::new_object(work::kClusterApiVersion, "Cluster", "", name), explanation);
}

Rendering render_for_hub(const Input& input, const std::vector<Json>& clusters, KnownIds known) {
  Fleet fleet;
  std::set<std::string, std::less<>> spaces;
  for (const auto& cluster : clusters) {
    fleet.clusters.push_back(input.completed(cluster));
    spaces.insert(work::execution_space(kube::name_of(cluster)));
  }
  Renderer renderer(input, fleet, std::move(known));
  renderer.add_bindings();
  for (const auto& cluster : fleet.clusters) renderer.add_works(cluster);
  Rendering rendering = std::move(renderer).finish();
  for (const auto& written : input.clusters) {
    if (spaces.contains(work::execution_space(kube::name_of(written.object)))) continue;
    rendering.warnings.push_back(written.say("", "gets nothing: it is not registered on the hub"));
  }
  for (const auto& written : input.works) {
    const auto ns = kube::namespace_of(written.object);
    if (!ns.starts_with(work::execution_space("")) || spaces.contains(ns)) continue;
    rendering.warnings.push_back(written.say("", "is left out: its cluster is not registered on the hub"));
  }
  return rendering;
}

}  // namespace policy
