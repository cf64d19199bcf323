#pragma once

#include "base/json.hpp"
#include "base/time.hpp"

namespace controller {

// How long a revision has had to become ready. It is stored, so that a restart does not begin the count again.
struct Trial {
  // Both clocks at one moment. The steady one runs on across a restart of the agent, but not of the host.
  struct Moment {
    base::Duration steady{0};
    base::Duration wall{0};

    static Moment now();
  };

  base::Duration spent{0};
  // Empty while the gate holds the Work.
  std::optional<Moment> running_since;

  // Counts the time since the last call only if both clocks agree on it, as they do not after a step or a reboot.
  void advance(Moment now, bool runs);

  static Trial from_stored(const base::Json& stored);
  [[nodiscard]] base::Json to_stored() const;
};

// How often to advance a trial, which is the most that a step of the clock can add to it.
base::Duration trial_tick(base::Duration limit);

}  // namespace controller
