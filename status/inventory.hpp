#pragma once

#include <cstdint>
#include <map>
#include <unordered_map>

#include "base/json.hpp"
#include "kube/pod_resources.hpp"

namespace status {

// The member's Nodes and Pods, each as its few numbers.
class Inventory {
 public:
  Inventory() = default;
  Inventory(const Inventory&) = delete;
  Inventory& operator=(const Inventory&) = delete;

  void put_node(const base::Json& node);
  void remove_node(const base::Json& node);
  void clear_nodes();
  void put_pod(const base::Json& pod);
  void remove_pod(const base::Json& pod);
  void clear_pods();

  // A Cluster's `status.nodeSummary`.
  [[nodiscard]] base::Json node_summary() const;
  // The Cluster's `status.resourceSummary`, given its `spec.resourceModels`. Worked out again only after a change.
  const base::Json& resource_summary(const base::Array& models);

 private:
  // Names and UIDs are kept as hashes.
  using Id = std::uint64_t;
  using Quantities = boost::container::flat_map<std::string, kube::Quantity, std::less<>>;
  // Replicas ask for the same, so each distinct request is stored once, with the number of its Pods.
  using Requests = std::map<kube::Amounts, std::size_t>;

  struct Node {
    Quantities allocatable;
    bool ready = false;
    bool operator==(const Node&) const = default;
  };
  struct Pod {
    // 0 until it is scheduled.
    Id node = 0;
    Requests::iterator requests;
  };

  [[nodiscard]] base::Json summarize(const base::Array& models) const;

  std::map<Id, Node> nodes_;
  std::unordered_map<Id, Pod> pods_;
  Requests requests_;
  // Null after a change.
  base::Json summary_;
  base::Array summary_models_;
};

}  // namespace status
