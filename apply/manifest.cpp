#include "apply/manifest.hpp"

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"
#include "work/keys.hpp"

namespace apply {
namespace {

using base::Json;

struct Ranked {
  std::string_view group;
  std::string_view kind;
  int rank;
};

// Other kinds have rank 0. Admission and aggregation come last, since they fail requests until their servers run.
constexpr std::array<Ranked, 19> kRanks{{
    {"", "Namespace", -4},
    {"apiextensions.k8s.io", "CustomResourceDefinition", -4},
    {"", "ResourceQuota", -3},
    {"", "LimitRange", -3},
    {"", "ServiceAccount", -3},
    {"rbac.authorization.k8s.io", "ClusterRole", -3},
    {"rbac.authorization.k8s.io", "Role", -3},
    {"scheduling.k8s.io", "PriorityClass", -3},
    {"storage.k8s.io", "StorageClass", -3},
    {"rbac.authorization.k8s.io", "ClusterRoleBinding", -2},
    {"rbac.authorization.k8s.io", "RoleBinding", -2},
    {"", "ConfigMap", -2},
    {"", "Secret", -2},
    {"", "PersistentVolume", -2},
    {"", "PersistentVolumeClaim", -1},
    {"", "Service", -1},
    {"apiregistration.k8s.io", "APIService", 1},
    {"admissionregistration.k8s.io", "MutatingWebhookConfiguration", 1},
    {"admissionregistration.k8s.io", "ValidatingWebhookConfiguration", 1},
}};

// A server would quote such a value in its refusal, in a spelling of its own.
void require_text_values(const Json& secret) {
  for (const std::string_view map : {"data", "stringData"}) {
    const Json& values = base::at(secret, {map});
    if (!values.is_object() && !values.is_null()) base::fail("{} is not a map", map);
    for (const auto& field : base::fields(values)) {
      if (!field.value().is_string() && !field.value().is_null())
        base::fail("the value of {} in {} is not text; put it in quotes", base::shortened(field.key(), 253), map);
    }
  }
}

// The server does the same. Done here, the manifest can be compared with what the server shows.
void fold_string_data(Json& secret) {
  const base::Object plain = base::fields(secret, {"stringData"});
  for (const auto& field : plain)
    base::ensure(secret, {"data", field.key()}) = base::to_base64(base::text(field.value()));
  base::erase(secret, {"stringData"});
}

// Karmada's marks and our annotations say how a Job gets here, and not what it does.
std::uint64_t run_of(Json job) {
  work::unstamp(job);
  for (const auto& field : base::Object(base::fields(job, {"metadata", "annotations"}))) {
    if (field.key().starts_with("worksync.io/")) base::erase(job, {"metadata", "annotations", field.key()});
  }
  return base::hash_json(job) | 1;
}

void make_ready(Manifest& manifest, const work::Owner& owner, const Customize& customize) {
  Json& object = manifest.object;
  if (base::too_deep(object)) base::fail("it is nested deeper than the limit of {}", base::kMaxDepth);
  for (const std::string_view map : {"labels", "annotations"}) {
    const Json& given = base::at(object, {"metadata", map});
    if (!given.is_object() && !given.is_null()) base::fail("metadata.{} is not a map", map);
  }
  // With a UID it is an export, which also holds what the cluster that it came from assigned.
  kube::uid_of(object).empty() ? work::drop_server_fields(object) : work::prune(object);
  for (const auto ours : {work::kLastStated, work::kOrphanedFrom})
    base::erase(object, {"metadata", "annotations", ours});
  // Only the site may pause. From the hub it would be a pause that the hub could never lift.
  base::erase(object, {"metadata", "annotations", work::kPaused});
  work::stamp(object, owner);
  if (is_job(manifest.key)) manifest.run = run_of(object);
  manifest.template_generation = work::template_generation_of(object);
  manifest.override_failed = true;
  if (customize) manifest.overridden_by = customize(object);
  manifest.override_failed = false;
  if (manifest.key.kind != "Secret" || !manifest.key.group.empty()) return;
  if (manifest.key.name.starts_with(work::kRecordPrefix))
    base::fail("Secrets named {}... hold the agent's own record, and no Work may have one", work::kRecordPrefix);
  require_text_values(object);
  fold_string_data(object);
}

}  // namespace

void Manifest::fit_scope(const kube::Resource& resource) {
  if (resource.namespaced != key.ns.empty()) return;
  key.ns = resource.namespaced ? "default" : "";
  if (resource.namespaced) {
    base::ensure(object, {"metadata", "namespace"}) = key.ns;
  } else {
    base::erase(object, {"metadata", "namespace"});
  }
}

std::string Manifest::describe() const { return identified ? key.describe() : fmt::format("manifest {}", ordinal); }

std::string identity_problem(const Json& manifest) {
  if (kube::api_version_of(manifest).empty()) return "it has no apiVersion";
  if (kube::kind_of(manifest).empty()) return "it has no kind";
  if (kube::name_of(manifest).empty()) return "it has no metadata.name";
  const Json& ns = base::at(manifest, {"metadata", "namespace"});
  if (!ns.is_string() && !ns.is_null()) return "its metadata.namespace is not text";
  for (const auto part :
       {kube::api_version_of(manifest), kube::kind_of(manifest), base::text(ns), kube::name_of(manifest)}) {
    if (part.size() > kube::kLongestName)
      return fmt::format("its type, namespace or name is longer than the limit of {} bytes", kube::kLongestName);
  }
  try {
    kube::api_path(kube::api_version_of(manifest), kube::kind_of(manifest), base::text(ns), kube::name_of(manifest));
  } catch (const base::Error& error) {
    return error.what();
  }
  return {};
}

std::vector<Manifest> prepare(Json workload, const work::Owner& owner, const Customize& customize) {
  std::vector<Manifest> manifests;
  Json* written = base::find(workload, {"manifests"});
  if (written == nullptr || !written->is_array()) return manifests;
  for (Json& object : written->get_array()) {
    Manifest& manifest = manifests.emplace_back();
    manifest.ordinal = manifests.size() - 1;
    manifest.object = std::move(object);
    manifest.key = kube::ObjectKey::of(manifest.object);
    manifest.problem = identity_problem(manifest.object);
    manifest.identified = manifest.problem.empty();
    try {
      if (manifest.identified) make_ready(manifest, owner, customize);
    } catch (const base::Error& error) {
      manifest.problem = error.what();
    }
    manifest.controls = Controls::of(manifest.object);
    if (manifest.problem.empty()) manifest.problem = manifest.controls.problem;
  }
  std::ranges::sort(manifests, {}, [](const Manifest& each) { return std::pair(rank(each.key), each.ordinal); });
  return manifests;
}

int rank(const kube::ObjectKey& key) {
  const auto* found = std::ranges::find_if(
      kRanks, [&](const Ranked& each) { return each.kind == key.kind && each.group == key.group; });
  return found == kRanks.end() ? 0 : found->rank;
}

}  // namespace apply
