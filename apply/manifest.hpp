#pragma once

#include <functional>
#include <string>
#include <vector>

#include "apply/controls.hpp"
#include "kube/discovery.hpp"
#include "kube/object.hpp"
#include "work/stamp.hpp"

namespace apply {

// One entry of a Work, made ready to be written.
struct Manifest {
  std::size_t ordinal = 0;
  base::Json object;
  kube::ObjectKey key;
  Controls controls;
  // False if it does not even say which object it is.
  bool identified = false;
  // Why it cannot be applied, or empty.
  std::string problem;

  // Gives it a namespace if the kind needs one, and none if not.
  void fit_scope(const kube::Resource& resource);
  [[nodiscard]] bool uses(Strategy strategy) const { return controls.strategy == strategy; }
  [[nodiscard]] std::string describe() const;
};

// Changes a stamped manifest, as a site's overrides do. Throws base::Error.
using Customize = std::function<void(base::Json&)>;

// Why this does not name an object, or empty.
std::string identity_problem(const base::Json& manifest);

// The Work's manifests, stamped and customized, in the order in which to apply them.
std::vector<Manifest> prepare(base::Json work, const work::Owner& owner, const Customize& customize);

// Its kind is served by a CRD or an aggregated server, so an operator may have to finalize it.
bool is_custom(const kube::ObjectKey& key);

// What others depend on has a lower rank: it is applied first and deleted last.
int rank(const kube::ObjectKey& key);

}  // namespace apply
