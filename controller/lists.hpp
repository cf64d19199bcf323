#pragma once

#include "controller/gatekeeper.hpp"
#include "controller/reconciled.hpp"

namespace controller {

// The pass of a set's list. It alone moves the set's release from state to state; the members' passes act on that
// state and leave their outcomes.
class Lists {
 public:
  // Without a queue no member is woken.
  Lists(const Gatekeeper& keeper, WorkQueue* queue) : with_(keeper), cache_(keeper.cache), queue_(queue) {}

  // Gives the cause if the release is now rolled back. Throws base::Error if the member does not answer.
  base::Task<std::optional<std::string>> lead(WorkEntry& list, release::Facts::Source source, Reconciled& result,
                                              std::function<bool()> is_superseded);

 private:
  [[nodiscard]] release::Facts gather_facts(WorkEntry& list, release::Facts::Source source);
  // Gives what has not arrived, for the user.
  std::string gather_members(WorkEntry& list);
  void bind(WorkEntry& member, const WorkEntry& list);
  void assemble(WorkEntry& list);
  void infer_from_status(WorkEntry& list, const release::ReleasePtr& wanted);
  void take_in_joiners(WorkEntry& list, const release::ReleasePtr& wanted);
  void wake_members(WorkEntry& list, const release::Decision& decision, bool has_turned);
  void write_status(WorkEntry& list, const release::Decision& decision, const release::Facts& facts);

  const Gatekeeper& with_;
  WorkCache& cache_;
  WorkQueue* queue_;
};

// Makes a member that the hub's administrator has deleted by hand a release of one, which is then removed as any is.
void leave_set_if_deleted_by_hand(WorkCache& cache, WorkEntry& member);

}  // namespace controller
