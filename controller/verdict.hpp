#pragma once

#include "controller/plan.hpp"
#include "controller/work_entry.hpp"
#include "status/work_status.hpp"

// What a pass's results mean for the Work's conditions. Nothing here does I/O.
namespace controller {

// `object` may be null.
status::Readiness readiness_after(const Revision& revision, const Observation& seen, const InventoryEntry* object);
status::Condition ready_condition(const Revision& revision, const Inventory& inventory, const Observed& observed);

void judge_dispatching(base::Json& status, const Revision& revision);
// Sets `Applied` and, `with_readiness`, `Ready`.
void judge_manifests(base::Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool with_readiness);

// Sets or clears `Deleted`. True when the guard's leave is used up: all that is left to do is to wait for finalizers.
// `stays_held`: the guard held this Work, and nobody has confirmed it.
bool judge_deletions(base::Json& status, const Revision& revision, const Inventory& inventory, const Observed& observed,
                     bool stays_held);

Summary summary_of(const base::Json& status, const Revision& revision, const Observed& observed);

}  // namespace controller
