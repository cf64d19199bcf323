#pragma once

#include <string>
#include <vector>

#include "policy/source.hpp"
#include "work/dependencies.hpp"

namespace policy {

// Finds in one cluster's Works what would keep a release from ever starting, or from going back.
class OrderChecker {
 public:
  // `made` is the Work that came of `source`, which must outlive this.
  void add(const Source& source, const Json& made);

  struct Findings {
    // A mistyped `depends-on` or `rollback-after`, and a cycle.
    Warnings mistakes;
    // A dependency that no Work brings. It may be the site's own object.
    Warnings doubts;
  };
  // About what was added since the last call.
  Findings take_findings();

 private:
  struct Node {
    kube::ObjectKey key;
    const Source* source;
    // Of the manifest within the source.
    std::string place;
    std::vector<work::Dependency> dependencies;

    [[nodiscard]] std::string pointer_to(std::string_view annotation) const;
  };
  // By the numbers of nodes_.
  using Edges = std::vector<std::vector<std::size_t>>;

  Edges resolve();
  void note_unresolved(const Node& node, const work::Dependency& dependency, const Node* near_miss);
  void note_cycle(const Edges& waits_for);

  std::vector<Node> nodes_;
  Findings findings_;
};

}  // namespace policy
