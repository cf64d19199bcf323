#include "release/advance.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/duration.hpp"

namespace release {
namespace {

using namespace std::chrono_literals;
using Deletes = Permits::Deletes;
using Writes = Permits::Writes;
using Readiness = Outcome::Readiness;

template <class Alternative>
bool is(const auto& variant) {
  return std::holds_alternative<Alternative>(variant);
}

bool is_removal(const ReleasePtr& wanted) { return wanted && wanted->members.empty(); }

// What stops all writing. As in Karmada, a suspension does not hold a Work's deletion.
std::optional<Held> standstill(const Facts& facts) {
  if (facts.suspended && !is_removal(facts.wanted)) return Held{Hold::suspension};
  if (!facts.pause.empty()) return Held{Hold::pause, facts.pause};
  return facts.executes ? std::nullopt : std::optional(Held{.why = "The execution controller is off"});
}

// Empty if the wanted release may start now.
std::optional<Next> why_not_started(const InForce& in_force, const Facts& facts) {
  const ReleasePtr& wanted = facts.wanted;
  const auto* rolled_back = std::get_if<RolledBack>(&in_force);
  if (!wanted || (is_removal(wanted) && is<Removing>(in_force))) return None();
  if (rolled_back == nullptr && is_same(wanted, target_of(in_force))) return None();
  if (rolled_back != nullptr && is_same(wanted, rolled_back->failed)) return Refused();
  if (const auto held = standstill(facts)) return *held;
  if (!facts.closed_window.empty() && !wanted->urgent) return Held{Hold::window, facts.closed_window};
  // Nothing could be deleted yet, and the source may only come back once the window has closed.
  if (is_removal(wanted) && facts.source == Facts::Source::away) return Held();
  return facts.blocked ? std::optional<Next>(*facts.blocked) : std::nullopt;
}

// The outcomes of a release's members, taken together. The worst member speaks for all.
Outcome tally(const Release& release, const ReleasePtr& landed, const Facts& facts) {
  Outcome worst{.readiness = Readiness::ready, .verified = true};
  bool applied = true;
  const auto badness = [](const Outcome& each) {
    return std::tuple(each.readiness != Readiness::ready, each.readiness == Readiness::failed,
                      each.readiness == Readiness::progressing, each.verified);
  };
  for (const Member& member : release.members) {
    Outcome outcome = facts.outcome_of(member);
    outcome.applied &= has_member(landed, member);
    if (!outcome.applied && outcome.readiness == Readiness::ready) outcome.readiness = Readiness::progressing;
    applied &= outcome.applied;
    if (badness(outcome) > badness(worst)) worst = std::move(outcome);
  }
  worst.applied = applied;
  return worst;
}

base::Duration tick_of(base::Duration limit) { return std::clamp<base::Duration>(limit / 20, 1s, 30s); }

// The agent asks again at every tick. A longer gap means that it could not see the member, and is not counted.
void tick(Trial& trial, base::Duration limit, bool ready, Time now) {
  const auto gap = std::chrono::floor<base::Duration>(now - trial.ticked_at.value_or(now));
  const base::Duration passed = std::min(gap, 2 * tick_of(limit));
  trial.spent += passed;
  trial.ticked_at = trial.ticked_at.value_or(now) + gap;
  trial.ready_for = ready ? std::optional(trial.ready_for ? *trial.ready_for + passed : 0ms) : std::nullopt;
}

// For Rolling and OnTrial. Gives the next state, or else says in `permits` what the verdict waits for.
std::optional<InForce> judge_trial(auto& state, const Outcome& outcome, Time now, Permits& permits) {
  const base::Duration limit = *state.to->trial;
  Trial& trial = state.trial;
  tick(trial, limit, outcome.readiness == Readiness::ready, now);
  if (trial.ready_for && *trial.ready_for >= soak_of(limit)) return Settled{state.to, state.to};
  if (trial.ready_for) permits.recheck_in = std::min(tick_of(limit), soak_of(limit) - *trial.ready_for);
  const bool failed = outcome.readiness == Readiness::failed;
  permits.verifies = trial.verifying = state.back_to && !trial.ready_for && (failed || trial.spent >= limit);
  if (trial.ready_for || !state.back_to) return std::nullopt;
  permits.recheck_in = permits.verifies ? tick_of(limit) : std::min(tick_of(limit), limit - trial.spent);
  if (!permits.verifies || !outcome.verified) return std::nullopt;
  permits = {};
  const std::string since = failed ? "has failed" : "was not ready within " + base::format_duration(limit);
  return RolledBack{state.back_to, state.to, fmt::format("Rolled back, since it {}: {}", since, outcome.cause)};
}

void progress(InForce& in_force, const Facts& facts, Time now, Permits& permits) {
  const ReleasePtr to = target_of(in_force);
  const auto* settled = std::get_if<Settled>(&in_force);
  if (!to || is<RolledBack>(in_force) || (settled != nullptr && settled->back_to == to)) return;
  const Outcome outcome = tally(*to, landed_in(in_force), facts);
  if (const auto* rolling = std::get_if<Rolling>(&in_force); rolling != nullptr && outcome.applied)
    in_force = OnTrial{to, rolling->back_to, rolling->trial};
  std::optional<InForce> next;
  if (auto* rolling = std::get_if<Rolling>(&in_force)) {
    if (to->trial) next = judge_trial(*rolling, outcome, now, permits);
  } else if (auto* on_trial = std::get_if<OnTrial>(&in_force); on_trial != nullptr && to->trial) {
    next = judge_trial(*on_trial, outcome, now, permits);
  } else {
    next = Settled{to, outcome.readiness == Readiness::ready ? to : way_back_from(in_force)};
  }
  if (next) in_force = std::move(*next);
}

void refresh(auto& state, const Facts& facts, bool acts, Permits& permits) {
  if constexpr (requires { state.trial; }) {
    // A site's override may give a trial to a release that has already started, or take it away.
    if (is_same(state.to, facts.wanted) && *state.to != *facts.wanted) state.to = facts.wanted;
    if (!acts) state.trial = {.spent = state.trial.spent};
    permits.verifies = state.trial.verifying;
  }
}

std::pair<Deletes, std::string_view> deletes_in(const InForce& in_force, const Facts& facts) {
  if (const auto held = standstill(facts))
    return {Deletes::none, held->by == Hold::suspension ? "while the Work is suspended" : "while the Work is held"};
  // A rollback needs no source, since what it prunes may be the very thing that has cut the source off.
  if (is<RolledBack>(in_force) && target_of(in_force)) return {Deletes::undo, ""};
  // Another agent, with newer Works than the stored ones, may have written the objects since.
  if (facts.source == Facts::Source::away) return {Deletes::none, "until the source of Works is back"};
  if (is<Nothing>(in_force) || is<RolledBack>(in_force)) return {Deletes::none, "while the Work is held"};
  if (is<Rolling>(in_force)) return {Deletes::in_the_way, "until all manifests have applied"};
  if (is<OnTrial>(in_force)) return {Deletes::in_the_way, "until the release has stayed ready"};
  if (facts.source == Facts::Source::current) return {Deletes::all, ""};
  return {Deletes::in_the_way, "until the Works that may want it have arrived"};
}

}  // namespace

base::Duration soak_of(base::Duration trial) { return std::min<base::Duration>(trial / 3, 1min); }

Decision advance(State state, const Facts& facts, Time now) {
  InForce& in_force = state.in_force;
  const std::optional<Held> stopped = standstill(facts);
  const std::optional<Next> waiting = why_not_started(in_force, facts);
  state.next = waiting.value_or(None());
  if (!waiting && is_removal(facts.wanted)) in_force = Removing();
  if (!waiting && !is_removal(facts.wanted))
    in_force = Rolling{facts.wanted, way_back_from(in_force), landed_in(in_force)};

  Permits permits;
  std::visit([&](auto& each) { refresh(each, facts, !stopped, permits); }, in_force);
  if (!stopped && facts.outcome_of) progress(in_force, facts, now, permits);
  if (is<RolledBack>(in_force)) state.next = why_not_started(in_force, facts).value_or(None());
  permits.writes = is<Rolling>(in_force) ? Writes::change : Writes::repair;
  if (stopped || is<Removing>(in_force)) permits.writes = Writes::none;
  std::tie(permits.deletes, permits.prune_waits) = deletes_in(in_force, facts);
  permits.blocked_by = stopped.value_or(is<Held>(state.next) ? std::get<Held>(state.next) : Held());
  permits.judges = facts.executes;
  permits.reflects = facts.reflects;
  return {std::move(state), std::move(permits)};
}

}  // namespace release
