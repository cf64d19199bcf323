#include "apply/update.hpp"

#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"
#include "work/stamp.hpp"

namespace apply {
namespace {

using base::Json;

constexpr std::array kControlKeys{work::kIgnoreFields, work::kUpdateStrategy, work::kKeep};

void keep_others_keys(Json& desired, const Json& live, std::string_view map, std::string_view record) {
  const auto ours_before = base::split(kube::annotation(live, record), ',');
  for (const auto& field : base::fields(live, {"metadata", map})) {
    if (base::find(desired, {"metadata", map, field.key()}) != nullptr) continue;
    if (std::ranges::find(ours_before, std::string_view(field.key())) != ours_before.end()) continue;
    base::ensure(desired, {"metadata", map, field.key()}) = field.value();
  }
}

// Null unless the field is an item of a list.
base::Array* list_holding(Json& object, base::Pointer field) {
  field.pop_back();
  Json* parent = base::find_at(object, field);
  return parent != nullptr ? parent->if_array() : nullptr;
}

}  // namespace

Json merged_with_live(const Json& manifest, const Json& live) {
  Json desired = manifest;
  base::ensure(desired, {"metadata", "resourceVersion"}) = kube::version_of(live);
  keep_others_keys(desired, live, "labels", work::kManagedLabels);
  keep_others_keys(desired, live, "annotations", work::kManagedAnnotations);
  base::erase(desired, {"metadata", "annotations", work::kOrphanedFrom});
  return desired;
}

bool has_others_metadata(const Json& live, const Json& manifest) {
  return std::ranges::any_of(std::array{"labels", "annotations"}, [&](std::string_view map) {
    return std::ranges::any_of(base::fields(live, {"metadata", map}), [&](const auto& field) {
      return base::find(manifest, {"metadata", map, field.key()}) == nullptr;
    });
  });
}

void take_ignored_fields(Json& desired, const Json& live, const std::vector<base::Pointer>& ignored) {
  for (const auto& field : ignored) {
    if (const Json* value = base::find_at(live, field)) {
      base::Array* list = list_holding(desired, field);
      if (!base::set_at(desired, field, *value) && list != nullptr) list->push_back(*value);
      continue;
    }
    // A list item that is only now being added is being created, and so gets the manifest's value.
    bool in_new_item = false;
    for (base::Pointer parent = field; !parent.empty() && !in_new_item;) {
      const bool missing = base::find_at(live, parent) == nullptr;
      parent.pop_back();
      const Json* holder = base::find_at(desired, parent);
      in_new_item = missing && holder != nullptr && holder->is_array();
    }
    if (!in_new_item) base::remove_at(desired, field);
  }
}

bool has_current_marks(const Json& live, const Json& manifest) {
  return kube::label(live, work::kManaged) == "true" && std::ranges::all_of(kControlKeys, [&](std::string_view key) {
           return kube::annotation(live, key) == kube::annotation(manifest, key);
         });
}

Json restamped(const Json& live, const Json& manifest) {
  Json object = live;
  work::unstamp(object);
  for (const auto control : kControlKeys) base::erase(object, {"metadata", "annotations", control});
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(manifest, {"metadata", map})) {
      const std::string_view key = field.key();
      if (work::is_mark(key) || key.starts_with("worksync.io/"))
        base::ensure(object, {"metadata", map, key}) = field.value();
    }
  }
  return object;
}

Json content_of(const Json& object) {
  Json content = base::Object();
  for (const auto& field : base::fields(object)) {
    if (field.key() != "metadata" && field.key() != "status") base::ensure(content, {field.key()}) = field.value();
  }
  for (const std::string_view key : {"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}) {
    if (const Json* value = base::find(object, {"metadata", key})) base::ensure(content, {"metadata", key}) = *value;
  }
  return content;
}

std::vector<std::string> changed_fields(const Json& before, const Json& after, std::size_t limit) {
  std::vector<std::string> found;
  base::for_each_difference(&before, &after, [&](const std::string& pointer, const Json*, const Json*) {
    if (found.size() < limit) found.push_back(pointer);
  });
  return found;
}

}  // namespace apply
