#pragma once

#include "controller/plan.hpp"
#include "controller/work_entry.hpp"

// What a pass's results mean for the Work's conditions. Nothing here does I/O.
namespace controller {

// Sets `Dispatching`, `Applied` and, `with_readiness`, `Ready`.
void judge_manifests(base::Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool with_readiness);

// Sets or clears `Deleted`. True when the guard's leave is used up: all that is left to do is to wait for finalizers.
// `stays_held`: the guard held this Work, and nobody has confirmed it.
bool judge_deletions(base::Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool stays_held);

Summary summary_of(const base::Json& status, const Revision& revision, const Observed& observed);

}  // namespace controller
