#pragma once

#include "agent/sources.hpp"
#include "controller/work_cache.hpp"
#include "inspect/link.hpp"

namespace inspect {

// What an agent with these settings knows, in a private copy of its store. The agent may be running.
class Snapshot {
 public:
  Snapshot(const config::Settings& settings, Links& links);

  // Lays the source's present Works over the stored ones, as the agent would. Throws base::Error.
  void refresh();

  // The records, by name.
  [[nodiscard]] std::vector<controller::WorkEntryPtr> sorted() const;

  // Why the copy is empty, if it could not be read.
  std::string store_problem;
  // That problem is with the key, and the store may be sound.
  bool lacks_key = false;
  store::Store store;
  controller::WorkCache cache;
  // The member's leader Lease; null if there is none or it cannot be read.
  base::Json lease;
  // Another store has had a newer list of Works.
  bool stale = false;
  // The member's record was later than the store, and the copy has been filled from it.
  bool is_from_record = false;
  // Why the record cannot be read, or empty.
  std::string record_problem;

 private:
  const config::Settings& settings_;
  Links& links_;
};

}  // namespace inspect
