#include "release/advance.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "base/duration.hpp"
#include "release/waves.hpp"

namespace release {
namespace {

using namespace std::chrono_literals;
using Deletes = Permits::Deletes;
using Writes = Permits::Writes;
using Readiness = Outcome::Readiness;

constexpr base::Duration kPatienceWithARefusal = 10s;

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
  if (!facts.refusal.empty()) return Refused{facts.refusal};
  if (!wanted || (is_removal(wanted) && is<Removing>(in_force))) return None();
  if (rolled_back == nullptr && is_same(wanted, target_of(in_force))) return None();
  if (rolled_back != nullptr && is_same(wanted, rolled_back->failed)) return Refused();
  if (const auto held = standstill(facts)) return *held;
  if (!facts.outdated.empty()) return Held{Hold::outdated, facts.outdated};
  if (!facts.awaited.empty()) return Incomplete{facts.awaited};
  if (!facts.closed_window.empty() && !wanted->urgent) return Held{Hold::window, facts.closed_window};
  // Nothing could be deleted yet, and the source may only come back once the window has closed.
  if (is_removal(wanted) && facts.source == Facts::Source::away) return Held();
  return facts.blocked ? std::optional<Next>(*facts.blocked) : std::nullopt;
}

base::Duration tick_of(base::Duration limit) { return std::clamp<base::Duration>(limit / 20, 1s, 30s); }

// The agent asks again at every tick. A longer gap means that it could not see the member, and is not counted.
void tick(Trial& trial, base::Duration limit, const Outcome& outcome, Time now) {
  const auto gap = std::chrono::floor<base::Duration>(now - trial.ticked_at.value_or(now));
  const base::Duration passed = std::min(gap, 2 * tick_of(limit));
  trial.spent += passed;
  trial.ticked_at = trial.ticked_at.value_or(now) + gap;
  const auto lasted = [&](bool is_true, std::optional<base::Duration> before) {
    return is_true ? std::optional(before ? *before + passed : 0ms) : std::nullopt;
  };
  trial.ready_for = lasted(outcome.readiness == Readiness::ready, trial.ready_for);
  trial.refused_for = lasted(outcome.refused, trial.refused_for);
}

// For Rolling and OnTrial. Gives the next state, or else says in `permits` what the verdict waits for.
std::optional<InForce> judge_trial(auto& state, const Outcome& outcome, const Facts& facts, Time now,
                                   Permits& permits) {
  const bool can_go_back = state.back_to && !facts.lacks_way_back;
  const base::Duration limit = *state.to->trial;
  Trial& trial = state.trial;
  if (outcome.suspended) trial = {.spent = trial.spent};
  if (outcome.suspended) return std::nullopt;
  tick(trial, limit, outcome, now);
  if (trial.ready_for && *trial.ready_for >= soak_of(limit)) return Settled{state.to, state.to};
  if (trial.ready_for) permits.recheck_in = std::min(tick_of(limit), soak_of(limit) - *trial.ready_for);
  const bool failed = outcome.readiness == Readiness::failed &&
                      trial.refused_for.value_or(kPatienceWithARefusal) >= kPatienceWithARefusal;
  permits.verifies = trial.verifying = can_go_back && !trial.ready_for && (failed || trial.spent >= limit);
  if (trial.ready_for || !can_go_back) return std::nullopt;
  permits.recheck_in = permits.verifies ? tick_of(limit) : std::min(tick_of(limit), limit - trial.spent);
  if (outcome.refused) permits.recheck_in = std::min<base::Duration>(*permits.recheck_in, 2s);
  if (!permits.verifies || !outcome.verified) return std::nullopt;
  permits = {};
  const std::string since = failed ? "has failed" : "was not ready within " + base::format_duration(limit);
  return RolledBack{state.back_to, state.to, fmt::format("Rolled back, since it {}: {}", since, outcome.cause)};
}

void progress(InForce& in_force, const Facts& facts, Time now, Permits& permits) {
  const ReleasePtr to = target_of(in_force);
  const auto* settled = std::get_if<Settled>(&in_force);
  if (!to || is<RolledBack>(in_force) || (settled != nullptr && is_same(settled->back_to, to))) return;
  Outcome outcome = tally(in_force, facts);
  for (; is<Rolling>(in_force) && outcome.applied; outcome = tally(in_force, facts)) {
    auto& rolling = std::get<Rolling>(in_force);
    const std::optional<int> wave = next_wave(rolling);
    wave ? open_wave(rolling, *wave) : void(in_force = OnTrial{to, rolling.back_to, rolling.trial});
  }
  std::optional<InForce> next;
  if (auto* rolling = std::get_if<Rolling>(&in_force)) {
    if (to->trial) next = judge_trial(*rolling, outcome, facts, now, permits);
  } else if (auto* on_trial = std::get_if<OnTrial>(&in_force); on_trial != nullptr && to->trial) {
    next = judge_trial(*on_trial, outcome, facts, now, permits);
  } else {
    next = Settled{to, outcome.readiness == Readiness::ready ? to : way_back_from(in_force)};
  }
  if (next) in_force = std::move(*next);
}

void refresh(auto& state, const Facts& facts, bool acts, Permits& permits) {
  if constexpr (requires { state.trial; }) {
    // A site's override may give a trial to a release that has already started, or take it away.
    if (is_same(state.to, facts.wanted) && facts.awaited.empty() && facts.outdated.empty() &&
        state.to->trial != facts.wanted->trial) {
      Release retimed = *state.to;
      retimed.trial = facts.wanted->trial;
      state.to = share(std::move(retimed));
    }
    if (!acts) state.trial = {.spent = state.trial.spent};
    permits.verifies = state.trial.verifying;
  }
}

std::pair<Deletes, std::string_view> deletes_in(const InForce& in_force, const Facts& facts) {
  if (const auto held = standstill(facts))
    return {Deletes::none, held->by == Hold::suspension ? "while the Work is suspended" : "while the Work is held"};
  // A rollback needs no source, since what it prunes may be the very thing that has cut the source off.
  if (is<RolledBack>(in_force) && target_of(in_force)) return {Deletes::undo, ""};
  // A set that has begun to land needs no source to finish, and its hooks are recreated on the way.
  if (is<Rolling>(in_force) && target_of(in_force)->is_listed())
    return {Deletes::in_the_way, "until all manifests have applied"};
  // Another agent, with newer Works than the stored ones, may have written the objects since.
  if (facts.source == Facts::Source::away) return {Deletes::none, "until the source of Works is back"};
  if (is<Nothing>(in_force) || is<RolledBack>(in_force)) return {Deletes::none, "while the Work is held"};
  if (is<Rolling>(in_force)) return {Deletes::in_the_way, "until all manifests have applied"};
  if (is<OnTrial>(in_force)) return {Deletes::in_the_way, "until the release has stayed ready"};
  if (facts.source == Facts::Source::current) return {Deletes::all, ""};
  return {Deletes::in_the_way, "until the Works that may want it have arrived"};
}

}  // namespace

Outcome tally(const InForce& in_force, const Facts& facts) {
  const auto badness = [](const Outcome& each) {
    const bool failed = each.readiness == Readiness::failed;
    return std::tuple(each.suspended, each.readiness != Readiness::ready, failed && !each.refused, failed,
                      each.readiness == Readiness::progressing, each.verified);
  };
  const ReleasePtr to = target_of(in_force);
  const ReleasePtr landed = landed_in(in_force);
  const auto* rolling = std::get_if<Rolling>(&in_force);
  Outcome worst{.readiness = Readiness::ready, .verified = true};
  bool applied = true;
  for (std::size_t index = 0; to && index < to->members.size(); ++index) {
    const Member& member = to->members[index];
    if (member.idle || (rolling != nullptr && member.wave > rolling->wave)) continue;
    Outcome outcome = facts.outcome_of(member);
    outcome.applied &= has_member(landed, member) && (member.run == 0 || outcome.readiness == Readiness::ready);
    if (!outcome.applied && outcome.readiness == Readiness::ready) outcome.readiness = Readiness::progressing;
    applied &= outcome.applied;
    if (badness(outcome) > badness(worst)) worst = std::move(outcome);
  }
  worst.applied = applied;
  return worst;
}

base::Duration soak_of(base::Duration trial) { return std::min<base::Duration>(trial / 3, 1min); }

Decision advance(State state, const Facts& facts, Time now) {
  InForce& in_force = state.in_force;
  const std::optional<Held> stopped = standstill(facts);
  const std::optional<Next> waiting = why_not_started(in_force, facts);
  state.next = waiting.value_or(None());
  if (!waiting && is_removal(facts.wanted)) in_force = Removing();
  if (!waiting && !is_removal(facts.wanted)) in_force = start(facts.wanted, in_force);

  Permits permits;
  std::visit([&](auto& each) { refresh(each, facts, !stopped, permits); }, in_force);
  if (!stopped && facts.outcome_of) progress(in_force, facts, now, permits);
  if (is<RolledBack>(in_force)) state.next = why_not_started(in_force, facts).value_or(None());
  permits.writes = is<Rolling>(in_force) ? Writes::change : Writes::repair;
  if (stopped || is<Removing>(in_force)) permits.writes = Writes::none;
  std::tie(permits.deletes, permits.prune_waits) = deletes_in(in_force, facts);
  permits.blocked_by = stopped.value_or(is<Held>(state.next) ? std::get<Held>(state.next) : Held());
  if (!stopped && is<Incomplete>(state.next)) permits.blocked_by = {Hold::release, facts.awaited};
  permits.judges = facts.executes;
  permits.reflects = facts.reflects;
  return {std::move(state), std::move(permits)};
}

}  // namespace release
