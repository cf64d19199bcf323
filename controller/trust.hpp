#pragma once

#include "config/settings.hpp"
#include "controller/work_entry.hpp"
#include "release/envelope.hpp"

namespace controller {

// Which lists a site takes.
struct Trust {
  std::string site;
  // With any, the hub's word counts for nothing unless one of these has signed it.
  std::vector<release::Key> keys;

  [[nodiscard]] bool has_keys() const { return !keys.empty(); }
  // Reads the list's Work, whose `workload` this is, into the entry's ListState.
  void read_list(WorkEntry& entry, const base::Json& workload) const;
};

Trust trust_of(const config::Settings& settings);

}  // namespace controller
