#pragma once

#include <functional>
#include <vector>

#include "policy/matching.hpp"
#include "policy/references.hpp"
#include "policy/source.hpp"

namespace policy {

// A fleet's policies follow Karmada to the letter. A site's Registry override is a mirror, and reaches every image.
enum class Author : std::uint8_t { fleet, site };

// One entry of one of a rule's seven lists.
struct Overrider {
  // Such as "labelsOverrider".
  std::string_view name;
  Part entry;
  void (*change)(Json& object, const Json& entry);

  // Throws base::Error naming the policy and the entry.
  void apply(Json& object) const;
};

// A rule's `overriders` in the order in which they run. Throws base::Error on an invalid one.
std::vector<Overrider> read_overriders(const Part& overriders, Author author);

struct Rule {
  // Counted from 1 within its policy.
  std::size_t number;
  ClusterAffinity target;
  Part written;
  Author author;
  // Those of its `overriders`. If there are any, the overriders are read for each site, and the list below is empty.
  std::vector<Blank> blanks;
  std::vector<Overrider> overriders;

  [[nodiscard]] const Source& policy() const { return written.source(); }
};

// All OverridePolicies and ClusterOverridePolicies of an Input, which must outlive this.
class Overrides {
 public:
  // Throws base::Error if any is invalid.
  Overrides(const std::vector<Source>& policies, Author author);

  // Visits the rules of the policies that select the object, in the order in which they run, whatever cluster they
  // are for. The visitor applies them: what the cluster-wide policies change decides which namespaced ones select it.
  void for_each_rule(const Json& object, const std::function<void(const Rule&)>& visit) const;

 private:
  struct Group {
    SelectorIndex index;
    std::vector<std::vector<Rule>> rules;
  };

  Group cluster_wide_;
  Group namespaced_;
};

}  // namespace policy
