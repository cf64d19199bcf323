#pragma once

#include "release/state.hpp"

// How a release begins at one site, and moves through its waves.
namespace release {

// Decides which hooks are due here, and opens the first wave.
Rolling start(const ReleasePtr& wanted, const InForce& before);
// Empty after the last wave.
std::optional<int> next_wave(const Rolling& rolling);
// Lands the members up to this wave, but for those that are gated.
void open_wave(Rolling& rolling, int wave);

// For a store that knows only from a status that a release is in force. No hook may run on that word.
ReleasePtr with_idle_hooks(const ReleasePtr& wanted);

// A Work that was a release of one, and now belongs to a set.
struct Joiner {
  Member landed;
  // Empty if the Work has never been ready.
  std::optional<Member> back_to;
};
// The set's state, as if these Works had been its members all along. `knows_all`: no member has objects that neither
// the state nor a joiner accounts for, which a rollback would take for the failed release's.
InForce joined_by(const InForce& in_force, const std::vector<Joiner>& joiners, bool knows_all);

}  // namespace release
