#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "hub/heartbeats.hpp"
#include "hub/listing.hpp"

namespace hub {

// What `fleet` keeps of the Clusters and Works that go by: a few bytes for each, and no manifest.
class FleetView {
 public:
  // `detailed`: also each Work's objects and cause, and each set's history.
  explicit FleetView(bool detailed) : detailed_(detailed) {}

  void see_cluster(const base::Json& cluster);
  void forget_cluster(const base::Json& cluster);
  void forget_clusters() { clusters_.clear(); }
  void see_work(const base::Json& work);
  void forget_work(const base::Json& work);
  void forget_works() { spaces_.clear(); }

  [[nodiscard]] std::vector<std::string> cluster_names() const;
  // For a reader that has left out the members of sets. True if the site's lists tell how those fare, and they are then
  // counted. Else they must be read.
  bool count_members_by_lists(std::string_view cluster);
  // What `--output json` prints.
  [[nodiscard]] base::Json report(const Heartbeats& heartbeats, base::WallTime now) const;

 private:
  // By RolloutState.
  using Counts = std::array<std::int64_t, kRolloutStates.size()>;
  struct Details {
    std::string objects;
    std::string cause;
  };
  struct SeenWork {
    RolloutState state = RolloutState::behind;
    std::unique_ptr<const Details> details;
  };
  struct SeenList {
    release::Report verdict;
    // Only where the members have to stand in for a verdict.
    std::optional<release::List> list;
    base::Array history;
    // Empty if only the members themselves can tell.
    std::optional<Counts> members;
  };
  struct Space {
    std::map<std::string, SeenWork, std::less<>> works;
    // By set.
    std::map<std::string, SeenList, std::less<>> lists;
    bool is_counted_by_lists = false;
  };
  struct SeenCluster {
    // For a cluster in push mode, which has no agent and no Lease, whether Karmada reaches it.
    std::optional<bool> reached;
    std::string agent_version;
  };

  void add_works(base::Object& entry, const Space& space) const;
  void add_releases(base::Object& entry, const Space& space) const;

  bool detailed_;
  std::map<std::string, SeenCluster, std::less<>> clusters_;
  // By namespace.
  std::map<std::string, Space, std::less<>> spaces_;
};

}  // namespace hub
