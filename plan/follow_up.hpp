#pragma once

#include "base/json.hpp"
#include "base/time.hpp"
#include "plan/evidence.hpp"

namespace plan {

// How long an operator gets to react to a write before its last word counts again.
inline constexpr base::Duration kPatienceWithOperators = std::chrono::seconds(10);

// An object's readiness can change while the object does not: time passes, or something happens to its Pods. This says
// when to look again. The times are not stored, so after a restart a pending look is due, and a doubt starts afresh.
struct FollowUp {
  using Time = base::Clock::time_point;

  // Hashes, as of the last look: of the object's UID and generation, and of the manifest that had been written.
  std::uint64_t spec = 0;
  std::uint64_t manifest = 0;
  // A hash of the status that the object had when we changed its spec. 0 once the status counts.
  std::uint64_t stale_status = 0;
  // When the doubt began, or when the workload last changed.
  Time since;
  Time due;
  bool pending = false;
  // What the evidence in the object's readiness is about.
  Trouble trouble = Trouble::none;

  [[nodiscard]] bool is_due(Time now) const { return pending && now >= due; }
  // Says whether the spec is another than at the last call.
  bool note_spec(const base::Json& live);

  struct Write {
    // Of the manifest that was last written; 0 if none was.
    std::uint64_t manifest_hash = 0;
    bool in_this_pass = false;
    // The Work's status already has an entry for the object.
    bool was_reported = false;
  };
  // For each look at a custom object: whether its status, or its lack of one, may still be about an earlier spec.
  bool doubts_status(const base::Json& live, bool has_status_subresource, const Write& write, Time now);
  void await_operator();

  // For each look at an unready workload or claim. Reads grow rarer for as long as the object does not change.
  void await_pods(bool has_changed, bool were_read, Time now);
  // For an object that is ready only while something else stays as it is.
  void await_long(Time now);
  // The workload has been unready and unchanged for so long that even a Pod that is only starting is news.
  [[nodiscard]] bool is_stuck(Time now) const;
};

}  // namespace plan
