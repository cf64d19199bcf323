#include "policy/overriders.hpp"

#include <span>

#include <boost/algorithm/string/case_conv.hpp>

#include "kube/error.hpp"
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
  Json* containers = kube::find_at(object, *pointer);
  if (containers == nullptr || !containers->is_array()) return {};
  return {containers->get_array().data(), containers->get_array().size()};
}

Json& string_at(Json& object, std::string_view path) {
  Json* found = kube::find_at(object, kube::parse_pointer(path).value_or(kube::Pointer()));
  if (found == nullptr) kube::fail("there is nothing at {}", path);
  if (!found->is_string()) kube::fail("{} is not a string", path);
  return *found;
}

void change_images(Json& object, const Json& entry) try {
  const auto change = [&](Json& image) {
    image = override_image(kube::text(image), kube::text(entry, {"component"}), kube::text(entry, {"operator"}),
                           kube::text(entry, {"value"}));
  };
  if (const Json* path = kube::find(entry, {"predicate", "path"})) return change(string_at(object, kube::text(*path)));
  for (auto& container : containers_of(object)) change(kube::ensure(container, {"image"}));
} catch (const kube::Error&) {
  if (kube::kind_of(object) != "Secret") throw;
  kube::fail("the value there is missing, or is not an image reference");
}

void change_words(Json& object, const Json& entry, std::string_view field) {
  const kube::Array& given = kube::items(entry, {"value"});
  const bool adding = kube::text(entry, {"operator"}) == "add";
  for (auto& container : containers_of(object)) {
    if (kube::text(container, {"name"}) != kube::text(entry, {"containerName"})) continue;
    kube::Array words;
    for (const auto& word : kube::items(container, {field})) {
      if (adding || std::ranges::find(given, word) == given.end()) words.push_back(word);
    }
    if (adding) words.insert(words.end(), given.begin(), given.end());
    kube::ensure(container, {field}) = std::move(words);
  }
}

// Key by key, so that a key which the entry does not name cannot be lost.
void change_keys(Json& object, const Json& entry, std::string_view map) {
  const auto operation = kube::text(entry, {"operator"});
  for (const auto& field : kube::fields(entry, {"value"})) {
    if (operation == "remove") {
      kube::erase(object, {"metadata", map, field.key()});
    } else if (operation == "add" || kube::find(object, {"metadata", map, field.key()}) != nullptr) {
      kube::ensure(object, {"metadata", map, field.key()}) = field.value();
    }
  }
}

void change_embedded(Json& object, const Json& entry) {
  Json& field = string_at(object, kube::text(entry, {"fieldPath"}));
  const kube::Array& yaml = kube::items(entry, {"yaml"});
  field = yaml.empty() ? patch_embedded_json(kube::text(field), kube::items(entry, {"json"}))
                       : patch_embedded_yaml(kube::text(field), yaml);
}

void change_plainly(Json& object, const Json& entry) {
  kube::patch_at(object, kube::text(entry, {"operator"}), kube::text(entry, {"path"}), kube::at(entry, {"value"}));
  settle_labels_and_annotations(object);
}

void check_pointer(const Part& path) {
  if (!kube::parse_pointer(path.text())) path.refuse("must start with /");
}

void check_labels(const Part& entry) {
  for (const auto& field : kube::fields(entry.value(), {"value"})) {
    if (!kube::is_label_key(field.key())) entry["value"][field.key()].refuse("is not a valid label key");
    if (!kube::is_label_value(kube::text(field.value()))) {
      entry["value"][field.key()].refuse(
          "must be at most 63 letters, digits, - _ and ., with a letter or digit at each end");
    }
  }
}

void check_annotations(const Part& entry) {
  for (const auto& field : kube::fields(entry.value(), {"value"})) {
    if (!kube::is_label_key(boost::to_lower_copy(std::string(field.key())))) {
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

}  // namespace

void Overrider::apply(Json& object) const {
  const auto target = kube::ObjectKey::of(object);
  try {
    change(object, entry.value());
  } catch (const kube::Error& error) {
    entry.refuse(fmt::format("failed on {}: {}", target.describe(), error.what()));
  }
}

std::vector<Overrider> read_overriders(const Part& overriders) {
  std::vector<Overrider> all;
  for (const auto& kind : kOverriderKinds) {
    for (const auto& entry : overriders[kind.name].items()) {
      if (kind.check != nullptr) kind.check(entry);
      all.push_back({kind.name, entry, kind.change});
    }
  }
  return all;
}

}  // namespace policy
