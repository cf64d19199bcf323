#pragma once

#include "controller/gatekeeper.hpp"
#include "controller/reconciled.hpp"

namespace controller {

// One pass's dealings with release::advance: it gathers the facts, stores the new state, and gives the revision to act
// on. The agent and `diff` both go through it.
class Gate {
 public:
  // `work` is from WorkCache::work(). `result` learns what the Work waits for.
  Gate(const Gatekeeper& keeper, WorkEntry& entry, const base::Json& work, release::Facts::Source source,
       Reconciled& result);

  // False if the store has lost the revision, other Works must arrive first, or `is_superseded` has turned true. Throws
  // base::Error if the member does not answer.
  base::Task<bool> evaluate(const base::Json& status, std::function<bool()> is_superseded);
  // After the pass. Gives the cause if the release is now rolled back.
  std::optional<std::string> conclude(const release::Outcome& outcome, bool prune_waits);
  // For `diff`: makes `revision` the newest one, as if nothing held it.
  void lift_holds();

  // The Work's set has started another release or rolled back, so what evaluate() found no longer holds.
  [[nodiscard]] bool is_overtaken() const { return list_ && list_->list->turns != turns_; }
  // The entry of the list whose state the Work acts on. Null if it has a state of its own.
  [[nodiscard]] const WorkEntryPtr& list() const { return list_; }

  // The Work's newest revision, and after evaluate() the one to act on.
  Revision revision;

 private:
  // Which manifests of the next revision may land.
  struct Landing {
    std::vector<std::size_t> ordinals;
    bool is_whole = true;
    release::Held waits;
  };

  [[nodiscard]] Revision load(const release::Digest* digest);
  // Whether the Work's objects are to go, once the state in force no longer has the Work.
  [[nodiscard]] bool is_withdrawn() const;
  [[nodiscard]] release::Facts gather_facts() const;
  base::Task<Landing> find_landing(release::Digest next, const std::function<bool()>& is_superseded);
  void land(release::InForce& in_force, release::Member next, const Landing& landing);
  void hold_to_state();
  void explain_wait_for_set(bool is_behind);
  void list_objects(std::uint64_t signature);

  const Gatekeeper& with_;
  WorkEntry& entry_;
  const base::Json& work_;
  const release::Facts::Source source_;
  Reconciled& result_;
  const release::Digest newest_;
  const WorkEntryPtr list_;
  const unsigned turns_;
  // The state that the Work acts on.
  release::InForce& in_force_;
  release::ReleasePtr wanted_;
  std::optional<release::Held> blocked_;
  bool lost_revision_ = false;
};

}  // namespace controller
