#include "controller/freshness.hpp"

#include "kube/object.hpp"

namespace controller {

SeenMetadata SeenMetadata::of(const base::Json& work) {
  SeenMetadata sighting{.version = kube::version_number(kube::version_of(work)),
                        .generation = base::integer(work, {"metadata", "generation"})};
  const auto& managers = base::items(work, {"metadata", "managedFields"});
  sighting.status_writers = managers.empty() ? 0 : 1;
  for (const auto& entry : managers) {
    if (base::text(entry, {"subresource"}) == "status") sighting.status_writers += base::hash_json(entry);
  }
  for (const std::string_view key : {"labels", "annotations", "finalizers", "ownerReferences", "deletionTimestamp"})
    sighting.metadata += base::hash_text(key, base::hash_json(base::at(work, {"metadata", key})));
  return sighting;
}

bool is_copy_good(const SeenMetadata& stored, const SeenMetadata& now, bool began_deletion, bool history_doubted) {
  // A server raises the generation for a new spec, and once when a deletion begins.
  if (now.version == 0 || now.generation != stored.generation + (began_deletion ? 1 : 0)) return false;
  const bool same_writers = stored.status_writers == now.status_writers;
  if (now.version == stored.version)
    return stored.metadata == now.metadata && (same_writers || stored.status_writers == 0);
  // What the metadata does not explain is somebody's write to the status.
  return now.version > stored.version && !history_doubted && now.status_writers != 0 && same_writers &&
         now.metadata != stored.metadata;
}

}  // namespace controller
