#include "policy/scope.hpp"

#include "kube/object.hpp"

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

}  // namespace policy
