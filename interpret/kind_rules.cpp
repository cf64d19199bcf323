#include "interpret/kind_rules.hpp"

#include <algorithm>
#include <charconv>

#include "kube/object.hpp"

namespace interpret {
namespace {

using kube::Json;

bool is_set(const Json& value) { return !value.is_null() && value != ""; }

const Json* namesake(const kube::Array& list, const Json& entry) {
  const auto* found =
      std::ranges::find(list, kube::text(entry, {"name"}), [](const Json& each) { return kube::text(each, {"name"}); });
  return found == list.end() ? nullptr : found;
}

kube::Array* list_at(Json& object, kube::Path path) {
  Json* found = kube::find(object, path);
  return found != nullptr ? found->if_array() : nullptr;
}

void mirror(Json& to, const Json& from, kube::Path path) {
  if (const Json* value = kube::find(from, path)) {
    kube::ensure(to, path) = *value;
  } else {
    kube::erase(to, path);
  }
}

class Copier final : public Keeper {
 public:
  Copier(Json& desired, const Json& live) : desired_(desired), live_(live) {}

  void if_set(kube::Path path) override {
    if (is_set(kube::at(live_, path))) as_it_is(path);
  }

  void as_it_is(kube::Path path) override { mirror(desired_, live_, path); }

  void added_entries(std::string_view list) override {
    for (const auto& entry : kube::items(live_, {list})) {
      if (namesake(kube::items(desired_, {list}), entry) != nullptr) continue;
      Json& entries = kube::ensure(desired_, {list});
      (entries.is_array() ? entries.get_array() : entries.emplace_array()).push_back(entry);
    }
  }

  void of_containers(std::string_view list, std::string_view field) override {
    auto* containers = list_at(desired_, {"spec", list});
    if (containers == nullptr) return;
    for (auto& container : *containers) {
      if (const Json* live = namesake(kube::items(live_, {"spec", list}), container)) mirror(container, *live, {field});
    }
  }

 private:
  Json& desired_;
  const Json& live_;
};

class Dropper final : public Keeper {
 public:
  Dropper(Json& live, const Json& desired) : live_(live), desired_(desired) {}

  void if_set(kube::Path path) override {
    // An update would put the manifest's value where the member has none, so that lack has to show as a difference.
    if (!is_set(kube::at(live_, path)) && is_set(kube::at(desired_, path))) {
      kube::ensure(live_, path) = nullptr;
    } else {
      as_it_is(path);
    }
  }

  void as_it_is(kube::Path path) override { kube::erase(live_, path); }

  void added_entries(std::string_view list) override {
    auto* entries = list_at(live_, {list});
    if (entries == nullptr) return;
    const auto added = std::ranges::remove_if(
        *entries, [&](const Json& entry) { return namesake(kube::items(desired_, {list}), entry) == nullptr; });
    entries->erase(added.begin(), added.end());
    if (entries->empty()) kube::erase(live_, {list});
  }

  void of_containers(std::string_view list, std::string_view field) override {
    auto* containers = list_at(live_, {"spec", list});
    if (containers == nullptr) return;
    for (auto& container : *containers) {
      if (namesake(kube::items(desired_, {"spec", list}), container) != nullptr) kube::erase(container, {field});
    }
  }

 private:
  Json& live_;
  const Json& desired_;
};

}  // namespace

const KindRules* find_kind(std::span<const KindRules> table, std::string_view api_version, std::string_view kind) {
  const auto found = std::ranges::find_if(
      table, [&](const KindRules& each) { return each.kind == kind && each.api_version == api_version; });
  return found == table.end() ? nullptr : &*found;
}

void copy_retained(const KindRules& rules, Json& desired, const Json& live) {
  Copier copier(desired, live);
  if (rules.retained != nullptr) rules.retained(copier, desired, live);
}

void drop_retained(const KindRules& rules, Json& live, const Json& desired) {
  Dropper dropper(live, desired);
  if (rules.retained != nullptr) rules.retained(dropper, desired, live);
}

void add_generations(kube::Object& status, const Json& live) {
  if (const auto generation = kube::integer(live, {"metadata", "generation"})) status["generation"] = generation;
  const auto text = kube::annotation(live, "resourcetemplate.karmada.io/generation");
  std::int64_t of_template = 0;
  if (std::from_chars(text.begin(), text.end(), of_template).ptr == text.end() && of_template != 0) {
    status["resourceTemplateGeneration"] = of_template;
  }
}

}  // namespace interpret
