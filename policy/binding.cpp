#include "policy/binding.hpp"

#include <span>

#include <fmt/format.h>

#include "base/text.hpp"
#include "policy/workload.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

// Empty if its objects are propagated.
std::string_view why_skipped(std::string_view ns, const RenderOptions& options) {
  if (ns == "karmada-system" || ns == "karmada-cluster" || ns.starts_with("karmada-es-"))
    return "nothing in its namespace is propagated, since that is Karmada's own";
  if (options.skipped.contains(ns))
    return "nothing in its namespace is propagated; --skipped-propagating-namespaces sets which are left out";
  return {};
}

std::string_view why_not_automatic(const Json& ns, const RenderOptions& options) {
  if (kube::name_of(ns) == "default") return "every cluster has this Namespace already";
  if (base::lower(kube::label(ns, "namespace.karmada.io/skip-auto-propagation")) == "true")
    return "it is labelled skip-auto-propagation, and no propagation policy selects it";
  return why_skipped(kube::name_of(ns), options);
}

Shares whole_to_every_cluster(const Source& source, const Fleet& fleet) {
  Shares shares;
  const auto replicas = replicas_of(source).value_or(0);
  for (const auto& cluster : std::span(fleet.clusters).first(fleet.only.empty() ? fleet.clusters.size() : 1))
    shares.replicas.emplace(kube::name_of(cluster), replicas);
  return shares;
}

Binding claim(const Source& source, const Propagations& policies, const Fleet& fleet, const RenderOptions& options) {
  Binding binding{.source = &source,
                  .blanks = blanks_in(Part(source)),
                  .candidates = policies.candidates(source.object),
                  .barred = why_skipped(kube::namespace_of(source.object), options)};
  if (kube::api_version_of(source.object) == "v1" && kube::kind_of(source.object) == "Namespace") {
    const auto why_not = why_not_automatic(source.object, options);
    binding.automatic = why_not.empty();
    if (binding.candidates.empty()) binding.barred = why_not;
  }
  if (binding.automatic || !binding.barred.empty()) return binding;
  if (binding.candidates.empty()) {
    binding.unclaimed = options.propagate_all;
    if (binding.unclaimed) binding.shares = whole_to_every_cluster(source, fleet);
  } else if (const Propagation* winner = binding.candidates[0].policy; winner->awaited_override.empty()) {
    binding.policy = winner;
    binding.shares = winner->placement.share_out(source);
  }
  return binding;
}

void attach_dependencies(std::vector<Binding>& bindings) {
  const auto follows = [](const Binding& binding) {
    return binding.policy != nullptr && base::flag(binding.policy->spec(), {"propagateDeps"});
  };
  if (std::ranges::none_of(bindings, follows)) return;
  const auto key_of = [](const Binding& binding) { return kube::ObjectKey::of(binding.source->object); };
  std::set<const Binding*> used_by_others;
  for (const auto& binding : bindings) {
    for (const auto& key : dependencies_of(binding.source->object)) {
      const auto found = std::ranges::lower_bound(bindings, key, {}, key_of);
      if (found == bindings.end() || key_of(*found) != key) continue;
      if (follows(binding)) {
        found->required_by.push_back(&binding);
      } else {
        used_by_others.insert(&*found);
      }
    }
  }
  // propagateDeps has said where such a Secret belongs, so --propagate-all must not show it to every other site.
  for (auto& binding : bindings) {
    if (!binding.unclaimed || binding.required_by.empty() || used_by_others.contains(&binding)) continue;
    if (kube::kind_of(binding.source->object) != "Secret") continue;
    binding.unclaimed = false;
    binding.shares = {};
  }
}

base::Array clusters_of(const Shares& shares) {
  base::Array clusters;
  for (const auto& [name, replicas] : shares.replicas) {
    base::Object cluster{{"name", name}};
    if (replicas > 0) cluster["replicas"] = replicas;
    clusters.push_back(std::move(cluster));
  }
  return clusters;
}

base::Object reference_to(const Json& object) {
  base::Object reference{{"name", kube::name_of(object)}};
  if (!kube::namespace_of(object).empty()) reference["namespace"] = kube::namespace_of(object);
  return reference;
}

}  // namespace

bool Binding::reaches(std::string_view cluster) const {
  return automatic || shares.replicas.contains(cluster) ||
         std::ranges::any_of(required_by, [&](const Binding* by) { return by->shares.replicas.contains(cluster); });
}

bool Binding::stays_at_zero(std::string_view cluster, const Holdings& held) const {
  if (shares.divided && replicas_field(source->object) == "replicas")
    return policy->placement.has_weight(*source, cluster) && !held.work_of(*source).empty();
  return std::ranges::any_of(required_by, [&](const Binding* by) { return by->stays_at_zero(cluster, held); });
}

bool Binding::overwrites() const {
  if (policy == nullptr) return std::ranges::any_of(required_by, &Binding::overwrites);
  return base::text(policy->spec(), {"conflictResolution"}) == "Overwrite";
}

bool Binding::preserves() const {
  if (policy == nullptr) return std::ranges::any_of(required_by, &Binding::preserves);
  return base::flag(policy->spec(), {"preserveResourcesOnDeletion"});
}

bool Binding::suspended_on(std::string_view cluster) const {
  if (policy == nullptr) return false;
  return base::flag(policy->spec(), {"suspension", "dispatching"}) ||
         base::lists(policy->spec(), {"suspension", "dispatchingOnClusters", "clusterNames"}, cluster);
}

Json Binding::manifest_for(std::string_view cluster, Json manifest) const {
  const std::string resolution(kube::annotation(manifest, work::kConflictResolution));
  // An export from a hub or a member still names the policy and the Work that it had there.
  work::unstamp(manifest);
  if (!resolution.empty()) kube::set_annotation(manifest, work::kConflictResolution, resolution);
  if (policy != nullptr) mark_with(manifest, policy->source->object, policy->id);
  // On a hub every Namespace has labels, so policies add to that map.
  if (automatic && base::at(manifest, {"metadata", "labels"}).is_null()) {
    base::ensure(manifest, {"metadata", "labels"}).emplace_object();
  }
  const auto share = shares.replicas.find(cluster);
  if (const auto field = replicas_field(manifest); shares.divided && !field.empty()) {
    base::ensure(manifest, {"spec", field}) = share == shares.replicas.end() ? 0 : share->second;
  }
  if (const auto part = shares.completions.find(cluster); part != shares.completions.end()) {
    base::ensure(manifest, {"spec", "completions"}) = part->second;
  }
  return manifest;
}

Json Binding::object() const {
  Json binding = header;
  kube::set_label(binding, id_label(kube::kind_of(header)), id);
  base::Object resource = reference_to(source->object);
  resource["apiVersion"] = kube::api_version_of(source->object);
  resource["kind"] = kube::kind_of(source->object);
  base::Object spec{{"resource", std::move(resource)},
                    {"conflictResolution", overwrites() ? "Overwrite" : "Abort"},
                    {"preserveResourcesOnDeletion", preserves()}};
  if (policy != nullptr) {
    mark_with(binding, policy->source->object, policy->id);
    for (const std::string_view field : {"placement", "schedulerName", "suspension", "failover", "propagateDeps"}) {
      if (const Json* value = base::find(policy->spec(), {field})) spec[field] = *value;
    }
  }
  if (policy != nullptr || unclaimed) {
    if (!shares.replicas.empty()) spec["clusters"] = clusters_of(shares);
    if (const auto replicas = replicas_of(*source)) {
      spec["replicas"] = *replicas;
      if (Json needs = replica_requirements(source->object); !needs.is_null()) spec["replicaRequirements"] = needs;
    }
  }
  base::Array needed_by;
  for (const Binding* by : required_by) {
    base::Object entry = reference_to(by->header);
    entry["clusters"] = clusters_of(by->shares);
    needed_by.push_back(std::move(entry));
  }
  if (!needed_by.empty()) spec["requiredBy"] = std::move(needed_by);
  base::ensure(binding, {"spec"}) = std::move(spec);
  return binding;
}

std::vector<Binding> bind_templates(const Input& input, const Propagations& policies, const Fleet& fleet,
                                    const KnownIds& known, const RenderOptions& options) {
  std::vector<Binding> bindings;
  bindings.reserve(input.templates.size());
  for (const auto& source : input.templates) bindings.push_back(claim(source, policies, fleet, options));
  attach_dependencies(bindings);
  std::unordered_map<std::string, const Source*> by_id;
  for (auto& binding : bindings) {
    if (binding.policy == nullptr && !binding.unclaimed && binding.required_by.empty()) continue;
    binding.header = binding_header_for(binding.source->object);
    binding.id = permanent_id(binding.header, known);
    if (const auto [other, fresh] = by_id.emplace(binding.id, binding.source); !fresh) {
      binding.source->refuse("", fmt::format("its binding, {}, is also that of the object at {}; rename one of them",
                                             kube::name_of(binding.header), other->second->where()));
    }
  }
  return bindings;
}

}  // namespace policy
