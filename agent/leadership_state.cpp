#include "agent/leadership_state.hpp"

namespace agent {
namespace {

using controller::Mode;

constexpr base::Duration kTimeForTheSource = std::chrono::seconds(5);

}  // namespace

void LeadershipState::note(Event event, Time now) {
  if (event == Event::source_progressed) progress_at_ = now;
  if (event == Event::source_failed) source_failing_ = true;
  if (event == Event::source_current || event == Event::source_lost) current_ = event == Event::source_current;
  if (event == Event::source_answered) source_answers_ = true;
  if (event == Event::disk_disowned) token_ = Token::none;
  if (event == Event::member_returned) lease_doubted_ = true;
  if (event == Event::heartbeat_contested) caretaker_ = false;
  if (event != Event::source_listed) return;
  listed_ = source_answers_ = true;
  source_failing_ = false;
  // Another store may have been named since; with a new list this one is the newest again.
  if (!facts_.lease_names_us && token_ == Token::kept) token_ = Token::none;
}

std::vector<LeadershipState::Action> LeadershipState::review(const Facts& facts, Time now) {
  std::vector<Action> actions;
  facts_ = facts;
  follow_seat(now, actions);
  const bool source_quiet = now - progress_at_ > kTimeForTheSource;
  const bool source_current = listed_ && current_;
  if (facts.karmada_agent_live) progress_at_ = now;
  patience_over_ |= in_term_ && !facts.karmada_agent_live && (source_quiet || mode_ == Mode::online);
  if (lease_doubted_ && source_current && !facts.lease_names_us) {
    lease_doubted_ = false;
    if (token_ == Token::kept) token_ = Token::none;
  }
  // A new token for each term, so that a copy of the state directory from an earlier one is stale.
  if (in_term_ && listed_ && facts.record_read &&
      (token_ == Token::none || (token_ == Token::offered && facts.token_taken))) {
    actions.push_back(token_ == Token::none ? Action::offer_token : Action::keep_token);
    token_ = token_ == Token::none ? Token::offered : Token::kept;
  }
  // A stale store can do nothing without its source, and would only keep a better placed agent waiting.
  if (in_term_ && has_hub_ && facts.record_read && facts.lease_names_another && !listed_ && source_failing_ &&
      source_quiet && std::exchange(source_answers_, false)) {
    actions.push_back(Action::reconsider_seat);
  }

  mode_ = facts.lease_names_us && patience_over_ ? Mode::offline : Mode::idle;
  if (source_current && token_ == Token::kept && facts.rules_ready) mode_ = Mode::online;
  if (!in_term_ || facts.karmada_agent_live || !facts.overrides_ready || !facts.record_read) mode_ = Mode::idle;
  return actions;
}

void LeadershipState::follow_seat(Time now, std::vector<Action>& actions) {
  if (facts_.seat != Seat::unknown) caretaker_ = false;
  if (std::exchange(in_term_, facts_.seat == Seat::ours) == (facts_.seat == Seat::ours)) return;

  token_ = Token::none;
  patience_over_ = source_failing_ = false;
  mode_ = Mode::idle;
  // A folder is followed by a standby too. What the hub said must be asked again.
  if (has_hub_) listed_ = false;
  actions.push_back(in_term_ ? Action::begin_term : Action::end_term);
  if (in_term_) {
    ++terms_;
    progress_at_ = now;
  } else {
    caretaker_ = facts_.seat == Seat::unknown;
    if (has_hub_) source_answers_ = false;
  }
}

}  // namespace agent
