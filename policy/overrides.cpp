#include "policy/overrides.hpp"

#include <functional>
#include <span>

#include "base/error.hpp"
#include "base/text.hpp"
#include "kube/selector.hpp"
#include "policy/embedded.hpp"
#include "policy/image.hpp"
#include "policy/workload.hpp"

namespace policy {
namespace {

// Karmada's overriders pass over a CronJob.
std::span<Json> containers_of(Json& object) {
  auto pointer = pod_spec_pointer(object);
  if (!pointer || kube::kind_of(object) == "CronJob") return {};
  pointer->emplace_back("containers");
  Json* containers = base::find_at(object, *pointer);
  if (containers == nullptr || !containers->is_array()) return {};
  return {containers->get_array().data(), containers->get_array().size()};
}

Json& string_at(Json& object, std::string_view path) {
  Json* found = base::find_at(object, base::parse_pointer(path).value_or(base::Pointer()));
  if (found == nullptr) base::fail("there is nothing at {}", path);
  if (!found->is_string()) base::fail("{} is not a string", path);
  return *found;
}

void change_images(Json& object, const Json& entry) try {
  const auto change = [&](Json& image) {
    image = override_image(base::text(image), base::text(entry, {"component"}), base::text(entry, {"operator"}),
                           base::text(entry, {"value"}));
  };
  if (const Json* path = base::find(entry, {"predicate", "path"})) return change(string_at(object, base::text(*path)));
  for (auto& container : containers_of(object)) change(base::ensure(container, {"image"}));
} catch (const base::Error&) {
  if (kube::kind_of(object) != "Secret") throw;
  base::fail("the value there is missing, or gives no image reference");
}

// Goes by the shape of a pod's spec, so that it also finds the pods of custom kinds.
void for_each_image(Json& value, const std::function<void(Json&)>& visit) {
  if (value.is_array()) {
    for (auto& item : value.get_array()) for_each_image(item, visit);
  }
  if (!value.is_object()) return;
  for (auto& field : value.get_object()) {
    const std::string_view key = field.key();
    const bool has_containers = key == "containers" || key == "initContainers" || key == "ephemeralContainers";
    if (!field.value().is_array() || (!has_containers && key != "volumes")) {
      for_each_image(field.value(), visit);
      continue;
    }
    for (auto& item : field.value().get_array()) {
      Json* image = has_containers ? base::find(item, {"image"}) : base::find(item, {"image", "reference"});
      if (image != nullptr && image->is_string()) visit(*image);
    }
  }
}

void change_every_registry(Json& object, const Json& entry) {
  const bool is_workload = pod_spec_pointer(object).has_value();
  for_each_image(object, [&](Json& image) {
    // A custom kind may have a pattern or a placeholder there.
    if (!is_workload && !is_image_reference(base::text(image))) return;
    image =
        override_image(base::text(image), "Registry", base::text(entry, {"operator"}), base::text(entry, {"value"}));
  });
}

void change_words(Json& object, const Json& entry, std::string_view field) {
  const base::Array& given = base::items(entry, {"value"});
  const bool adding = base::text(entry, {"operator"}) == "add";
  for (auto& container : containers_of(object)) {
    if (base::text(container, {"name"}) != base::text(entry, {"containerName"})) continue;
    base::Array words;
    for (const auto& word : base::items(container, {field})) {
      if (adding || std::ranges::find(given, word) == given.end()) words.push_back(word);
    }
    if (adding) words.insert(words.end(), given.begin(), given.end());
    base::ensure(container, {field}) = std::move(words);
  }
}

// Key by key, so that a key which the entry does not name cannot be lost.
void change_keys(Json& object, const Json& entry, std::string_view map) {
  const auto operation = base::text(entry, {"operator"});
  for (const auto& field : base::fields(entry, {"value"})) {
    if (operation == "remove") {
      base::erase(object, {"metadata", map, field.key()});
    } else if (operation == "add" || base::find(object, {"metadata", map, field.key()}) != nullptr) {
      base::ensure(object, {"metadata", map, field.key()}) = field.value();
    }
  }
}

void change_embedded(Json& object, const Json& entry) {
  Json& field = string_at(object, base::text(entry, {"fieldPath"}));
  const base::Array& yaml = base::items(entry, {"yaml"});
  field = yaml.empty() ? patch_embedded_json(base::text(field), base::items(entry, {"json"}))
                       : patch_embedded_yaml(base::text(field), yaml);
}

void change_plainly(Json& object, const Json& entry) {
  base::patch_at(object, base::text(entry, {"operator"}), base::text(entry, {"path"}), base::at(entry, {"value"}));
  settle_labels_and_annotations(object);
}

void check_pointer(const Part& path) {
  if (!base::parse_pointer(path.text())) path.refuse("must start with /");
}

void check_labels(const Part& entry) {
  for (const auto& field : base::fields(entry.value(), {"value"})) {
    if (!kube::is_label_key(field.key())) entry["value"][field.key()].refuse("is not a valid label key");
    if (!kube::is_label_value(base::text(field.value()))) {
      entry["value"][field.key()].refuse(
          "must be at most 63 letters, digits, - _ and ., with a letter or digit at each end");
    }
  }
}

void check_annotations(const Part& entry) {
  for (const auto& field : base::fields(entry.value(), {"value"})) {
    if (!kube::is_label_key(base::lower(field.key()))) {
      entry["value"][field.key()].refuse("is not a valid annotation key");
    }
  }
}

void check_embedded(const Part& entry) {
  check_pointer(entry["fieldPath"]);
  if (entry["json"].has_items() == entry["yaml"].has_items()) entry.refuse("needs either json or yaml, and not both");
  for (const auto& operation : entry[entry["json"].has_items() ? "json" : "yaml"].items()) {
    check_pointer(operation["subPath"]);
    const bool removing = operation["operator"].text() == "remove";
    if (removing == operation["value"].given()) {
      operation["value"].refuse(removing ? "must be left out for remove" : "is required for add and replace");
    }
  }
}

struct OverriderKind {
  std::string_view name;
  void (*check)(const Part& entry);
  void (*change)(Json& object, const Json& entry);
};

constexpr auto kOverriderKinds = std::to_array<OverriderKind>({
    {"imageOverrider", [](const Part& entry) { check_pointer(entry["predicate"]["path"]); }, change_images},
    {"commandOverrider", nullptr, [](Json& object, const Json& entry) { change_words(object, entry, "command"); }},
    {"argsOverrider", nullptr, [](Json& object, const Json& entry) { change_words(object, entry, "args"); }},
    {"labelsOverrider", check_labels, [](Json& object, const Json& entry) { change_keys(object, entry, "labels"); }},
    {"annotationsOverrider", check_annotations,
     [](Json& object, const Json& entry) { change_keys(object, entry, "annotations"); }},
    {"fieldOverrider", check_embedded, change_embedded},
    {"plaintext", nullptr, change_plainly},
});

std::vector<Rule> read_rules(const Part& spec, Author author) {
  auto written = spec["overrideRules"].items();
  if (written.empty()) {
    written.push_back(spec);
  } else if (spec["targetCluster"].given()) {
    spec["targetCluster"].refuse("cannot be used together with overrideRules; move it into a rule");
  } else if (varies_by_site(spec["overriders"].value()) || !read_overriders(spec["overriders"], author).empty()) {
    spec["overriders"].refuse("cannot be used together with overrideRules; move it into a rule");
  }
  std::vector<Rule> rules;
  rules.reserve(written.size());
  for (const auto& rule : written) {
    rules.push_back(
        {rules.size() + 1, ClusterAffinity(rule["targetCluster"]), rule, author, blanks_in(rule["overriders"])});
    if (rules.back().blanks.empty()) rules.back().overriders = read_overriders(rule["overriders"], author);
  }
  return rules;
}

}  // namespace

void Overrider::apply(Json& object) const {
  const auto target = kube::ObjectKey::of(object);
  try {
    change(object, entry.value());
  } catch (const base::Error& error) {
    entry.refuse(fmt::format("failed on {}: {}", target.describe(), error.what()));
  }
}

std::vector<Overrider> read_overriders(const Part& overriders, Author author) {
  std::vector<Overrider> all;
  for (const auto& kind : kOverriderKinds) {
    for (const auto& entry : overriders[kind.name].items()) {
      if (kind.check != nullptr) kind.check(entry);
      const bool is_mirror =
          author == Author::site && entry["component"].text() == "Registry" && !entry["predicate"].given();
      all.push_back({kind.name, entry, is_mirror ? change_every_registry : kind.change});
    }
  }
  return all;
}

Overrides::Overrides(const std::vector<Source>& policies, Author author) {
  for (const auto& policy : policies) {
    Group& group = kube::namespace_of(policy.object).empty() ? cluster_wide_ : namespaced_;
    group.index.add(policy);
    group.rules.push_back(read_rules(Part(policy)["spec"], author));
  }
}

void Overrides::for_each_rule(const Json& object, const std::function<void(const Rule&)>& visit) const {
  for (const Group* group : {&cluster_wide_, &namespaced_}) {
    // Policies are numbered by name. The most exact policy runs last, and so wins.
    auto matches = group->index.matches(object);
    std::ranges::sort(matches, {}, [](const Match& match) { return std::pair(match.exactness, match.policy); });
    for (const auto& match : matches) {
      for (const auto& rule : group->rules[match.policy]) visit(rule);
    }
  }
}

}  // namespace policy
