#pragma once

#include "controller/workshop.hpp"
#include "status/work_status.hpp"

namespace controller {

// One pass over one Work: what its steps share, and what they leave for the queue.
struct Pass {
  Workshop& shop;
  WorkEntryPtr record;
  // The Work without its spec, whose parts follow.
  base::Json work;
  work::Owner owner;
  bool preserve = false;
  std::vector<apply::Manifest> manifests;
  std::uint64_t body = 0;

  // To be retried with backoff, but not before `retry_after`.
  bool failed = false;
  base::Duration retry_after{0};
  // To be taken up again after this time.
  std::optional<base::Duration> again;
  // To be taken up again when the source of Works is back.
  bool waits_for_source = false;
  bool asked_member = false;
  bool guard_holds = false;

  // False if the store has lost the Work.
  bool load();
  // What was loaded no longer holds, or this agent may no longer act.
  [[nodiscard]] bool superseded() const { return record->gone || record->body != body || shop.mode == Mode::idle; }
  void fail(base::Duration not_before = {});
  // For a failure that goes on: true the first time, and then often enough that its Event does not expire.
  [[nodiscard]] bool is_time_to_remind() const { return record->failures % 32 == 0; }
  void come_back_in(base::Duration delay) { again = std::min(again.value_or(delay), delay); }

  // The status that the hub should have. It is read anew if the hub has changed it meanwhile.
  base::Json& status();
  // Says whether it changed.
  bool set_condition(const status::Condition& condition);
  void store_status();
  void raise_on_work(std::string_view component, std::string_view reason, std::string message) const;

  base::Json loaded_status;
  std::optional<std::uint64_t> loaded_status_hash;
};

// Brings the member and the hub in line with one Work. Throws only on faults that are nobody's input.
base::Task<> reconcile(Pass& pass);

}  // namespace controller
