#pragma once

#include <array>

#include "apply/manifest.hpp"

// Whether a Work's newest revision may come into force, and what the member is held to meanwhile. Nothing here does
// I/O.
namespace controller {

// Of several, the first is the one that is reported.
enum class Hold : std::uint8_t { none, suspension, pause, window, dependency, cycle };
// Each as the reason of the condition `Dispatching`.
inline constexpr std::array<std::string_view, 6> kHoldReasons{"Dispatching",          "SuspendDispatching",
                                                              "PausedLocally",        "OutsideChangeWindow",
                                                              "WaitingForDependency", "DependencyCycle"};
inline std::string_view reason_of(Hold hold) { return kHoldReasons.at(static_cast<std::size_t>(hold)); }

struct GateFacts {
  // The newest revision is not in force.
  bool behind = false;
  bool deleting = false;
  // The Work has dropped objects that are still there.
  bool pruning = false;
  bool urgent = false;

  bool suspended = false;
  bool paused = false;
  bool outside_window = false;
  // Of some manifest that has changed.
  bool dependency_unready = false;
  bool dependency_cycle = false;
  // The revision in force was gone back to, and the newest is the one that failed.
  bool rolled_back = false;
  bool rejected = false;
};

struct Passage {
  Hold hold = Hold::none;
  // `by_manifest`: those whose dependencies are ready.
  enum class Revisions : std::uint8_t { wait, by_manifest, pass };
  Revisions revisions = Revisions::pass;
  bool deletions = true;
  bool repairs = true;
};

Passage gate(const GateFacts& facts);

// What the gate has made of a Work.
struct Held {
  Hold by = Hold::none;
  // For the user.
  std::string why;
  bool paused = false;
  bool deletions_wait = false;
  // The manifests are all those of one revision, and not what has passed so far of the newest.
  bool whole = true;
  std::int64_t newest_generation = 0;
  bool dependency_failed = false;
  // Dependencies that no waiting will make ready, and whether one is outside the scope.
  std::vector<std::string> mistakes;
  bool out_of_scope = false;
  // Why a revision was rolled back, and which.
  std::string rolled_back;
  std::int64_t failed_generation = 0;
  // It is rolled back unless it becomes ready in time.
  bool on_trial = false;
};

// The indexes of the manifests of `newest` that `in_force` does not have as they are.
std::vector<std::size_t> changed_manifests(const std::vector<apply::Manifest>& in_force,
                                           const std::vector<apply::Manifest>& newest);
// Puts a manifest, as the hub wrote it, in the place of the one for the same object.
void replace_manifest(base::Array& manifests, const base::Json& manifest);
// The manifests in force, each knowing how it stands to the newest. Unless they were `rolled_back` to, they are
// numbered as the newest lists them, since the hub finds a status by that number, and joined by those that only the
// newest has.
std::vector<apply::Manifest> beside_newest(std::vector<apply::Manifest> in_force, std::vector<apply::Manifest> newest,
                                           bool rolled_back);

}  // namespace controller
