#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hub/heartbeats.hpp"
#include "hub/rollout.hpp"

namespace hub {

// What `fleet` keeps of the Clusters and Works that go by: a few bytes for each, and no manifest.
class FleetView {
 public:
  // `detailed`: also each Work's objects and cause.
  explicit FleetView(bool detailed) : detailed_(detailed) {}

  void see_cluster(const base::Json& cluster);
  void forget_cluster(const base::Json& cluster);
  void forget_clusters() { clusters_.clear(); }
  void see_work(const base::Json& work);
  void forget_work(const base::Json& work);
  void forget_works() { works_.clear(); }

  [[nodiscard]] std::vector<std::string> cluster_names() const;
  // What `--output json` prints.
  [[nodiscard]] base::Json report(const Heartbeats& heartbeats, base::WallTime now) const;

 private:
  struct Details {
    std::string objects;
    std::string cause;
  };
  struct SeenWork {
    RolloutState state = RolloutState::behind;
    std::unique_ptr<const Details> details;
  };
  using SeenWorks = std::map<std::string, SeenWork, std::less<>>;

  void add_works(base::Object& entry, const SeenWorks& works) const;

  bool detailed_;
  // For a cluster in push mode, which has no agent and no Lease, whether Karmada reaches it.
  std::map<std::string, std::optional<bool>, std::less<>> clusters_;
  // By namespace.
  std::map<std::string, SeenWorks, std::less<>> works_;
};

}  // namespace hub
