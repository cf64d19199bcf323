#include "status/inventory.hpp"

#include <algorithm>
#include <vector>

#include "kube/object.hpp"

namespace status {
namespace {

using base::Json;
using kube::Quantity;
using Totals = boost::container::flat_map<std::string, Quantity, std::less<>>;

void count_pod(Totals& totals, const kube::Amounts& requests) {
  for (const auto& [resource, amount] : requests) totals[resource] += kube::quantity_of(resource, amount);
  totals["pods"] += Quantity::from_units(1);
}

Quantity total_of(const Totals& totals, std::string_view resource) {
  const auto found = totals.find(resource);
  return found == totals.end() ? Quantity() : found->second;
}

void put_totals(Json& summary, std::string_view key, const Totals& totals) {
  for (const auto& [resource, total] : totals) base::ensure(summary, {key, resource}) = total.text();
}

// For each resource that the models name, the least amount of each grade.
using GradeFloors = std::map<std::string_view, std::vector<Quantity>>;

GradeFloors grade_floors(const base::Array& models) {
  GradeFloors floors;
  for (std::size_t grade = 0; grade < models.size(); ++grade) {
    for (const auto& range : base::items(models[grade], {"ranges"})) {
      auto& floor = floors.try_emplace(base::text(range, {"name"}), models.size()).first->second;
      floor[grade] = Quantity::of(base::at(range, {"min"})).value_or(Quantity());
    }
  }
  return floors;
}

// The place in the models of the grade that the Node's scarcest free resource reaches.
std::optional<std::size_t> grade_of(const GradeFloors& floors, const Totals& allocatable, const Totals& used) {
  if (!used.empty() && total_of(used, "pods") >= total_of(allocatable, "pods")) return std::nullopt;
  std::optional<std::size_t> lowest;
  for (const auto& [resource, floor] : floors) {
    Quantity free = total_of(allocatable, resource);
    if (allocatable.contains(resource)) free -= total_of(used, resource);
    std::size_t reached = floor.size();
    while (reached > 0 && floor[reached - 1] > free) --reached;
    if (reached == 0) return std::nullopt;
    lowest = std::min(lowest.value_or(reached), reached - 1);
  }
  return lowest;
}

}  // namespace

void Inventory::put_node(const Json& node) {
  Node now{.ready = base::text(kube::condition(node, "Ready"), {"status"}) == "True"};
  const auto& allocatable = base::fields(node, {"status", "allocatable"});
  now.allocatable.reserve(allocatable.size());
  for (const auto& [resource, value] : allocatable) {
    if (const auto quantity = Quantity::of(value)) now.allocatable.emplace(resource, *quantity);
  }
  const auto [place, added] = nodes_.try_emplace(base::hash_text(kube::name_of(node)));
  if (added || place->second != now) summary_ = nullptr;
  place->second = std::move(now);
}

void Inventory::remove_node(const Json& node) {
  nodes_.erase(base::hash_text(kube::name_of(node)));
  summary_ = nullptr;
}

void Inventory::clear_nodes() {
  nodes_.clear();
  summary_ = nullptr;
}

void Inventory::put_pod(const Json& pod) {
  const auto phase = base::text(pod, {"status", "phase"});
  if (phase == "Succeeded" || phase == "Failed") return remove_pod(pod);
  const Id id = base::hash_text(kube::uid_of(pod));
  const auto node_name = base::text(pod, {"spec", "nodeName"});
  const Id node = node_name.empty() ? 0 : base::hash_text(node_name);
  kube::Amounts asked = kube::pod_requests(pod);
  if (const auto known = pods_.find(id); known != pods_.end()) {
    if (known->second.node == node && known->second.requests->first == asked) return;
    remove_pod(pod);
  }
  const auto requests = requests_.try_emplace(std::move(asked)).first;
  ++requests->second;
  pods_.emplace(id, Pod{.node = node, .requests = requests});
  summary_ = nullptr;
}

void Inventory::remove_pod(const Json& pod) {
  const auto known = pods_.find(base::hash_text(kube::uid_of(pod)));
  if (known == pods_.end()) return;
  if (--known->second.requests->second == 0) requests_.erase(known->second.requests);
  pods_.erase(known);
  summary_ = nullptr;
}

void Inventory::clear_pods() {
  pods_.clear();
  requests_.clear();
  summary_ = nullptr;
}

Json Inventory::node_summary() const {
  base::Object summary;
  if (!nodes_.empty()) summary["totalNum"] = std::ssize(nodes_);
  const auto ready = std::ranges::count_if(nodes_, [](const auto& each) { return each.second.ready; });
  if (ready > 0) summary["readyNum"] = ready;
  return summary;
}

const Json& Inventory::resource_summary(const base::Array& models) {
  if (summary_.is_null() || models != summary_models_) {
    summary_ = summarize(models);
    summary_models_ = models;
  }
  return summary_;
}

Json Inventory::summarize(const base::Array& models) const {
  std::map<Id, Totals> used;
  for (const auto& [id, pod] : pods_) count_pod(used[pod.node], pod.requests->first);
  Totals allocated;
  for (const auto& [node, totals] : used) {
    if (node == 0) continue;
    for (const auto& [resource, total] : totals) allocated[resource] += total;
  }

  const GradeFloors floors = grade_floors(models);
  std::vector<std::int64_t> graded(models.size());
  Totals allocatable;
  for (const auto& [id, node] : nodes_) {
    for (const auto& [resource, quantity] : node.allocatable) allocatable[resource] += quantity;
    if (const auto grade = grade_of(floors, node.allocatable, used[id])) ++graded[*grade];
  }

  Json summary = base::Object();
  put_totals(summary, "allocatable", allocatable);
  put_totals(summary, "allocated", allocated);
  put_totals(summary, "allocating", used[0]);
  base::Array modelings;
  for (std::size_t i = 0; i < models.size(); ++i) {
    modelings.emplace_back(base::Object{{"grade", base::integer(models[i], {"grade"})}, {"count", graded[i]}});
  }
  if (!modelings.empty()) base::ensure(summary, {"allocatableModelings"}) = std::move(modelings);
  return summary;
}

}  // namespace status
