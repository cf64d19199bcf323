#pragma once

#include <variant>

#include "release/release.hpp"

// What is in force at a site, and what comes next. docs/contributing/architecture.md has the table of transitions.
namespace release {

using Time = base::Clock::time_point;

// What keeps a release waiting. Of several, the first is reported.
// `outdated`: its list is older than one that the site has seen. `release`: for other Works of its release.
enum class Hold : std::uint8_t { none, suspension, pause, outdated, window, release, dependency, cycle };
inline constexpr std::array kSitesHolds{Hold::pause,   Hold::outdated,   Hold::window,
                                        Hold::release, Hold::dependency, Hold::cycle};
// Each as the reason of the condition `Dispatching`.
inline constexpr std::array<std::string_view, 8> kHoldReasons{
    "Dispatching",         "SuspendDispatching", "PausedLocally",        "OlderRelease",
    "OutsideChangeWindow", "WaitingForRelease",  "WaitingForDependency", "DependencyCycle"};
inline std::string_view reason_of(Hold hold) { return kHoldReasons.at(static_cast<std::size_t>(hold)); }

// How long a release has had to become ready. Only `spent` is stored, so the time while no agent runs is not counted.
struct Trial {
  base::Duration spent{0};
  // For how long all of the release has been ready. Empty while it is not ready.
  std::optional<base::Duration> ready_for;
  // For how long the member has refused a manifest. Empty while it does not.
  std::optional<base::Duration> refused_for;
  // Empty while the clock is stopped.
  std::optional<Time> ticked_at;
  // The release is about to be rolled back, unless a fresh read of its objects finds them ready.
  bool verifying = false;
};

// In each state, `back_to` is the last release that was ready, or null.
struct Nothing {};
struct Rolling {
  ReleasePtr to, back_to;
  // What the member is kept at meanwhile: the last release, with as much of `to` as has been let in.
  ReleasePtr landed;
  Trial trial;
  // The members up to this wave may land.
  int wave = kMainWave;
};
struct OnTrial {
  ReleasePtr to, back_to;
  Trial trial;
};
struct Settled {
  ReleasePtr to, back_to;
};
struct RolledBack {
  // Null if another agent did the rollback, and only its status tells of it.
  ReleasePtr to;
  ReleasePtr failed;
  std::string cause;
};
struct Removing {};
using InForce = std::variant<Nothing, Rolling, OnTrial, Settled, RolledBack, Removing>;

struct None {};
struct Held {
  Hold by = Hold::none;
  std::string why;
};
struct Incomplete {
  std::string awaited;
};
struct Refused {
  // Why the release is not trusted or cannot be read. Empty if it is the one that was rolled back.
  std::string why;
};
using Next = std::variant<None, Held, Refused, Incomplete>;

struct State {
  InForce in_force;
  Next next;
};

// The release that is in force, or on its way to be.
ReleasePtr target_of(const InForce& in_force);
// What the member is kept at.
ReleasePtr landed_in(const InForce& in_force);
ReleasePtr way_back_from(const InForce& in_force);
// Whether the state needs this revision of the Work to stay stored, or without `digest` any revision of it.
bool names(const InForce& in_force, std::string_view work, const Digest* digest = nullptr);

base::Json to_json(const InForce& in_force);
// Throws base::Error.
InForce in_force_from(const base::Json& json);

}  // namespace release
