#pragma once

#include <vector>

#include "cluster/election.hpp"
#include "controller/mode.hpp"

namespace agent {

// Decides when this agent is in charge, from what it is told and the time. A term is one unbroken spell as the leader.
class LeadershipState {
 public:
  using Seat = cluster::Election::Seat;
  using Time = base::Clock::time_point;

  enum class Event : std::uint8_t {
    // What the source of Works says of itself. `source_answered`: to an agent that is not yet the leader.
    source_progressed,
    source_failed,
    source_listed,
    source_current,
    source_lost,
    source_answered,
    // The copy on disk is no longer this store, so the Lease must stop naming it.
    disk_disowned,
    // The member may have been restored, with a Lease that names an earlier token.
    member_returned,
    // Somebody else renews the cluster's Lease on the hub.
    heartbeat_contested,
  };

  // How things stand outside.
  struct Facts {
    Seat seat = Seat::unknown;
    bool karmada_agent_live = false;
    // The site's overrides have been read, or have failed to be. The hub's interpreters have been listed.
    bool overrides_ready = true;
    bool rules_ready = true;
    // The member's record has been read in this term, or cannot be.
    bool record_read = true;
    // The member's Lease names the store that last had a complete list: this one, another, or none. A store that the
    // record vouches for counts as named.
    bool lease_names_us = false;
    bool lease_names_another = false;
    // The Lease has taken the token that was last offered, or may not be written.
    bool token_taken = false;
  };

  enum class Action : std::uint8_t { begin_term, end_term, offer_token, keep_token, reconsider_seat };

  explicit LeadershipState(bool has_hub) : has_hub_(has_hub) {}

  void note(Event event, Time now);
  // To be called again, with the new facts, after its actions have been carried out.
  std::vector<Action> review(const Facts& facts, Time now);

  [[nodiscard]] controller::Mode mode() const { return mode_; }
  [[nodiscard]] unsigned term() const { return in_term_ ? terms_ : 0; }
  // This agent led until the member went away, and goes on telling the hub so unless another agent does.
  [[nodiscard]] bool is_caretaker() const { return caretaker_; }
  [[nodiscard]] bool is_store_trusted() const { return facts_.lease_names_us; }
  // Whether any agent has had a complete list of Works for this member.
  [[nodiscard]] bool has_member_served() const { return facts_.lease_names_us || facts_.lease_names_another; }
  [[nodiscard]] bool source_answers() const { return source_answers_; }
  // The seat is free, but a stale store could do nothing with it unless its source answers.
  [[nodiscard]] bool is_scouting() const {
    return facts_.seat == Seat::vacant && facts_.lease_names_another && !source_answers_;
  }
  [[nodiscard]] bool may_read_hub() const { return in_term_ || caretaker_ || is_scouting(); }
  [[nodiscard]] bool is_blocked_by_stale_store() const {
    return facts_.lease_names_another && !(listed_ && current_) && (is_scouting() || (in_term_ && patience_over_));
  }

 private:
  enum class Token : std::uint8_t { none, offered, kept };

  void follow_seat(Time now, std::vector<Action>& actions);

  bool has_hub_;
  Facts facts_;
  controller::Mode mode_ = controller::Mode::idle;
  Token token_ = Token::none;
  unsigned terms_ = 0;
  bool in_term_ = false;
  bool caretaker_ = false;
  bool listed_ = false;
  bool current_ = false;
  bool source_answers_ = false;
  bool source_failing_ = false;
  // The source has had its time to answer.
  bool patience_over_ = false;
  bool lease_doubted_ = false;
  Time progress_at_;
};

}  // namespace agent
