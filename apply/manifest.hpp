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
  bool out_of_scope = false;
  // The problem is in the site's overrides, and may be fixed without a new revision.
  bool override_failed = false;
  // The site's overrides that changed it.
  std::vector<std::string> overridden_by;
  // Of a Job or a hook's Pod: a hash of what the hub asks to be run. Otherwise 0.
  std::uint64_t run = 0;
  // It runs anew in each release, and is ready only once it has succeeded.
  bool is_hook_run = false;

  // `earlier`: the Work's newest revision has changed or dropped this manifest. `waiting`: only the newest revision
  // has it, and that is not in force yet.
  enum class Age : std::uint8_t { newest, earlier, waiting };
  Age age = Age::newest;
  // The highest that the hub is known to have sent for its object.
  std::int64_t template_generation = 0;

  // Gives it a namespace if the kind needs one, and none if not.
  void fit_scope(const kube::Resource& resource);
  [[nodiscard]] bool uses(Strategy strategy) const { return controls.strategy == strategy; }
  [[nodiscard]] std::string describe() const;
};

// Changes a stamped manifest, as a site's overrides do, and names those that changed it. Throws base::Error.
using Customize = std::function<std::vector<std::string>(base::Json&)>;

// Why this does not name an object, or empty.
std::string identity_problem(const base::Json& manifest);

// The manifests of a Work's `workload`, stamped and customized, in the order in which to apply them.
std::vector<Manifest> prepare(base::Json workload, const work::Owner& owner, const Customize& customize);

inline bool is_job(const kube::ObjectKey& key) { return key.kind == "Job" && key.group == "batch"; }

inline bool runs_to_completion(const kube::ObjectKey& key) {
  return is_job(key) || (key.kind == "Pod" && key.group.empty());
}
// Its kind is served by a CRD or an aggregated server, so an operator may have to finalize it.
inline bool is_custom(const kube::ObjectKey& key) { return !kube::is_built_in_group(key.group); }

// What others depend on has a lower rank: it is applied first and deleted last.
int rank(const kube::ObjectKey& key);

}  // namespace apply
