#pragma once

#include "controller/dependencies.hpp"
#include "controller/pauses.hpp"
#include "controller/reconciled.hpp"

namespace controller {

// Gathers what the gate must know about a Work, stores what passes, and gives the revision in force.
class Gatekeeper {
 public:
  Gatekeeper(const std::vector<config::ChangeWindow>& windows, const apply::Member& member, WorkCache& cache,
             Pauses& pauses, Dependencies& dependencies)
      : windows_(windows), member_(member), cache_(cache), pauses_(pauses), dependencies_(dependencies) {}

  struct Request {
    WorkEntry& entry;
    const base::Json& status;
    const apply::Customize& customize;
    // Works that may bring a dependency, or a new revision of one, are still on their way.
    bool works_arriving = false;
    std::function<bool()> is_superseded = [] { return false; };
  };
  // Empty if it was superseded. Throws base::Error if the member does not answer.
  base::Task<std::optional<Revision>> admit(Request request, Revision newest, Reconciled& reconciled);

  // The keys of the Work's objects that may have been annotated as paused without a watch having shown it.
  [[nodiscard]] static std::vector<std::string> unfollowed(const WorkEntry& entry, const base::Json& status);
  // Throws base::Error if the member does not answer.
  base::Task<> look_for_pause(std::vector<std::string> keys);

  // Calls `changed` whenever a change window opens or closes. Never returns.
  base::Task<> follow_windows(std::function<void()> changed);

 private:
  class Admission;

  const std::vector<config::ChangeWindow>& windows_;
  const apply::Member& member_;
  WorkCache& cache_;
  Pauses& pauses_;
  Dependencies& dependencies_;
};

}  // namespace controller
