#include "status/cluster_status.hpp"

#include <algorithm>

#include "kube/metrics.hpp"
#include "kube/quantity.hpp"

namespace status {
namespace {

using kube::Json;

struct ClusterCondition {
  std::string_view type;
  bool holds = false;
  std::string_view reason;
  std::string_view message;
};

void put_cluster_condition(Json& status, const ClusterCondition& wanted, kube::WallTime now) {
  Json& list = kube::ensure(status, {"conditions"});
  auto& conditions = list.is_array() ? list.get_array() : list.emplace_array();
  auto* found = std::ranges::find(conditions, wanted.type, [](const Json& each) { return kube::text(each, {"type"}); });
  auto& condition = (found != conditions.end() ? *found : conditions.emplace_back(kube::Object())).get_object();
  const char* value = wanted.holds ? "True" : "False";
  condition["type"] = wanted.type;
  if (condition["status"] != value) condition["lastTransitionTime"] = kube::timestamp(now);
  condition["status"] = value;
  condition["reason"] = wanted.reason;
  condition["message"] = wanted.message;
}

void put_apis(Json& status, kube::Array apis, bool complete, kube::WallTime now) {
  constexpr std::string_view kType = "CompleteAPIEnablements";
  if (apis.empty()) {
    return put_cluster_condition(status, {kType, false, "Empty", "collected empty APIEnablements from the cluster"},
                                 now);
  }
  if (complete) {
    put_cluster_condition(status, {kType, true, "Complete", "collected complete APIEnablements from the cluster"}, now);
  } else {
    const auto message = fmt::format("might collect partial APIEnablements({}) from the cluster", apis.size());
    put_cluster_condition(status, {kType, false, "Partial", message}, now);
  }
  kube::ensure(status, {"apiEnablements"}) = std::move(apis);
}

bool same_quantities(const Json& left, const Json& right) {
  return kube::fields(left).size() == kube::fields(right).size() &&
         std::ranges::all_of(kube::fields(left), [&](const auto& each) {
           return kube::Quantity::of(each.value()) == kube::Quantity::of(kube::at(right, {each.key()}));
         });
}

void put_resources(Json& status, Json summary) {
  Json& reported = kube::ensure(status, {"resourceSummary"});
  for (const std::string_view key : {"allocatable", "allocated", "allocating"}) {
    Json* totals = kube::find(summary, {key});
    if (totals != nullptr && same_quantities(*totals, kube::at(reported, {key}))) *totals = kube::at(reported, {key});
  }
  reported = std::move(summary);
}

}  // namespace

Probe probe_result(int code) {
  if (code == 200) return Probe::ready;
  return code > 200 && code <= 206 ? Probe::not_ready : Probe::unreachable;
}

void Damper::observe(Probe probe, kube::Clock::time_point now) {
  const bool ready = probe == Probe::ready;
  if (latest_ && (*latest_ == Probe::ready) != ready) flipped_at_ = now;
  latest_ = probe;
  lasted_ = !flipped_at_ || now - *flipped_at_ >= (ready ? success_threshold_ : failure_threshold_);
}

std::optional<Probe> Damper::verdict(std::string_view reported) const {
  const bool moves = !reported.empty() && (reported == "True") != (latest_ == Probe::ready);
  return moves && !lasted_ ? std::nullopt : latest_;
}

void put_readiness(Json& status, Probe probe, kube::WallTime now) {
  ClusterCondition ready{"Ready", true, "ClusterReady", "cluster is healthy and ready to accept workloads"};
  if (probe == Probe::not_ready) {
    ready = {"Ready", false, "ClusterNotReady", "cluster is reachable but health endpoint responded without ok"};
  } else if (probe == Probe::unreachable) {
    ready = {"Ready", false, "ClusterNotReachable", "cluster is not reachable"};
  }
  put_cluster_condition(status, ready, now);
}

void put_facts(Json& status, MemberFacts facts, kube::WallTime now) {
  if (!facts.version.empty()) kube::ensure(status, {"kubernetesVersion"}) = facts.version;
  put_apis(status, std::move(facts.apis), facts.apis_complete, now);
  if (!facts.nodes.is_null()) kube::ensure(status, {"nodeSummary"}) = std::move(facts.nodes);
  if (!facts.resources.is_null()) put_resources(status, std::move(facts.resources));
}

bool says_ready(const Json& status) {
  return std::ranges::any_of(kube::items(status, {"conditions"}), [](const Json& each) {
    return kube::text(each, {"type"}) == "Ready" && kube::text(each, {"status"}) == "True";
  });
}

void export_cluster_metrics(const std::string& cluster, const Json& status) {
  const kube::metrics::Labels labels{{"member_cluster", cluster}};
  const auto set = [&](const char* name, const char* help, kube::Path path) {
    const auto value = kube::Quantity::of(kube::at(status, path)).value_or(kube::Quantity());
    kube::metrics::gauge(name, help, labels).Set(value.approximate());
  };
  kube::metrics::gauge("cluster_ready_state", "1 if the cluster is Ready.", labels).Set(says_ready(status) ? 1 : 0);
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
