#include "plan/pods.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/text.hpp"
#include "kube/object.hpp"
#include "kube/selector.hpp"

namespace plan {
namespace {

using base::Json;

// A controller that names what it makes after itself may cut its own name short.
constexpr std::size_t kKeptOfAnOwnersName = 200;

Json selector_of(const Json& workload) {
  const Json& selector = base::at(workload, {"spec", "selector"});
  if (kube::kind_of(workload) != "ReplicationController") return selector;
  return base::Object{{"matchLabels", selector}};
}

const Json* controller_of(const Json& pod) {
  const auto& owners = base::items(pod, {"metadata", "ownerReferences"});
  const auto* found = std::ranges::find_if(owners, [](const Json& each) { return base::flag(each, {"controller"}); });
  return found == owners.end() ? nullptr : found;
}

// Until it is scheduled, a DaemonSet's Pod names its node only in its affinity.
std::string_view node_of(const Json& pod) {
  if (const auto name = base::text(pod, {"spec", "nodeName"}); !name.empty()) return name;
  const Json& required =
      base::at(pod, {"spec", "affinity", "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution"});
  for (const auto& term : base::items(required, {"nodeSelectorTerms"})) {
    for (const auto& field : base::items(term, {"matchFields"})) {
      if (const auto& names = base::items(field, {"values"}); !names.empty()) return base::text(names.front());
    }
  }
  return {};
}

bool has_images_of(const Json& workload, const Json& pod) {
  return std::ranges::all_of(
      base::items(workload, {"spec", "template", "spec", "containers"}), [&](const Json& wanted) {
        return std::ranges::any_of(base::items(pod, {"spec", "containers"}), [&](const Json& each) {
          return base::text(each, {"image"}) == base::text(wanted, {"image"});
        });
      });
}

// Empty for a Pod that the StatefulSet no longer wants at all.
std::optional<std::int64_t> index_in(const Json& stateful_set, const PodSummary& pod) {
  const auto ordinal = base::parse_as<std::int64_t>(std::string_view(pod.name).substr(pod.name.rfind('-') + 1));
  const auto index = ordinal.value_or(-1) - base::integer(stateful_set, {"spec", "ordinals", "start"});
  const bool is_wanted = index >= 0 && index < base::integer(stateful_set, {"spec", "replicas"}, 1);
  return is_wanted ? std::optional(index) : std::nullopt;
}

}  // namespace

bool is_workload(const Json& live) {
  const auto group = kube::group_part(kube::api_version_of(live));
  const auto kind = kube::kind_of(live);
  return (group == "apps" && kind != "ControllerRevision") || (group == "batch" && kind == "Job") ||
         (group.empty() && kind == "ReplicationController");
}

bool has_pods(const Json& workload) {
  const auto counts = [&](std::string_view field) { return base::integer(workload, {"status", field}) > 0; };
  return counts("replicas") || counts("currentNumberScheduled") || counts("active") || counts("failed");
}

std::string pod_labels_of(const Json& workload) {
  const Json selector = selector_of(workload);
  std::vector<std::string> terms;
  for (const auto& [key, value] : base::fields(selector, {"matchLabels"}))
    terms.push_back(fmt::format("{}={}", std::string_view(key), base::text(value)));
  return fmt::to_string(fmt::join(terms, ","));
}

std::optional<PodSummary> summarize_pod(const Json& workload, const Json& pod) {
  if (!kube::Selector::from(selector_of(workload)).matches_labels_of(pod)) return std::nullopt;
  const Json* owner = controller_of(pod);
  const bool owned = owner != nullptr && base::text(*owner, {"uid"}) == kube::uid_of(workload);
  const bool is_of_its_replica_set =
      owner != nullptr && kube::kind_of(workload) == "Deployment" && kube::kind_of(*owner) == "ReplicaSet" &&
      base::text(*owner, {"name"}).starts_with(kube::name_of(workload).substr(0, kKeptOfAnOwnersName));
  if (owner != nullptr && !owned && !is_of_its_replica_set) return std::nullopt;
  const bool terminating = kube::is_terminating(pod);
  return PodSummary{.name = std::string(kube::name_of(pod)),
                    .uid = std::string(kube::uid_of(pod)),
                    .version = std::string(kube::version_of(pod)),
                    .node = std::string(node_of(pod)),
                    .revision = std::string(kube::label(pod, "controller-revision-hash")),
                    .template_generation = std::string(kube::label(pod, "pod-template-generation")),
                    .owned = owned,
                    .ready = base::text(kube::condition(pod, "Ready"), {"status"}) == "True",
                    .terminating = terminating,
                    .has_present_images = has_images_of(workload, pod),
                    .diagnosis = terminating ? Diagnosis() : diagnose(pod)};
}

void sort_worst_first(Pods& pods) {
  // A fault of the release that is rolling out says more than a worse one of the release that it replaces.
  std::ranges::sort(pods, std::greater(), [](const PodSummary& pod) {
    const Trouble trouble = pod.diagnosis.trouble;
    return std::tuple(trouble > Trouble::starting && pod.has_present_images, trouble, !pod.ready,
                      std::string_view(pod.name));
  });
}

Pods stuck_pods(const Json& stateful_set, const Pods& pods, bool is_proven) {
  const Json& strategy = base::at(stateful_set, {"spec", "updateStrategy"});
  const auto wanted = base::text(stateful_set, {"status", "updateRevision"});
  const auto established = base::text(stateful_set, {"status", "currentRevision"});
  if (wanted.empty() || base::text(strategy, {"type"}) == "OnDelete") return {};

  // Below this index a Pod comes back at the established revision. Without `rollingUpdate`, Kubernetes draws that line
  // at the number of Pods that still have it.
  const auto partition = base::at(strategy, {"rollingUpdate"}).is_object()
                             ? base::integer(strategy, {"rollingUpdate", "partition"})
                             : std::ranges::count_if(pods, [&](const PodSummary& pod) {
                                 return pod.owned && pod.ready && pod.revision == established;
                               });
  // While a new template's first Pod is not ready, it must not spread to a Pod that is only having a bad moment.
  const bool may_spread = is_proven || std::ranges::none_of(pods, [&](const PodSummary& pod) {
                            return pod.owned && !pod.ready && pod.revision == wanted;
                          });
  Pods stuck;
  for (const PodSummary& pod : pods) {
    // A Pod beyond the replicas is left to Kubernetes, since its claims may be deleted along with it.
    const auto index = index_in(stateful_set, pod);
    if (!pod.owned || pod.ready || pod.terminating || !index || pod.revision.empty() || pod.revision == wanted)
      continue;
    if (pod.revision != established || (*index >= partition && may_spread)) stuck.push_back(pod);
  }
  return stuck;
}

bool is_switched_off(const Json& node) { return base::text(kube::condition(node, "Ready"), {"status"}) == "Unknown"; }

bool is_ready_but_for(const Json& daemon_set, const Pods& pods, const std::set<std::string>& nodes_off) {
  const auto count = [&](std::string_view field) { return base::integer(daemon_set, {"status", field}); };
  std::set<std::string_view> served;
  std::set<std::string_view> revisions;
  for (const PodSummary& pod : pods) {
    if (!pod.owned || nodes_off.contains(pod.node)) continue;
    if (!pod.ready || pod.terminating) return false;
    served.insert(pod.node);
    revisions.insert(pod.revision);
  }
  // Kubernetes has already left a node that is off out of the desired number if the Pod does not tolerate its taint.
  const auto excused = std::ssize(nodes_off) - count("numberMisscheduled");
  const auto up = std::min(std::ssize(served), count("numberAvailable"));
  if (up == 0 || excused <= 0 || up + excused < count("desiredNumberScheduled")) return false;
  if (base::text(daemon_set, {"spec", "updateStrategy", "type"}) == "OnDelete") return true;
  if (revisions.size() != 1 || count("updatedNumberScheduled") < up) return false;

  // The status does not name the present revision. A Pod made from the present template has it; after a rollback there
  // may be none, and then the other revisions must be too few to account for the updated Pods.
  const auto generation = kube::annotation(daemon_set, "deprecated.daemonset.template.generation");
  std::int64_t others = 0;
  for (const PodSummary& pod : pods) {
    const bool is_served_revision = revisions.contains(pod.revision);
    if (pod.owned && !generation.empty() && pod.template_generation == generation) return is_served_revision;
    others += pod.owned && !is_served_revision ? 1 : 0;
  }
  return count("updatedNumberScheduled") > others;
}

std::string_view class_of_idle_claim(const Json& claim) {
  const bool is_idle = kube::kind_of(claim) == "PersistentVolumeClaim" && kube::api_version_of(claim) == "v1" &&
                       base::text(claim, {"status", "phase"}) == "Pending" && !kube::is_terminating(claim) &&
                       base::text(claim, {"spec", "volumeName"}).empty() &&
                       kube::annotation(claim, "volume.kubernetes.io/selected-node").empty();
  return is_idle ? base::text(claim, {"spec", "storageClassName"}) : "";
}

bool mounts_claim(const Json& pod, std::string_view claim) {
  return !kube::is_terminating(pod) &&
         std::ranges::any_of(base::items(pod, {"spec", "volumes"}), [&](const Json& each) {
           return base::text(each, {"persistentVolumeClaim", "claimName"}) == claim;
         });
}

}  // namespace plan
