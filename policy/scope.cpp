#include "policy/scope.hpp"

#include <set>

#include "kube/object.hpp"
#include "work/keys.hpp"

namespace policy {
namespace {

constexpr std::string_view kClusterWideKinds =
    " Namespace Node PersistentVolume ComponentStatus ClusterRole ClusterRoleBinding CustomResourceDefinition "
    "APIService StorageClass CSIDriver CSINode VolumeAttachment VolumeAttributesClass VolumeSnapshotClass "
    "VolumeSnapshotContent PriorityClass RuntimeClass IngressClass IPAddress ServiceCIDR GatewayClass DeviceClass "
    "DeviceTaintRule ResourceSlice CertificateSigningRequest ClusterTrustBundle FlowSchema PriorityLevelConfiguration "
    "MutatingWebhookConfiguration ValidatingWebhookConfiguration MutatingAdmissionPolicy "
    "MutatingAdmissionPolicyBinding ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding PodSecurityPolicy "
    "StorageVersion StorageVersionMigration AdminNetworkPolicy BaselineAdminNetworkPolicy ";

bool is_or_seems_namespaced(const Json& object, const Scopes& scopes) {
  return scopes.is_namespaced(object).value_or(!kube::namespace_of(object).empty() ||
                                               !kube::kind_of(object).starts_with("Cluster"));
}

// The namespaces that the input's objects are in, or failing that, those that it makes.
std::set<std::string> namespaces_named_in(const std::vector<Source>& sources, const Scopes& scopes) {
  std::set<std::string> used;
  std::set<std::string> made;
  for (const auto& source : sources) {
    const Json& object = source.object;
    if (kube::api_version_of(object) == "v1" && kube::kind_of(object) == "Namespace")
      made.emplace(kube::name_of(object));
    if (kube::api_version_of(object) == work::kApiVersion || kube::namespace_of(object).empty()) continue;
    if (is_or_seems_namespaced(object, scopes)) used.emplace(kube::namespace_of(object));
  }
  // Many charts keep a RoleBinding in kube-system, wherever the rest of them goes.
  const auto is_of_the_system = [](const std::string& ns) { return ns.starts_with("kube-"); };
  if (std::ranges::all_of(used, is_of_the_system)) used.merge(made);
  if (!std::ranges::all_of(used, is_of_the_system)) std::erase_if(used, is_of_the_system);
  return used;
}

void settle_written_manifests(Json& written, const Scopes& scopes, std::string_view home) {
  Json* manifests = base::find(written, {"spec", "workload", "manifests"});
  if (home.empty() || manifests == nullptr || !manifests->is_array()) return;
  for (auto& manifest : manifests->get_array()) {
    if (!kube::name_of(manifest).empty() && kube::namespace_of(manifest).empty() &&
        is_or_seems_namespaced(manifest, scopes))
      base::ensure(manifest, {"metadata", "namespace"}) = home;
  }
}

}  // namespace

void Scopes::learn_from(const base::Json& object) {
  if (kube::kind_of(object) != "CustomResourceDefinition") return;
  const auto& spec = base::at(object, {"spec"});
  defined_[fmt::format("{}/{}", base::text(spec, {"group"}), base::text(spec, {"names", "kind"}))] =
      base::text(spec, {"scope"}) != "Cluster";
}

std::optional<bool> Scopes::is_namespaced(const base::Json& object) const {
  const auto group = kube::group_part(kube::api_version_of(object));
  const auto kind = kube::kind_of(object);
  if (const auto found = defined_.find(fmt::format("{}/{}", group, kind)); found != defined_.end())
    return found->second;
  if (group.ends_with(".karmada.io")) return !kind.starts_with("Cluster");
  if (group.find('.') != std::string_view::npos && !group.ends_with(".k8s.io")) return std::nullopt;
  return kClusterWideKinds.find(fmt::format(" {} ", kind)) == std::string_view::npos;
}

void settle_namespaces(std::vector<Source>& sources, const Scopes& scopes, std::string_view home, Warnings& warnings) {
  const auto others = home.empty() ? namespaces_named_in(sources, scopes) : std::set<std::string>();
  const bool splits = !others.empty() && !others.contains("default");
  const std::string_view ns = home.empty() ? "default" : home;
  for (auto& source : sources) {
    // A Work without a namespace is for whichever cluster reads it.
    if (kube::api_version_of(source.object) == work::kApiVersion) {
      settle_written_manifests(source.object, scopes, home);
      continue;
    }
    const bool named = !kube::namespace_of(source.object).empty();
    const bool namespaced = is_or_seems_namespaced(source.object, scopes);
    if (!named && !scopes.is_namespaced(source.object).has_value()) {
      warnings.push_back(
          source.say("", fmt::format("taken to be {}; to be sure, add its CustomResourceDefinition",
                                     namespaced ? fmt::format("in the namespace {}", ns) : "cluster-scoped")));
    }
    if (!namespaced) base::erase(source.object, {"metadata", "namespace"});
    if (!namespaced || named) continue;
    if (splits && others.size() == 1) {
      source.refuse("",
                    fmt::format("has no namespace, while the rest of the input is for {0}; say where it belongs with "
                                "--namespace {0} or --namespace default, or for a folder with render.namespace",
                                *others.begin()));
    }
    if (splits)
      warnings.push_back(source.say("", "has no namespace, so it goes to default; --namespace names another"));
    base::ensure(source.object, {"metadata", "namespace"}) = ns;
  }
}

}  // namespace policy
