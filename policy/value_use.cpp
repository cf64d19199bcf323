#include "policy/value_use.hpp"

#include "base/error.hpp"
#include "base/nearest.hpp"
#include "base/text.hpp"
#include "policy/workload.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

void add_names(ValueNames& names, const std::vector<Blank>& blanks) {
  for (const auto& blank : blanks) {
    for (const auto& piece : blank.pieces) {
      if (piece.is_name && piece.text != kSiteNameValue) names.insert(piece.text);
    }
  }
}

bool is_a_secret(const Json& typed) { return kube::kind_of(typed) == "Secret"; }

void refuse_references_in(const Part& part) {
  for (const auto& blank : blanks_in(part)) {
    if (!is_in_overriders(blank.pointer))
      part.source().refuse(blank.pointer,
                           "site values go only into templates, and the overriders of override policies");
  }
}

bool has_reference_in_a_key(const Json& value) {
  return std::ranges::any_of(base::items(value), has_reference_in_a_key) ||
         std::ranges::any_of(base::fields(value), [](const auto& field) {
           return mentions_site(field.key()) || has_reference_in_a_key(field.value());
         });
}

// One binding serves all sites, so no site's label can choose its policy.
void refuse_selection_by_varying_labels(const Input& input, const Source& source) {
  const Json& labels = base::at(source.object, {"metadata", "labels"});
  if (!varies_by_site(labels)) return;
  for (const auto& policy : input.propagations) {
    const auto ns = kube::namespace_of(policy.object);
    if (!ns.empty() && ns != kube::namespace_of(source.object)) continue;
    for (const auto& selector : Part(policy)["spec"]["resourceSelectors"].items()) {
      if (kube::kind_of(selector.value()) != kube::kind_of(source.object) || selector["name"].given()) continue;
      const auto check = [&](std::string_view key) {
        if (!labels.is_string() && !varies_by_site(base::at(labels, {key}))) return;
        selector["labelSelector"].refuse(fmt::format("cannot select by the label {}, which varies by site at {}", key,
                                                     source.where("/metadata/labels")));
      };
      for (const auto& label : base::fields(selector.value(), {"labelSelector", "matchLabels"})) check(label.key());
      for (const auto& term : base::items(selector.value(), {"labelSelector", "matchExpressions"}))
        check(base::text(term, {"key"}));
    }
  }
}

// Such a dependency would go nowhere, or with --propagate-all to every site.
void refuse_varying_dependencies(const Binding& binding, const std::vector<Binding>& bindings) {
  if (binding.policy == nullptr || !base::flag(binding.policy->spec(), {"propagateDeps"})) return;
  for (const auto& needed : dependencies_of(binding.source->object)) {
    if (!mentions_site(needed.name)) continue;
    const std::string prefix = needed.name.substr(0, needed.name.find(kReferenceOpening));
    for (const auto& other : bindings) {
      const auto key = kube::ObjectKey::of(other.source->object);
      if (other.policy != nullptr || !other.required_by.empty()) continue;
      if (key.kind != needed.kind || key.ns != needed.ns || !key.name.starts_with(prefix)) continue;
      binding.source->refuse("", fmt::format("propagateDeps cannot follow the name {}, which varies by site; give {} "
                                             "a propagation policy of its own",
                                             needed.name, other.source->title()));
    }
  }
}

// A mistyped name would leave its site with the default.
void check_names(const SiteValues& values, const ValueNames& used, Warnings& warnings) {
  std::map<std::string_view, SiteValues::Place> unused;
  const auto look_at = [&](const SiteValues::Row& row) {
    for (const auto& [name, value] : row.values) {
      if (!used.contains(name)) unused.emplace(name, value.place);
    }
  };
  look_at(values.defaults());
  for (const auto& [site, row] : values.sites()) look_at(row);
  if (unused.empty()) return;
  std::map<std::string, std::string_view> by_lower_case;
  for (const auto& name : used) by_lower_case.emplace(base::lower(name), name);
  std::vector<std::string_view> names;
  for (const auto& [name, place] : unused) {
    names.push_back(name);
    if (const auto meant = by_lower_case.find(base::lower(name)); meant != by_lower_case.end())
      throw base::Error(
          values.say(place, fmt::format("{} differs only in case from ${{site:{}}}", name, meant->second)));
  }
  warnings.push_back(values.say(unused.begin()->second,
                                "nothing refers to " + base::shortened(fmt::to_string(fmt::join(names, ", ")), 300)));
}

}  // namespace

void check_use_of_values(const Input& input, const std::vector<Binding>& bindings, Warnings& warnings) {
  for (const auto* sources : {&input.propagations, &input.overrides, &input.clusters}) {
    for (const auto& source : *sources) {
      refuse_references_in(Part(source)["metadata"]["labels"]);
      refuse_references_in(Part(source)["spec"]);
    }
  }
  for (const auto* sources : {&input.templates, &input.overrides}) {
    for (const auto& source : *sources) {
      if (has_reference_in_a_key(source.object))
        warnings.push_back(source.say("", "a key with ${site: in it stays as it is: only values are filled in"));
    }
  }
  for (const auto& written : input.works) {
    for (const auto& manifest : Part(written)["spec"]["workload"]["manifests"].items()) {
      // The output of `render` has been filled in already.
      if (kube::annotation(manifest.value(), work::kWorkName).empty() && varies_by_site(manifest.value()))
        warnings.push_back(manifest.say("its ${site: stays as it is: a Work is taken as written"));
    }
  }
  ValueNames used;
  for (const auto& binding : bindings) {
    if (binding.blanks.empty()) continue;
    add_names(used, binding.blanks);
    refuse_selection_by_varying_labels(input, *binding.source);
    refuse_varying_dependencies(binding, bindings);
  }
  for (const auto& policy : input.overrides) add_names(used, blanks_in(Part(policy)["spec"]));
  check_names(input.values, used, warnings);
}

ValueNames values_for_secrets(const Input& input, const std::vector<Binding>& bindings) {
  ValueNames names;
  std::set<std::string_view> namespaces;
  for (const auto& binding : bindings) {
    if (!is_a_secret(binding.source->object)) continue;
    add_names(names, binding.blanks);
    namespaces.insert({"", kube::namespace_of(binding.source->object)});
  }
  for (const auto& policy : input.overrides) {
    const auto& selectors = base::items(policy.object, {"spec", "resourceSelectors"});
    if (selectors.empty() ? namespaces.contains(kube::namespace_of(policy.object))
                          : std::ranges::any_of(selectors, is_a_secret))
      add_names(names, blanks_in(Part(policy)["spec"]));
  }
  return names;
}

std::string unknown_sites(const Input& input, const std::vector<Json>& clusters) {
  const auto& rows = input.values.sites();
  if (rows.empty()) return {};
  std::set<std::string_view> known;
  std::vector<std::string> without_row;
  for (const auto& cluster : clusters) {
    known.insert(kube::name_of(cluster));
    if (!rows.contains(kube::name_of(cluster))) without_row.emplace_back(kube::name_of(cluster));
  }
  for (const auto& written : input.clusters) known.insert(kube::name_of(written.object));
  std::vector<std::string_view> unknown;
  for (const auto& [site, row] : rows) {
    if (!known.contains(site)) unknown.push_back(site);
  }
  if (unknown.empty()) return {};
  const std::string meant = base::nearest(unknown[0], without_row);
  return input.values.say(
      rows.find(unknown[0])->second.place,
      fmt::format("no Cluster is named {}{}", base::shortened(fmt::to_string(fmt::join(unknown, ", ")), 300),
                  meant.empty() ? "" : fmt::format("; the Cluster {} has no row", meant)));
}

}  // namespace policy
