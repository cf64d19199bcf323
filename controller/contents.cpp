#include "controller/contents.hpp"

namespace controller {
namespace {

kube::ObjectKey namespace_key(std::string name) { return {.kind = "Namespace", .name = std::move(name)}; }

kube::ObjectKey definition_key(std::string name) {
  return {.group = "apiextensions.k8s.io", .kind = "CustomResourceDefinition", .name = std::move(name)};
}

}  // namespace

Contents contents_of(const base::Json& container, const WorkCache& cache, const WorkEntry& owner) {
  const auto key = kube::ObjectKey::of(container);
  const bool is_namespace = key == namespace_key(key.name);
  if (!is_namespace && key != definition_key(key.name)) return {};
  const auto contains = [&](const kube::ObjectKey& object) {
    if (is_namespace) return object.ns == key.name;
    return object.group == base::text(container, {"spec", "group"}) &&
           object.kind == base::text(container, {"spec", "names", "kind"});
  };
  Contents contents;
  for (const auto& [name, record] : cache.records()) {
    for (const auto& object : record->objects) {
      contents.kept |= object.shelters && unpack(object.key) == key;
      if (object.refused || !contains(unpack(object.key))) continue;
      const bool own = record.get() == &owner;
      // Pruning is our own addition to Karmada, and takes nothing that is still wanted.
      const bool wanted = object.listed && !record->terminating && !owner.terminating;
      contents.kept |= object.keep || wanted || (own && object.read_only);
      if (!own && !object.read_only) contents.other_work = name;
    }
  }
  return contents;
}

void note_kept(const kube::ObjectKey& object, const kube::Resource& resource, WorkCache& cache,
               const WorkEntry* only_in) {
  for (const auto& container : {namespace_key(object.ns), definition_key(resource.plural + "." + object.group)}) {
    const std::string key = pack(container);
    for (const auto& record : cache.claimants(key)) {
      if (only_in != nullptr && record.get() != only_in) continue;
      record->find(key)->shelters = true;
      cache.save(*record);
    }
  }
}

}  // namespace controller
