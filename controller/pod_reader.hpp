#pragma once

#include "apply/member.hpp"
#include "controller/work_cache.hpp"
#include "plan/pods.hpp"

// The requests about what lies behind an object that is not ready: its Pods, their nodes, a claim's class.
namespace controller {

struct Background {
  // The worst comes first. Those on a node that is switched off are left out.
  plan::Pods pods;
  // The object is as ready as it can be: a DaemonSet but for nodes that are off, a claim that has no consumer yet.
  bool is_excused = false;
  // Only a change of the object itself can lead to another answer.
  bool is_final = false;
};

// Whether read_background() could find the object excused.
bool may_be_excused(const base::Json& live);
// For a workload, or for a claim that may be excused. Throws base::Error.
base::Task<Background> read_background(const apply::Member& member, const base::Json& live);

// The Pod's diagnosis as text, without the values of the Secrets that any Work holds or that the Pod is given.
base::Task<std::string> evidence_of(const apply::Member& member, WorkCache& cache, std::string ns, std::string pod,
                                    plan::Diagnosis diagnosis);

struct StuckPod {
  std::string ns;
  plan::PodSummary pod;
};
// Deletes the Pod unless it has changed since it was read, and logs the outcome.
base::Task<> delete_stuck_pod(const apply::Member& member, std::string work, StuckPod stuck);

}  // namespace controller
