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
};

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

// A propagation policy's `placement`, worked out for a fleet.
class Placement {
 public:
  // Throws base::Error if it is invalid, or needs the clusters' free capacity.
  Placement(const Part& placement, const Fleet& fleet, Warnings& warnings);

  [[nodiscard]] Shares share_out(const Source& source) const;
  // Why no cluster gets a share of it. Empty if one does, or if one that nobody listed may.
  [[nodiscard]] std::string_view why_nowhere(const Source& source) const;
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

  void read_terms(const Part& placement);
  void read_division(const Part& scheduling);
  [[nodiscard]] std::vector<Json> named_but_unknown(const Fleet& fleet) const;
  [[nodiscard]] std::string untolerated_taint(const Json& cluster) const;
  void choose_among(const std::vector<const Json*>& clusters);
  // Negative completions: there are none.
  [[nodiscard]] Shares divide(std::int64_t replicas, std::int64_t completions, bool last_name_first) const;

  std::vector<Term> terms_;
  std::vector<Weight> weights_;
  base::Array tolerations_;
  bool divides_ = false;
  bool fits_no_cluster_ = false;
  std::size_t term_in_use_ = 0;
  // The clusters that fit, with their weights.
  Counts chosen_;
  std::string only_;
  // Templates have few distinct counts, and dealing takes time for each cluster.
  mutable std::map<std::tuple<std::int64_t, std::int64_t, bool>, Shares> divisions_;
};

}  // namespace policy
