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
  // A signed list's sequence outlasts its Work, or an old release could be played again.
  [[nodiscard]] static bool must_remember(const WorkEntry& entry) { return entry.list && entry.list->signer != 0; }
  // Reads the list's Work, whose `workload` this is, into the entry's ListState.
  void read_list(WorkEntry& entry, const base::Json& workload) const;
};

// Reads the key files. Throws config::ConfigError.
Trust trust_of(const config::Settings& settings);

}  // namespace controller
