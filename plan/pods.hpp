#pragma once

#include <optional>

#include "plan/evidence.hpp"

// What a workload's Pods say that its own status does not.
namespace plan {

// The little that is kept of a Pod while a list goes by.
struct PodSummary {
  std::string name;
  std::string uid;
  std::string version;
  // The node that it is on, or is meant for.
  std::string node;
  // The labels `controller-revision-hash` and `pod-template-generation`.
  std::string revision;
  std::string template_generation;
  // The workload itself is its controller.
  bool owned = false;
  bool ready = false;
  bool terminating = false;
  // Its images are those of the workload's present template.
  bool has_present_images = false;
  Diagnosis diagnosis;
};
using Pods = std::vector<PodSummary>;

// Whether it is one of Kubernetes' own kinds that run Pods.
bool is_workload(const base::Json& live);
// Whether its status says that it has any.
bool has_pods(const base::Json& workload);
// A label selector that finds at least the workload's Pods.
std::string pod_labels_of(const base::Json& workload);
// Empty if the Pod is not the workload's. Throws base::Error for a selector that Kubernetes would reject.
std::optional<PodSummary> summarize_pod(const base::Json& workload, const base::Json& pod);

// Puts first the Pod that best explains why the workload is not ready.
void sort_worst_first(Pods& pods);

// The Pods of a StatefulSet that are not ready and are of a revision that it no longer wants. Kubernetes waits for such
// a Pod to become ready before it replaces it. `is_proven`: the present template has been ready before.
Pods stuck_pods(const base::Json& stateful_set, const Pods& pods, bool is_proven);

// The node's kubelet has stopped reporting. One that reports NotReady may have been broken by the very release.
bool is_switched_off(const base::Json& node);
// Whether a DaemonSet is rolled out and available on every node but these.
bool is_ready_but_for(const base::Json& daemon_set, const Pods& pods, const std::set<std::string>& nodes_off);

// The name of the claim's StorageClass, if the claim is pending and nothing has begun to bind it. Otherwise empty.
std::string_view class_of_idle_claim(const base::Json& claim);
bool mounts_claim(const base::Json& pod, std::string_view claim);

}  // namespace plan
