#pragma once

#include <string>
#include <vector>

#include "policy/input.hpp"
#include "policy/placement.hpp"

namespace policy {

// A PropagationPolicy or a ClusterPropagationPolicy.
struct Propagation {
  const Source* source;
  std::string id;
  Placement placement;
  // The first of its `dependentOverrides` that does not exist. While there is one, the policy does nothing.
  std::string awaited_override;

  [[nodiscard]] const Json& spec() const { return base::at(source->object, {"spec"}); }
};

struct Candidate {
  const Propagation* policy;
  Exactness exactness;
};

// All propagation policies of an Input, which must outlive this.
class Propagations {
 public:
  // Throws base::Error if any is invalid.
  Propagations(const Input& input, const Fleet& fleet, Warnings& warnings);

  // The policies that select a template, the winner first.
  [[nodiscard]] std::vector<Candidate> candidates(const Json& object) const;
  [[nodiscard]] std::vector<Part> idle_selectors(const std::vector<Source>& templates) const {
    return index_.idle_selectors(templates);
  }

 private:
  std::vector<Propagation> policies_;
  SelectorIndex index_;
};

std::string_view why_it_lost(const Candidate& loser, const Candidate& winner);

}  // namespace policy
