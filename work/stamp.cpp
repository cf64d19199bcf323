#include "work/stamp.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "kube/object.hpp"
#include "work/keys.hpp"

namespace work {
namespace {

using kube::Json;

std::string sorted_keys(const kube::Object& map) {
  std::vector<std::string_view> keys;
  for (const auto& field : map) keys.emplace_back(field.key());
  std::ranges::sort(keys);
  return fmt::to_string(fmt::join(keys, ","));
}

void prune_job(Json& job) {
  kube::erase(job, {"spec", "ttlSecondsAfterFinished"});
  if (kube::flag(job, {"spec", "manualSelector"})) return;
  for (const std::string_view key : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    kube::erase(job, {"spec", "selector", "matchLabels", key});
    kube::erase(job, {"spec", "template", "metadata", "labels", key});
  }
  for (const std::string_view key : {"job-name", "batch.kubernetes.io/job-name"}) {
    kube::erase(job, {"spec", "template", "metadata", "labels", key});
  }
}

void prune_service_account(Json& account) {
  Json* secrets = kube::find(account, {"secrets"});
  if (secrets == nullptr || !secrets->is_array()) return;
  const std::string generated = std::string(kube::name_of(account)) + "-token-";
  auto& entries = secrets->get_array();
  entries.erase(std::remove_if(entries.begin(), entries.end(),
                               [&](const Json& each) { return kube::text(each, {"name"}).starts_with(generated); }),
                entries.end());
}

}  // namespace

bool is_mark(std::string_view key) {
  if (key == kManaged || key == kLastStated) return true;
  const auto domain = key.substr(0, key.find('/'));
  if (domain == "resourcetemplate.karmada.io") return key != "resourcetemplate.karmada.io/retain-replicas";
  return domain == "work.karmada.io" || domain == "resourcebinding.karmada.io" ||
         domain == "clusterresourcebinding.karmada.io" || domain == "propagationpolicy.karmada.io" ||
         domain == "clusterpropagationpolicy.karmada.io";
}

Owner Owner::of(const Json& work) {
  const auto id = kube::label(work, kPermanentId);
  return {.name = std::string(kube::name_of(work)),
          .space = std::string(kube::namespace_of(work)),
          .id = std::string(id.empty() ? kube::uid_of(work) : id)};
}

void stamp(Json& manifest, const Owner& owner) {
  kube::set_label(manifest, kManaged, "true");
  kube::set_label(manifest, kPermanentId, owner.id);
  kube::set_annotation(manifest, kWorkName, owner.name);
  kube::set_annotation(manifest, kWorkNamespace, owner.space);
  record_managed_keys(manifest);
}

void record_managed_keys(Json& manifest) {
  kube::set_annotation(manifest, kManagedLabels, sorted_keys(kube::fields(manifest, {"metadata", "labels"})));
  // The second record lists itself too.
  kube::set_annotation(manifest, kManagedAnnotations, "");
  kube::set_annotation(manifest, kManagedAnnotations, sorted_keys(kube::fields(manifest, {"metadata", "annotations"})));
}

void unstamp(Json& object) {
  for (const std::string_view map : {"labels", "annotations"}) {
    const kube::Object before = kube::fields(object, {"metadata", map});
    for (const auto& field : before) {
      if (is_mark(field.key())) kube::erase(object, {"metadata", map, field.key()});
    }
  }
}

void drop_server_fields(Json& manifest) {
  kube::erase(manifest, {"status"});
  for (const std::string_view key : {"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
                                     "generation", "managedFields", "resourceVersion", "selfLink", "uid"}) {
    kube::erase(manifest, {"metadata", key});
  }
}

void prune(Json& manifest) {
  drop_server_fields(manifest);
  kube::erase(manifest, {"metadata", "ownerReferences"});
  kube::erase(manifest, {"metadata", "finalizers"});

  const std::string type =
      fmt::format("{}/{}", kube::group_part(kube::api_version_of(manifest)), kube::kind_of(manifest));
  if (type == "apps/Deployment") {
    kube::erase(manifest, {"metadata", "annotations", "deployment.kubernetes.io/revision"});
    kube::erase(manifest, {"metadata", "annotations", "deployment.kubernetes.io/revision-history"});
  } else if (type == "/Service" && kube::text(manifest, {"spec", "clusterIP"}) != "None") {
    kube::erase(manifest, {"spec", "clusterIP"});
    kube::erase(manifest, {"spec", "clusterIPs"});
  } else if (type == "/PersistentVolumeClaim") {
    kube::erase(manifest, {"metadata", "annotations", "volume.kubernetes.io/selected-node"});
  } else if (type == "batch/Job") {
    prune_job(manifest);
  } else if (type == "/ServiceAccount") {
    prune_service_account(manifest);
  } else if (type == "/Secret" && kube::text(manifest, {"type"}) == "kubernetes.io/service-account-token") {
    kube::ensure(manifest, {"data"}) = nullptr;
    kube::erase(manifest, {"metadata", "annotations", "kubernetes.io/service-account.uid"});
  }
}

}  // namespace work
