#pragma once

#include "release/state.hpp"
#include "status/readiness.hpp"

namespace plan {

// How a Work fares. `status`, `fleet` and the metrics each put this into words of their own.
struct Standing {
  // Of the newest revision. `applied`: its agent reports no readiness. `broken`: it is applied, and has failed since.
  enum class Phase : std::uint8_t { pending, failed, applied, progressing, broken, ready, deleting };
  enum class Deletion : std::uint8_t { none, blocked, failed, awaits_finalizers };

  Phase phase = Phase::pending;
  release::Hold blocked_by = release::Hold::none;
  Deletion deletion = Deletion::none;
  // These are about the revision that was last judged, which may not be the newest.
  status::Readiness::State readiness = status::Readiness::State::unknown;
  bool rolled_back = false;
  bool out_of_scope = false;
};

// Of `work`, only the metadata and `spec.suspendDispatching` are read.
Standing classify(const base::Json& work, const base::Json& status);

// For a store that knows nothing of a Work: what its status says is in force. `newest` is the release of its spec.
release::InForce infer_in_force(const base::Json& work, const base::Json& status, const release::ReleasePtr& newest);

}  // namespace plan
