#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "policy/matching.hpp"

namespace policy {

struct Fleet {
  std::vector<Json> clusters;
  // False if nobody listed the clusters. Each one that a placement names is then taken to exist.
  bool complete = true;
  // If not empty, shares are kept only for the cluster of this name, which must be the first.
  std::string only;
  // For each cluster with a NoSchedule taint, the templates that it has already. The taint does not evict those.
  std::map<std::string, std::set<const Source*>> residents;
};

bool has_no_schedule_taint(const Json& cluster);

// By cluster name.
using Counts = std::map<std::string, std::int64_t, std::less<>>;

// Webster's method. The last tie goes to the first name, or the last. A share may be 0.
Counts deal(std::int64_t total, const Counts& weights, bool last_name_first);

struct Shares {
  // An entry for each cluster that gets the object.
  Counts replicas;
  // Of a divided Job.
  Counts completions;
  bool divided = false;
};

// A propagation policy's `placement`, worked out for a fleet, which must outlive it.
class Placement {
 public:
  // Throws base::Error if it is invalid, or needs the clusters' free capacity.
  Placement(const Part& placement, const Fleet& fleet, Warnings& warnings);

  [[nodiscard]] Shares share_out(const Source& source) const;
  // False if a cluster that nobody listed may fit.
  [[nodiscard]] bool fits_no_cluster(const Source& source) const { return choice_for(source).fits_no_cluster; }
  // Whether the cluster takes part in dividing the template's replicas, even if its share comes to 0.
  [[nodiscard]] bool has_weight(const Source& source, std::string_view cluster) const;
  [[nodiscard]] bool excludes(std::string_view cluster) const;
  // For a cluster that has no share.
  [[nodiscard]] std::string why_left_out(const Json& cluster) const;

 private:
  struct Term {
    std::string name;
    ClusterAffinity affinity;
  };
  struct Weight {
    ClusterAffinity affinity;
    std::int64_t weight;
  };
  struct Choice {
    std::size_t term_in_use = 0;
    // The clusters that fit, with their weights.
    Counts clusters;
    bool fits_no_cluster = false;
    // Templates have few distinct counts, and dealing takes time for each cluster.
    std::map<std::tuple<std::int64_t, std::int64_t, bool>, Shares> divisions;
  };
  using Names = std::set<std::string_view>;

  void read_terms(const Part& placement);
  void read_division(const Part& scheduling);
  [[nodiscard]] std::vector<Json> named_but_unknown(const Fleet& fleet) const;
  [[nodiscard]] std::string untolerated_taint(const Json& cluster, bool is_resident) const;
  // `resident_in` names the clusters whose NoSchedule taints do not count.
  [[nodiscard]] Choice choose(const Names& resident_in) const;
  Choice& choice_for(const Source& source) const;
  // Negative completions: there are none.
  [[nodiscard]] Shares divide(const Counts& weights, std::int64_t replicas, std::int64_t completions,
                              bool last_name_first) const;

  const Fleet* fleet_;
  std::vector<Term> terms_;
  std::vector<Weight> weights_;
  base::Array tolerations_;
  bool divides_ = false;
  // Only the fleet's first cluster needs a look.
  bool alone_ = false;
  // The clusters that are taken to exist because the placement names them.
  std::vector<Json> presumed_;
  // By the argument of choose().
  mutable std::map<Names, Choice> choices_;
};

}  // namespace policy
