#pragma once

#include <string>
#include <vector>

#include "policy/holdings.hpp"
#include "policy/marks.hpp"
#include "policy/options.hpp"
#include "policy/propagation.hpp"
#include "policy/references.hpp"

namespace policy {

// Where one template goes and why. There is one for every template, also for those that go nowhere.
struct Binding {
  const Source* source = nullptr;
  std::vector<Blank> blanks;
  std::vector<Candidate> candidates;
  // The policy that claimed it, if any.
  const Propagation* policy = nullptr;
  Shares shares;
  // The workloads that take it along.
  std::vector<const Binding*> required_by;
  // A Namespace that goes to every cluster by itself.
  bool automatic = false;
  // No policy selects it, and all such go to every cluster.
  bool unclaimed = false;
  // Why neither a policy nor that rule can send it anywhere, or empty.
  std::string_view barred;
  // The type, name and id of its ResourceBinding or ClusterResourceBinding. Null if it has none.
  Json header;
  std::string id;

  [[nodiscard]] bool reaches(std::string_view cluster) const;
  // The cluster has it, or a workload that needs it, and that workload's share of the replicas has come to 0.
  [[nodiscard]] bool stays_at_zero(std::string_view cluster, const Holdings& held) const;
  [[nodiscard]] bool overwrites() const;
  [[nodiscard]] bool preserves() const;
  [[nodiscard]] bool suspended_on(std::string_view cluster) const;

  // The template as overrides find it: claimed, and with this cluster's share of the replicas. `manifest` is the
  // template with this cluster's values in it.
  [[nodiscard]] Json manifest_for(std::string_view cluster, Json manifest) const;
  // The ResourceBinding or ClusterResourceBinding.
  [[nodiscard]] Json object() const;
};

// In the order of the input's templates. Its elements point at each other, so move the list and do not copy it.
std::vector<Binding> bind_templates(const Input& input, const Propagations& policies, const Fleet& fleet,
                                    const KnownIds& known, const RenderOptions& options);

}  // namespace policy
