#include "policy/kinds.hpp"

#include "base/text.hpp"

namespace policy {
namespace {

constexpr std::string_view kBuiltInKinds =
    " APIService Binding CertificateSigningRequest Cluster ClusterRole ClusterRoleBinding ClusterTrustBundle "
    "ComponentStatus ConfigMap ControllerRevision CronJob CSIDriver CSINode CSIStorageCapacity "
    "CustomResourceDefinition DaemonSet Deployment DeviceClass DeviceTaintRule Endpoints EndpointSlice Event "
    "FlowSchema HorizontalPodAutoscaler Ingress IngressClass IPAddress Job Lease LeaseCandidate LimitRange "
    "MutatingAdmissionPolicy MutatingAdmissionPolicyBinding MutatingWebhookConfiguration Namespace NetworkPolicy Node "
    "PersistentVolume PersistentVolumeClaim Pod PodDisruptionBudget PodSecurityPolicy PodTemplate PriorityClass "
    "PriorityLevelConfiguration ReplicaSet ReplicationController ResourceClaim ResourceClaimTemplate ResourceQuota "
    "ResourceSlice Role RoleBinding RuntimeClass Secret Service ServiceAccount ServiceCIDR StatefulSet StorageClass "
    "ValidatingAdmissionPolicy ValidatingAdmissionPolicyBinding ValidatingWebhookConfiguration VolumeAttachment "
    "VolumeAttributesClass ";

// In lower case, and with only letters, digits and those of `also`.
std::string bare_spelling(std::string_view word, std::string_view also = {}) {
  std::string bare = base::lower(word);
  std::erase_if(bare, [&](char each) {
    return std::isalnum(static_cast<unsigned char>(each)) == 0 && also.find(each) == std::string_view::npos;
  });
  return bare;
}

// They differ in at most one character, or in the order of two neighbours.
bool is_one_slip_from(std::string_view one, std::string_view other) {
  const auto same = static_cast<std::size_t>(std::ranges::mismatch(one, other).in1 - one.begin());
  one.remove_prefix(same);
  other.remove_prefix(same);
  while (!one.empty() && !other.empty() && one.back() == other.back()) {
    one.remove_suffix(1);
    other.remove_suffix(1);
  }
  return (one.size() < 2 && other.size() < 2) || (one.size() == 2 && other == std::string{one[1], one[0]});
}

}  // namespace

void refuse_misspelt_type(const Part& object) {
  const std::string api_version = bare_spelling(object["apiVersion"].text(), "./-");
  const auto group = kube::group_part(api_version);
  if (!kube::is_built_in_group(group) && group != "cluster.karmada.io") return;
  const auto refuse = [&](std::string_view field, std::string_view right) {
    object[field].refuse(
        fmt::format("\"{}\" is misspelt; write {}", base::shortened(object[field].text(), 100), right));
  };
  if (api_version != object["apiVersion"].text()) refuse("apiVersion", api_version);
  const auto kind = object["kind"].text();
  if (kBuiltInKinds.find(fmt::format(" {} ", kind)) != std::string_view::npos) return;
  const std::string bare = bare_spelling(kind);
  for (const auto& known : base::split(kBuiltInKinds, ' ')) {
    if (is_one_slip_from(bare, bare_spelling(known))) refuse("kind", known);
  }
}

}  // namespace policy
