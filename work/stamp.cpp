#include "work/stamp.hpp"

#include <algorithm>
#include <vector>

#include <fmt/format.h>

#include "base/text.hpp"
#include "kube/object.hpp"
#include "work/keys.hpp"

namespace work {
namespace {

using base::Json;

std::string sorted_keys(const base::Object& map) {
  std::vector<std::string_view> keys;
  for (const auto& field : map) keys.emplace_back(field.key());
  std::ranges::sort(keys);
  return fmt::to_string(fmt::join(keys, ","));
}

void prune_job(Json& job) {
  base::erase(job, {"spec", "ttlSecondsAfterFinished"});
  if (base::flag(job, {"spec", "manualSelector"})) return;
  for (const std::string_view key : {"controller-uid", "batch.kubernetes.io/controller-uid"}) {
    base::erase(job, {"spec", "selector", "matchLabels", key});
    base::erase(job, {"spec", "template", "metadata", "labels", key});
  }
  for (const std::string_view key : {"job-name", "batch.kubernetes.io/job-name"}) {
    base::erase(job, {"spec", "template", "metadata", "labels", key});
  }
}

void prune_service_account(Json& account) {
  Json* secrets = base::find(account, {"secrets"});
  if (secrets == nullptr || !secrets->is_array()) return;
  const std::string generated = std::string(kube::name_of(account)) + "-token-";
  auto& entries = secrets->get_array();
  entries.erase(std::remove_if(entries.begin(), entries.end(),
                               [&](const Json& each) { return base::text(each, {"name"}).starts_with(generated); }),
                entries.end());
}

}  // namespace

bool is_mark(std::string_view key) {
  if (key == kManaged || key == kLastStated || key == kOrphanedFrom) return true;
  const auto domain = key.substr(0, key.find('/'));
  if (domain == "resourcetemplate.karmada.io") return key != "resourcetemplate.karmada.io/retain-replicas";
  return domain == "work.karmada.io" || domain == "resourcebinding.karmada.io" ||
         domain == "clusterresourcebinding.karmada.io" || domain == "propagationpolicy.karmada.io" ||
         domain == "clusterpropagationpolicy.karmada.io";
}

Owner Owner::of(const Json& work) {
  const auto id = kube::label(work, kPermanentId);
  return {.name = std::string(kube::name_of(work)),
          .ns = std::string(kube::namespace_of(work)),
          .id = std::string(id.empty() ? kube::uid_of(work) : id)};
}

std::int64_t template_generation_of(const Json& object) {
  return base::parse_as<std::int64_t>(kube::annotation(object, kTemplateGeneration)).value_or(0);
}

void stamp(Json& manifest, const Owner& owner) {
  kube::set_label(manifest, kManaged, "true");
  kube::set_label(manifest, kPermanentId, owner.id);
  kube::set_annotation(manifest, kWorkName, owner.name);
  kube::set_annotation(manifest, kWorkNamespace, owner.ns);
  record_managed_keys(manifest);
}

void record_managed_keys(Json& manifest) {
  kube::set_annotation(manifest, kManagedLabels, sorted_keys(base::fields(manifest, {"metadata", "labels"})));
  // The second record lists itself too.
  kube::set_annotation(manifest, kManagedAnnotations, "");
  kube::set_annotation(manifest, kManagedAnnotations, sorted_keys(base::fields(manifest, {"metadata", "annotations"})));
}

void unstamp(Json& object) {
  for (const std::string_view map : {"labels", "annotations"}) {
    const base::Object before = base::fields(object, {"metadata", map});
    for (const auto& field : before) {
      if (is_mark(field.key())) base::erase(object, {"metadata", map, field.key()});
    }
  }
}

void drop_server_fields(Json& manifest) {
  base::erase(manifest, {"status"});
  for (const std::string_view key : {"creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
                                     "generation", "managedFields", "resourceVersion", "selfLink", "uid"}) {
    base::erase(manifest, {"metadata", key});
  }
}

void prune(Json& manifest) {
  drop_server_fields(manifest);
  base::erase(manifest, {"metadata", "ownerReferences"});
  base::erase(manifest, {"metadata", "finalizers"});

  const std::string type =
      fmt::format("{}/{}", kube::group_part(kube::api_version_of(manifest)), kube::kind_of(manifest));
  if (type == "apps/Deployment") {
    base::erase(manifest, {"metadata", "annotations", "deployment.kubernetes.io/revision"});
    base::erase(manifest, {"metadata", "annotations", "deployment.kubernetes.io/revision-history"});
  } else if (type == "/Service" && base::text(manifest, {"spec", "clusterIP"}) != "None") {
    base::erase(manifest, {"spec", "clusterIP"});
    base::erase(manifest, {"spec", "clusterIPs"});
  } else if (type == "/PersistentVolumeClaim") {
    base::erase(manifest, {"metadata", "annotations", "volume.kubernetes.io/selected-node"});
  } else if (type == "batch/Job") {
    prune_job(manifest);
  } else if (type == "/ServiceAccount") {
    prune_service_account(manifest);
  } else if (type == "/Secret" && base::text(manifest, {"type"}) == "kubernetes.io/service-account-token") {
    base::ensure(manifest, {"data"}) = nullptr;
    base::erase(manifest, {"metadata", "annotations", "kubernetes.io/service-account.uid"});
  }
}

}  // namespace work
