#include "status/cluster_status.hpp"

#include <algorithm>

#include "base/metrics.hpp"
#include "kube/quantity.hpp"
#include "status/work_status.hpp"

namespace status {
namespace {

using base::Json;

Condition apis_condition(std::size_t count, bool complete) {
  constexpr std::string_view kType = "CompleteAPIEnablements";
  if (count == 0) return {kType, false, "Empty", "collected empty APIEnablements from the cluster"};
  if (complete) return {kType, true, "Complete", "collected complete APIEnablements from the cluster"};
  return {kType, false, "Partial", fmt::format("might collect partial APIEnablements({}) from the cluster", count)};
}

bool same_quantities(const Json& left, const Json& right) {
  return base::fields(left).size() == base::fields(right).size() &&
         std::ranges::all_of(base::fields(left), [&](const auto& each) {
           return kube::Quantity::of(each.value()) == kube::Quantity::of(base::at(right, {each.key()}));
         });
}

void put_resources(Json& status, Json summary) {
  Json& reported = base::ensure(status, {"resourceSummary"});
  for (const std::string_view key : {"allocatable", "allocated", "allocating"}) {
    Json* totals = base::find(summary, {key});
    if (totals != nullptr && same_quantities(*totals, base::at(reported, {key}))) *totals = base::at(reported, {key});
  }
  reported = std::move(summary);
}

}  // namespace

Probe probe_result(int code) {
  if (code == 200) return Probe::ready;
  return code > 200 && code <= 206 ? Probe::not_ready : Probe::unreachable;
}

void Damper::observe(Probe probe, base::Clock::time_point now) {
  const bool ready = probe == Probe::ready;
  if (latest_ && (*latest_ == Probe::ready) != ready) flipped_at_ = now;
  latest_ = probe;
  lasted_ = !flipped_at_ || now - *flipped_at_ >= (ready ? success_threshold_ : failure_threshold_);
}

std::optional<Probe> Damper::verdict(std::string_view reported) const {
  const bool moves = !reported.empty() && (reported == "True") != (latest_ == Probe::ready);
  return moves && !lasted_ ? std::nullopt : latest_;
}

void put_readiness(Json& status, Probe probe, base::WallTime now) {
  Condition ready{"Ready", true, "ClusterReady", "cluster is healthy and ready to accept workloads"};
  if (probe == Probe::not_ready) {
    ready = {"Ready", false, "ClusterNotReady", "cluster is reachable but health endpoint responded without ok"};
  } else if (probe == Probe::unreachable) {
    ready = {"Ready", false, "ClusterNotReachable", "cluster is not reachable"};
  }
  put_work_condition(status, ready, 0, base::timestamp(now));
}

void put_facts(Json& status, MemberFacts facts, base::WallTime now) {
  if (!facts.version.empty()) base::ensure(status, {"kubernetesVersion"}) = facts.version;
  put_work_condition(status, apis_condition(facts.apis.size(), facts.apis_complete), 0, base::timestamp(now));
  if (!facts.apis.empty()) base::ensure(status, {"apiEnablements"}) = std::move(facts.apis);
  if (!facts.nodes.is_null()) base::ensure(status, {"nodeSummary"}) = std::move(facts.nodes);
  if (!facts.resources.is_null()) put_resources(status, std::move(facts.resources));
}

bool says_ready(const Json& status) { return base::text(find_condition(status, "Ready"), {"status"}) == "True"; }

void export_cluster_metrics(const std::string& cluster, const Json& status) {
  const base::metrics::Labels labels{{"member_cluster", cluster}};
  const auto set = [&](const char* name, const char* help, base::Path path) {
    const auto value = kube::Quantity::of(base::at(status, path)).value_or(kube::Quantity());
    base::metrics::gauge(name, help, labels).Set(value.approximate());
  };
  base::metrics::gauge("cluster_ready_state", "1 if the cluster is Ready.", labels).Set(says_ready(status) ? 1 : 0);
  set("cluster_node_number", "Nodes in the cluster.", {"nodeSummary", "totalNum"});
  set("cluster_ready_node_number", "Nodes that are Ready.", {"nodeSummary", "readyNum"});
  set("cluster_cpu_allocatable_number", "Cores that Nodes offer.", {"resourceSummary", "allocatable", "cpu"});
  set("cluster_cpu_allocated_number", "Cores that scheduled Pods request.", {"resourceSummary", "allocated", "cpu"});
  set("cluster_memory_allocatable_bytes", "Memory that Nodes offer.", {"resourceSummary", "allocatable", "memory"});
  set("cluster_memory_allocated_bytes", "Memory that scheduled Pods request.",
      {"resourceSummary", "allocated", "memory"});
  set("cluster_pod_allocatable_number", "Pods that Nodes have room for.", {"resourceSummary", "allocatable", "pods"});
  set("cluster_pod_allocated_number", "Scheduled Pods that have not finished.",
      {"resourceSummary", "allocated", "pods"});
}

}  // namespace status
