#pragma once

#include "controller/dependencies.hpp"
#include "controller/pauses.hpp"

namespace controller {

// What the gates of all Works share.
struct Gatekeeper {
  const config::Settings& settings;
  const apply::Member& member;
  WorkCache& cache;
  Pauses& pauses;
  Dependencies& dependencies;
  apply::Customize customize;

  // The facts that do not depend on what the Work asks for.
  [[nodiscard]] release::Facts facts_for(const WorkEntry& entry, release::Facts::Source source) const;
  // The keys of the Work's objects that may have been annotated as paused without a watch having shown it.
  [[nodiscard]] static std::vector<std::string> unfollowed(const WorkEntry& entry, const base::Json& status);
  // Throws base::Error if the member does not answer.
  [[nodiscard]] base::Task<> look_for_pause(std::vector<std::string> keys) const;
  // Calls `changed` whenever a change window opens or closes. Never returns.
  [[nodiscard]] base::Task<> follow_windows(std::function<void()> changed) const;
};

}  // namespace controller
