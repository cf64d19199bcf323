#pragma once

#include "agent/leadership_state.hpp"
#include "cluster/karmada_agent_lease.hpp"
#include "config/settings.hpp"
#include "controller/record_keeper.hpp"
#include "store/store.hpp"

namespace agent {

bool is_named_store(store::Store& store, std::string_view named);
// Whether the agent whose store the Lease names could not write the record, which is then behind the member.
bool went_without_record(std::string_view named);

// Feeds LeadershipState, carries out its actions, and holds back every request that this agent may not make.
class Leadership {
 public:
  using Event = LeadershipState::Event;

  struct Listeners {
    std::function<void()> term_began;
    // The mode, ready() or a metric may have changed.
    std::function<void()> reviewed;
    // Asked about each request to the hub that leadership itself allows.
    std::function<bool(const kube::Request&)> allows_on_hub;
  };

  // `hub` is null when a folder is the source.
  Leadership(const config::Settings& settings, std::string identity, store::Store& store, kube::Client& member,
             kube::Client* hub, Listeners listeners);
  void start();
  base::Task<> resign() { return election_.resign(); }

  void note(Event event);
  void set_record(controller::RecordKeeper::Standing standing);
  [[nodiscard]] controller::RecordKeeper::Term term() const;
  void set_readiness(bool overrides_ready, bool rules_ready);

  [[nodiscard]] const LeadershipState& state() const { return state_; }
  [[nodiscard]] bool may_write_hub() const {
    return !facts_.karmada_agent_live && (election_.seat() == Seat::ours || state_.is_caretaker());
  }
  [[nodiscard]] bool needs_hub() const { return state_.may_read_hub() && !facts_.karmada_agent_live; }
  // Whether the agent has Works to act on, or is standing by as it should.
  [[nodiscard]] bool ready() const;
  // Null without a hub, and with trusted keys.
  [[nodiscard]] cluster::KarmadaAgentLease* karmada_agent() { return karmada_agent_ ? &*karmada_agent_ : nullptr; }

 private:
  using Seat = cluster::Election::Seat;

  base::Task<> keep_reviewing();
  base::Task<> keep_scouting();
  void review();
  void gather_facts();
  void carry_out(LeadershipState::Action action);
  void export_gauges() const;

  const config::Settings& settings_;
  store::Store& store_;
  kube::Client& member_;
  kube::Client* hub_;
  Listeners listeners_;
  cluster::Election election_;
  std::optional<cluster::KarmadaAgentLease> karmada_agent_;

  LeadershipState state_;
  LeadershipState::Facts facts_;
  controller::RecordKeeper::Standing record_;
  // This agent has led and found no record to act on, so it leaves the seat to a better placed one.
  bool record_was_tried_ = false;
  bool lease_names_another_store_ = false;
  std::string offered_token_;
  bool hub_open_ = false;
  base::Event review_due_;
  base::Event scout_due_;
};

}  // namespace agent
