#pragma once

#include "plan/plan.hpp"
#include "status/work_status.hpp"

// What a pass's results mean for the Work's release and for its conditions.
namespace plan {

// `object` may be null.
status::Readiness readiness_after(const Revision& revision, const Observation& seen, const InventoryEntry* object);

struct Verdict {
  const Revision& revision;
  const Inventory& inventory;
  const Observed& observed;

  [[nodiscard]] release::Outcome outcome() const;
  // Whether the guard's approval or block has ended: all that is left to delete waits only for finalizers.
  [[nodiscard]] bool deletions_are_over() const;
  // Sets `Dispatching`, `Applied`, `Ready` and `Deleted`. `now` is a timestamp.
  void write_conditions(base::Json& status, Guard guard, std::string_view now) const;

 private:
  using Put = std::function<void(const status::Condition&, std::int64_t generation)>;
  [[nodiscard]] status::Condition applied(const base::Json& before) const;
  [[nodiscard]] status::Condition ready() const;
  void judge_manifests(base::Json& status, const Put& put) const;
  void judge_deletions(base::Json& status, Guard guard, const Put& put) const;
};

}  // namespace plan
