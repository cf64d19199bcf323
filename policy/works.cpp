#include "policy/works.hpp"

#include "work/keys.hpp"
#include "work/names.hpp"
#include "work/stamp.hpp"

namespace policy {
namespace {

void record_overrides(Json& made, const std::vector<const Rule*>& applied) {
  std::map<std::string_view, base::Array> records;
  for (const Rule* rule : applied) {
    const Json& policy = rule->policy().object;
    records[kube::namespace_of(policy).empty() ? kAppliedClusterOverrides : kAppliedOverrides].push_back(base::Object{
        {"policyName", kube::name_of(policy)}, {"overriders", base::fields(rule->written.value(), {"overriders"})}});
  }
  for (const auto& [key, record] : records) kube::set_annotation(made, key, base::to_json(record));
}

// work::prune() takes every clusterIP for one that a server assigned, which holds only for that of an export.
void prune_keeping_written_addresses(Json& manifest, const Json& original) {
  const bool is_export = !kube::uid_of(original).empty() || !kube::version_of(original).empty() ||
                         !base::text(original, {"metadata", "creationTimestamp"}).empty();
  base::Object written;
  for (const std::string_view key : {"clusterIP", "clusterIPs"}) {
    const Json& value = base::at(manifest, {"spec", key});
    if (base::text(value).empty() && base::items(value).empty()) continue;
    if (!is_export || value != base::at(original, {"spec", key})) written[key] = value;
  }
  work::prune(manifest);
  for (const auto& field : written) base::ensure(manifest, {"spec", field.key()}) = field.value();
}

Json new_work(std::string_view cluster, std::string_view name, const KnownIds& known) {
  Json made = kube::new_object(work::kApiVersion, "Work", work::execution_space(cluster), name);
  kube::set_label(made, work::kPermanentId, permanent_id(made, known));
  base::ensure(made, {"metadata", "finalizers"}).emplace_array().emplace_back(work::kFinalizer);
  return made;
}

}  // namespace

Json work_for(const Binding& binding, std::string_view cluster, Json manifest, const std::vector<const Rule*>& applied,
              const KnownIds& known) {
  Json made = new_work(cluster, work::name_for(manifest), known);
  if (!binding.automatic) {
    std::string resolution(kube::annotation(manifest, work::kConflictResolution));
    if (resolution != "overwrite" && resolution != "abort") resolution = binding.overwrites() ? "overwrite" : "abort";
    for (Json* each : {&made, &manifest}) {
      mark_with(*each, binding.header, binding.id);
      kube::set_annotation(*each, work::kConflictResolution, resolution);
    }
  }
  record_overrides(made, applied);
  prune_keeping_written_addresses(manifest, binding.source->object);
  work::stamp(manifest, work::Owner::of(made));
  base::ensure(made, {"spec", "suspendDispatching"}) = binding.suspended_on(cluster);
  base::ensure(made, {"spec", "preserveResourcesOnDeletion"}) = binding.preserves();
  base::ensure(made, {"spec", "workload", "manifests"}).emplace_array().push_back(std::move(manifest));
  return made;
}

Json written_work_for(const Source& source, std::string_view cluster, const KnownIds& known) {
  Json made = new_work(cluster, kube::name_of(source.object), known);
  const std::string id(kube::label(made, work::kPermanentId));
  merge_labels_and_annotations(made, source.object);
  // A Work that was exported from a hub would otherwise wait for a list.
  base::erase(made, {"metadata", "labels", work::kMemberOf});
  if (known.contains(kube::ObjectKey::of(made)) || kube::label(made, work::kPermanentId).empty()) {
    kube::set_label(made, work::kPermanentId, id);
  }
  base::ensure(made, {"spec"}) = base::at(source.object, {"spec"});
  return made;
}

}  // namespace policy
