#pragma once

#include "apply/pacing.hpp"
#include "base/metrics.hpp"
#include "controller/work_entry.hpp"
#include "status/events.hpp"
#include "store/store.hpp"

namespace controller {

// The name of the value in the store.
inline constexpr std::string_view kRecentRepairs = "repairs";

// Tells people what happened: in the log, in Events on the hub, in counters and in the list of recent repairs.
class Recorder {
 public:
  // `events` is null without a hub.
  Recorder(std::string cluster, store::Store& store, status::EventSink* events)
      : cluster_(std::move(cluster)), store_(store), events_(events) {}

  // `manifest` is null for an object that the Work lets go of.
  void record_result(const Revision& revision, const apply::Manifest* manifest, const Observation& seen);
  // `failures`: how many passes in a row have failed before this one.
  void record_verdict(const Revision& revision, const Observed& observed, const base::Json& before,
                      const base::Json& after, unsigned failures);
  void record_rollback(const std::string& work, const std::string& cause);
  void announce_rollback(const base::Json& work, const base::Json& status);
  // `before` and `after` are the object's entries in the Work's status.
  void record_reflection(const Revision& revision, const base::Json& live, const base::Json& before,
                         const base::Json& after);
  void record_rule_failures(const Revision& revision, const base::Json& live, const interpret::Reflection& reflection);

  // Zero if the object may be repaired now.
  [[nodiscard]] base::Duration rest_before_repair(const std::string& key) const {
    return pace_.wait_for(base::hash_text(key), base::Clock::now());
  }

 private:
  void record_repair(const Revision& revision, const apply::Manifest& manifest, const Observation& seen);
  void raise(base::Json subject, std::string_view component, std::string_view reason, std::string message);

  std::string cluster_;
  store::Store& store_;
  status::EventSink* events_;
  apply::RepairPace pace_;
  prometheus::Counter& repairs_ =
      base::metrics::counter("worksync_drift_repairs_total", "Edits and deletions in the member that were undone.");
  prometheus::Counter& recreations_ =
      base::metrics::counter("worksync_recreations_total", "Objects deleted and recreated for an immutable change.");
  prometheus::Counter& rollbacks_ =
      base::metrics::counter("worksync_rollbacks_total", "Revisions that were not ready in time, and were undone.");
};

// For a failure that goes on: true the first time, and then often enough that its Event does not expire.
constexpr bool is_time_to_remind(unsigned failures) { return failures % 32 == 0; }

}  // namespace controller
