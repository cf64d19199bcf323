#pragma once

#include <functional>

#include "release/state.hpp"

// The one decision on what may be written and deleted. The agent and `diff` both ask here.
namespace release {

// How one member fared in its Work's last pass.
struct Outcome {
  enum class Readiness : std::uint8_t { unknown, progressing, failed, ready };

  bool applied = false;
  Readiness readiness = Readiness::unknown;
  // The pass read every object afresh, and did not rely on what a watch last showed.
  bool verified = false;
  // The failure is the member cluster's refusal, which another Work's CRD or ServiceAccount may end in a moment.
  bool refused = false;
  // The Work is suspended on the hub, and so cannot be applied.
  bool suspended = false;
  // Why the member is not ready.
  std::string cause;

  bool operator==(const Outcome&) const = default;
};

struct Facts {
  // What the source of Works asks for. Null if it says nothing.
  ReleasePtr wanted;
  // `arriving`: the source answers, but Works that may want an object are still on their way.
  enum class Source : std::uint8_t { current, arriving, away };
  Source source = Source::current;
  // The controllers `execution` and `workStatus` are switched on.
  bool executes = true;
  bool reflects = true;
  bool suspended = false;
  // The store lacks manifests of the last release that was ready, so nothing can be rolled back to it.
  bool lacks_way_back = false;
  // Each is the explanation of a hold, and empty if there is none.
  std::string pause;
  std::string closed_window;
  // Why the list of `wanted` is not the newest.
  std::string outdated;
  // Why `wanted`, or a list that cannot be read, is refused.
  std::string refusal;
  // The members of `wanted` that have not arrived.
  std::string awaited;
  // No manifest of `wanted` could land yet, so starting it would only use up its trial.
  std::optional<Held> blocked;
  // Null before a pass, when the outcomes are old news. A release may then start, but is not judged.
  std::function<Outcome(const Member&)> outcome_of;
};

struct Permits {
  // `change`: manifests of the next release may land too.
  enum class Writes : std::uint8_t { none, repair, change };
  // `in_the_way`: only an object that keeps a manifest from being applied. `undo`: also what a failed release made.
  enum class Deletes : std::uint8_t { none, in_the_way, undo, all };

  Writes writes = Writes::change;
  Deletes deletes = Deletes::all;
  // Why dropped objects are not pruned yet. Empty if they are.
  std::string_view prune_waits;
  Held blocked_by;
  // Which parts of the status are ours to write: `Applied` and `Dispatching`; `Ready` and the objects' own statuses.
  bool judges = true;
  bool reflects = true;
  // The next step hangs on the objects' readiness, so each must be read afresh.
  bool verifies = false;
  // When to ask again even if nothing happens.
  std::optional<base::Duration> recheck_in;
};

struct Decision {
  State state;
  Permits permits;
};

Decision advance(State state, const Facts& facts, Time now);

// The outcomes of the members that are due so far, taken together. The worst speaks for all.
Outcome tally(const InForce& in_force, const Facts& facts);

// For how long a release with this trial must stay ready.
base::Duration soak_of(base::Duration trial);

}  // namespace release
