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
using base::Object;

constexpr std::array kControlKeys{work::kIgnoreFields, work::kUpdateStrategy, work::kKeep};

void keep_others_keys(Json& desired, const Json& live, std::string_view map, std::string_view record) {
  const auto ours_before = base::split(kube::annotation(live, record), ',');
  for (const auto& field : base::fields(live, {"metadata", map})) {
    if (base::find(desired, {"metadata", map, field.key()}) != nullptr) continue;
    if (std::ranges::find(ours_before, std::string_view(field.key())) != ours_before.end()) continue;
    base::ensure(desired, {"metadata", map, field.key()}) = field.value();
  }
}

Object body_of(const Json& object) {
  Object body;
  for (const auto& field : base::fields(object)) {
    if (field.key() != "metadata" && field.key() != "status") body[field.key()] = field.value();
  }
  return body;
}

// Null unless the field is an item of a list.
base::Array* list_holding(Json& object, base::Pointer field) {
  field.pop_back();
  Json* parent = base::find_at(object, field);
  return parent != nullptr ? parent->if_array() : nullptr;
}

void collect_changes(const Json& before, const Json& after, const std::string& path, std::vector<std::string>& found,
                     std::size_t limit) {
  if (found.size() >= limit || before == after) return;
  if (before.is_object() && after.is_object()) {
    for (const auto& field : before.get_object()) {
      collect_changes(field.value(), base::at(after, {field.key()}), path + base::pointer_step(field.key()), found,
                      limit);
    }
    for (const auto& field : after.get_object()) {
      if (before.get_object().contains(field.key())) continue;
      collect_changes(nullptr, field.value(), path + base::pointer_step(field.key()), found, limit);
    }
  } else if (before.is_array() && after.is_array() && before.get_array().size() == after.get_array().size()) {
    for (std::size_t i = 0; i < before.get_array().size(); ++i) {
      collect_changes(before.get_array()[i], after.get_array()[i], path + "/" + std::to_string(i), found, limit);
    }
  } else {
    found.push_back(path);
  }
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
  Json content = body_of(object);
  for (const std::string_view key : {"name", "namespace", "labels", "annotations", "finalizers", "ownerReferences"}) {
    if (const Json* value = base::find(object, {"metadata", key})) base::ensure(content, {"metadata", key}) = *value;
  }
  return content;
}

std::vector<std::string> changed_fields(const Json& before, const Json& after, std::size_t limit) {
  std::vector<std::string> found;
  collect_changes(before, after, "", found, limit);
  return found;
}

}  // namespace apply
