#include "policy/sharing.hpp"

#include "base/error.hpp"
#include "policy/works.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

// Null for a binding's part.
Json* manifest_of_part(Json& part) {
  Json* manifests = base::find(part, {"spec", "workload", "manifests"});
  return manifests != nullptr && !base::items(*manifests).empty() ? manifests->get_array().data() : nullptr;
}

void add_missing_keys(Json& manifest, const Json& other, std::string_view other_set, Warnings& warnings) {
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(other, {"metadata", map})) {
      const std::string_view key = field.key();
      Json& value = base::ensure(manifest, {"metadata", map, key});
      if (value.is_null()) value = field.value();
      if (value == field.value() || work::is_mark(key)) continue;
      warnings.push_back(fmt::format(
          "the sets that hold Namespace {} disagree on {} among its {}; {} gives way, since its name sorts later",
          kube::name_of(manifest), key, map, other_set));
    }
  }
}

}  // namespace

std::string_view sole_namespace_in(const Json& object) {
  const auto is_namespace = [](const Json& typed) {
    return kube::api_version_of(typed) == "v1" && kube::kind_of(typed) == "Namespace";
  };
  if (const Json& resource = base::at(object, {"spec", "resource"}); is_namespace(resource))
    return base::text(resource, {"name"});
  const auto& manifests = base::items(object, {"spec", "workload", "manifests"});
  return manifests.size() == 1 && is_namespace(manifests[0]) ? kube::name_of(manifests[0]) : "";
}

Json set_part_of(const Json& object) {
  Json part = base::Object{{"spec", base::at(object, {"spec"})}};
  for (const std::string_view map : {"labels", "annotations"}) {
    for (const auto& field : base::fields(object, {"metadata", map})) {
      const std::string_view key = field.key();
      if (work::is_mark(key) || key == kAppliedOverrides || key == kAppliedClusterOverrides)
        base::ensure(part, {"metadata", map, key}) = field.value();
    }
  }
  return part;
}

SetParts parts_in(const Json& on_hub) {
  const auto text = kube::annotation(on_hub, kSharedBy);
  if (text.empty()) return {};
  const Json record = base::parse_json_or_null(text);
  if (!record.is_object()) {
    // Not knowing who else holds the Namespace, we may neither change nor delete it.
    base::fail("{} has an unreadable annotation {}; remove it, and publish each set that holds the Namespace",
               kube::ObjectKey::of(on_hub).describe(), kSharedBy);
  }
  SetParts parts;
  for (const auto& field : base::fields(record)) parts.emplace(field.key(), field.value());
  return parts;
}

Json combined(const SetParts& parts, Warnings& warnings) {
  Json whole = parts.begin()->second;
  if (parts.size() == 1) return whole;
  base::Object record;
  for (auto [set, part] : parts) {
    Json* manifest = manifest_of_part(whole);
    if (const Json* other = manifest_of_part(part); manifest != nullptr && other != nullptr) {
      add_missing_keys(*manifest, *other, set, warnings);
      work::record_managed_keys(*manifest);
    }
    if (base::flag(part, {"spec", "preserveResourcesOnDeletion"}))
      base::ensure(whole, {"spec", "preserveResourcesOnDeletion"}) = true;
    record[set] = std::move(part);
  }
  kube::set_annotation(whole, kSharedBy, base::to_json(record));
  return whole;
}

}  // namespace policy
