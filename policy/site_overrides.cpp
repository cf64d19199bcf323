#include "policy/site_overrides.hpp"

#include "base/error.hpp"
#include "policy/input.hpp"
#include "policy/value_use.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

// What says which object this is and whose, by the name that a refusal uses.
std::map<std::string, std::string> guarded_fields(const Json& manifest) {
  std::map<std::string, std::string> guarded;
  guarded["apiVersion"] = kube::api_version_of(manifest);
  guarded["kind"] = kube::kind_of(manifest);
  guarded["name"] = kube::name_of(manifest);
  guarded["namespace"] = kube::namespace_of(manifest);
  Json unmarked;
  base::ensure(unmarked, {"metadata"}) = base::at(manifest, {"metadata"});
  work::unstamp(unmarked);
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(manifest, {"metadata", map})) {
      const std::string_view key = field.key();
      if (key == work::kManagedLabels || key == work::kManagedAnnotations) continue;
      if (base::find(unmarked, {"metadata", map, key}) != nullptr) continue;
      guarded[fmt::format("{} {}", map.substr(0, map.size() - 1), key)] = base::text(field.value());
    }
  }
  return guarded;
}

void apply_guarded(const Rule& rule, Substitution& values, Json& manifest) {
  const std::string title = kube::ObjectKey::of(manifest).describe();
  const auto before = guarded_fields(manifest);
  values.apply(rule, manifest);
  if (!values.faults().empty()) throw base::Error(values.faults().front());
  std::vector<std::pair<std::string, std::string>> changed;
  std::ranges::set_symmetric_difference(before, guarded_fields(manifest), std::back_inserter(changed));
  if (!changed.empty()) {
    rule.written.refuse(fmt::format("a site override may not change the {} of {}", changed[0].first, title));
  }
}

}  // namespace

struct SiteOverrides::Loaded {
  Loaded(Input read, const Json& known)
      : input(std::move(read)),
        cluster(input.completed(known)),
        overrides(input.overrides, Author::site),
        hidden(values_for_secrets(input, {})) {
    check_use_of_values(input, {}, input.warnings);
  }

  Input input;
  Json cluster;
  Overrides overrides;
  ValueNames hidden;
};

SiteOverrides SiteOverrides::from(const FolderRead& folder, const Json& cluster) {
  Input input = Input::from(folder.files, "default");
  for (const auto* others : {&input.templates, &input.propagations, &input.bindings, &input.works}) {
    if (!others->empty())
      others->front().refuse("", "only override policies, Clusters and SiteValues belong among site overrides");
  }
  SiteOverrides site;
  site.loaded_ = std::make_shared<const Loaded>(std::move(input), cluster);
  return site;
}

std::vector<std::string> SiteOverrides::apply(Json& manifest) const {
  std::vector<std::string> policies;
  if (!loaded_) return policies;
  Json changed = manifest;
  Substitution values(loaded_->input.values, loaded_->hidden, kube::name_of(loaded_->cluster));
  loaded_->overrides.for_each_rule(changed, [&](const Rule& rule) {
    if (!rule.target.fits(loaded_->cluster)) return;
    const auto before = base::hash_json(changed);
    apply_guarded(rule, values, changed);
    const std::string policy = rule.policy().title();
    if (base::hash_json(changed) != before && (policies.empty() || policies.back() != policy))
      policies.push_back(policy);
  });
  if (policies.empty()) return policies;
  work::record_managed_keys(changed);
  manifest = std::move(changed);
  return policies;
}

}  // namespace policy
