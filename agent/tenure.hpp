#pragma once

#include "agent/standing.hpp"
#include "cluster/election.hpp"
#include "cluster/karmada_agent_lease.hpp"

namespace agent {

// The store's name in the member's Lease: its latest token, after the one before while that is being replaced.
inline constexpr std::string_view kStoreTokens = "tokens";
bool is_named_store(store::Store& store, std::string_view named);

// Decides when this agent is in charge, and holds back every request that it then may not make.
// A term is one unbroken spell as the leader.
class Tenure {
 public:
  struct Listeners {
    std::function<void()> term_began;
    std::function<void(controller::Mode)> mode_changed;
    // Something that ready() or a metric depends on may have changed.
    std::function<void()> reviewed;
  };

  // `hub` is null when a folder is the source.
  Tenure(const config::Settings& settings, std::string identity, store::Store& store, kube::Client& member,
         kube::Client* hub, Listeners listeners);
  void start();
  base::Task<> resign();

  // What the source of Works says of itself.
  void source_progressed() { progress_at_ = base::Clock::now(); }
  void source_failed();
  void source_listed();
  void source_current(bool current);
  void set_overrides_ready(bool ready);
  void set_rules_ready(bool ready);
  // The copy on disk is no longer this store, so the Lease must stop naming it.
  void disown_disk();
  // It may have been restored, with a Lease that names an earlier token.
  void member_returned() { lease_doubted_ = true; }
  // Somebody else renews the cluster's Lease on the hub.
  void heartbeat_contested();

  [[nodiscard]] unsigned term() const { return in_term_ ? terms_ : 0; }
  [[nodiscard]] bool may_write_hub() const;
  [[nodiscard]] bool needs_hub() const { return may_read_hub() && !standing_.karmada_agent_live; }
  // It has Works to act on, or is rightly standing by.
  [[nodiscard]] bool ready() const;
  // Null without a hub.
  [[nodiscard]] cluster::KarmadaAgentLease* karmada_agent() { return karmada_agent_ ? &*karmada_agent_ : nullptr; }

 private:
  using Seat = cluster::Election::Seat;

  base::Task<> keep_reviewing();
  base::Task<> keep_scouting();
  void review();
  void follow_seat();
  void name_store();
  void announce(controller::Mode mode);
  [[nodiscard]] bool eligible() const;
  [[nodiscard]] bool scouting() const;
  [[nodiscard]] bool may_read_hub() const { return in_term_ || caretaker_ || scouting(); }

  const config::Settings& settings_;
  store::Store& store_;
  kube::Client& member_;
  kube::Client* hub_;
  Listeners listeners_;
  cluster::Election election_;
  std::optional<cluster::KarmadaAgentLease> karmada_agent_;

  Standing standing_;
  controller::Mode mode_ = controller::Mode::idle;
  unsigned terms_ = 0;
  bool in_term_ = false;
  // It led until the member went away, and goes on telling the hub so unless another agent does.
  bool caretaker_ = false;
  bool hub_open_ = false;
  bool listed_ = false;
  bool current_ = false;
  bool source_answers_ = false;
  bool source_failing_ = false;
  bool stale_ = false;
  bool lease_doubted_ = false;
  std::string token_to_name_;
  base::Clock::time_point progress_at_;
  base::Event review_due_;
  base::Event scout_due_;
};

}  // namespace agent
