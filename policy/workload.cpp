#include "policy/workload.hpp"

#include "kube/pod_resources.hpp"
#include "policy/references.hpp"

namespace policy {
namespace {

bool is_of_kind(const Json& object, std::string_view group, std::initializer_list<std::string_view> kinds) {
  return kube::group_part(kube::api_version_of(object)) == group &&
         std::ranges::find(kinds, kube::kind_of(object)) != kinds.end();
}

std::int64_t count_at(const Part& count) {
  if (!count.given()) return 1;
  const std::int64_t number = count.value().is_int64() ? count.value().get_int64() : -1;
  if (number < 0 || !std::in_range<std::int32_t>(number)) count.refuse("must be a whole number from 0 to 2147483647");
  return number;
}

}  // namespace

std::optional<base::Pointer> pod_spec_pointer(const Json& object) {
  if (is_of_kind(object, "", {"Pod"})) return base::Pointer{"spec"};
  if (is_of_kind(object, "batch", {"CronJob"})) return base::Pointer{"spec", "jobTemplate", "spec", "template", "spec"};
  if (replicas_field(object).empty() && !is_of_kind(object, "apps", {"DaemonSet"})) return std::nullopt;
  return base::Pointer{"spec", "template", "spec"};
}

std::string_view replicas_field(const Json& object) {
  if (is_of_kind(object, "apps", {"Deployment", "StatefulSet", "ReplicaSet"})) return "replicas";
  return is_of_kind(object, "batch", {"Job"}) ? "parallelism" : "";
}

bool has_count_by_site(const Json& object) {
  const auto field = replicas_field(object);
  const Json& spec = base::at(object, {"spec"});
  return !field.empty() && (is_lone_reference(spec) || is_lone_reference(base::at(spec, {field})) ||
                            is_lone_reference(base::at(spec, {"completions"})));
}

std::optional<std::int64_t> replicas_of(const Source& source) {
  if (is_of_kind(source.object, "", {"Pod"})) return 1;
  const auto field = replicas_field(source.object);
  if (field.empty() || has_count_by_site(source.object)) return std::nullopt;
  const Part spec = Part(source)["spec"];
  if (field == "parallelism") count_at(spec["completions"]);
  return count_at(spec[field]);
}

Json replica_requirements(const Json& workload) {
  const Json& pod = kube::kind_of(workload) == "Pod" ? workload : base::at(workload, {"spec", "template"});
  return varies_by_site(base::at(pod, {"spec"})) ? Json() : kube::replica_requirements(pod);
}

std::set<kube::ObjectKey> dependencies_of(const Json& object) {
  kube::References found;
  const auto pointer = pod_spec_pointer(object);
  if (const Json* pod = pointer ? base::find_at(object, *pointer) : nullptr) {
    found = kube::pod_references(*pod);
    // A StatefulSet makes these claims itself, in each cluster.
    for (const auto& claim : base::items(object, {"spec", "volumeClaimTemplates"}))
      found.erase({"PersistentVolumeClaim", kube::name_of(claim)});
  } else if (is_of_kind(object, "networking.k8s.io", {"Ingress"})) {
    for (const auto& entry : base::items(object, {"spec", "tls"}))
      found.emplace("Secret", base::text(entry, {"secretName"}));
    found.erase({"Secret", ""});
  }
  std::set<kube::ObjectKey> keys;
  for (const auto& [kind, name] : found)
    keys.insert({"", std::string(kind), std::string(kube::namespace_of(object)), std::string(name)});
  return keys;
}

}  // namespace policy
