#include "release/advance.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

namespace release {
namespace {

using namespace std::chrono_literals;

// A gated release of one, named by a digit. From 5 on it has a trial of a minute, and 9 is urgent.
ReleasePtr version(int number) {
  return share({.members = {{"web", Digest::of(std::to_string(number)), kMainWave, true}},
                .trial = number >= 5 ? std::optional<base::Duration>(1min) : std::nullopt,
                .urgent = number == 9});
}

std::string number_of(const ReleasePtr& release) {
  for (int number = 1; number <= 9; ++number) {
    if (is_same(release, version(number))) return std::to_string(number);
  }
  return "-";
}

// "STATE to/landed/back_to NEXT writes deletes"
std::string in_words(const Decision& decision) {
  static constexpr std::array kNext{"None", "Held", "Refused", "Incomplete"};
  static constexpr std::array kWrites{"none", "repair", "change"};
  static constexpr std::array kDeletes{"none", "in_the_way", "undo", "all"};
  const auto& [state, permits] = decision;
  const Hold hold = permits.blocked_by.by;
  return fmt::format(
      "{} {}/{}/{} {} {} {}{}{}", base::text(to_json(state.in_force), {"state"}), number_of(target_of(state.in_force)),
      number_of(landed_in(state.in_force)), number_of(way_back_from(state.in_force)), kNext.at(state.next.index()),
      kWrites.at(static_cast<std::size_t>(permits.writes)), kDeletes.at(static_cast<std::size_t>(permits.deletes)),
      hold == Hold::none ? "" : fmt::format(" {}", reason_of(hold)), permits.verifies ? " verify" : "");
}

// `wanted`: 0 is a deletion, and -1 a source that says nothing.
Facts facts_of(int wanted, std::string_view words) {
  const auto has = [&](std::string_view word) { return words.find(word) != std::string_view::npos; };
  Facts facts{.wanted = wanted > 0    ? version(wanted)
                        : wanted == 0 ? share({})
                                      : nullptr,
              .executes = !has("off"),
              .suspended = has("suspended"),
              .pause = has("paused") ? "paused" : "",
              .closed_window = has("window") ? "closed" : ""};
  if (has("away")) facts.source = Facts::Source::away;
  if (has("arriving")) facts.source = Facts::Source::arriving;
  if (has("dependency")) facts.blocked = Held{Hold::dependency};
  Outcome outcome{.applied = has("applied") || has("ready"), .verified = has("verified"), .cause = "it crashes"};
  outcome.readiness = has("ready")    ? Outcome::Readiness::ready
                      : has("failed") ? Outcome::Readiness::failed
                                      : Outcome::Readiness::progressing;
  if (!has("before")) facts.outcome_of = [outcome](const Member&) { return outcome; };
  return facts;
}

TEST(Advance, WalksEveryTransition) {
  const auto v = version;
  const Settled settled{v(1), v(1)};
  const Rolling rolling{v(2), v(1), v(2)};
  const Rolling partial{v(5), v(1), v(1)};
  const OnTrial on_trial{v(5), v(1)};
  const OnTrial late{v(5), v(1), {.spent = 1min}};
  const OnTrial soaked{v(5), v(1), {.spent = 1min, .ready_for = 20s}};
  const RolledBack back{v(1), v(5)};
  const struct {
    InForce from;
    int wanted;
    const char* facts;
    const char* to;
  } rows[] = {
      // Starting.
      {Nothing(), 1, "before", "Rolling 1/-/- None change in_the_way"},
      {Nothing(), -1, "", "Nothing -/-/- None repair none"},
      {settled, 2, "before", "Rolling 2/1/1 None change in_the_way"},
      {settled, 2, "before away", "Rolling 2/1/1 None change none"},
      {Settled{v(2), v(1)}, 3, "before", "Rolling 3/2/1 None change in_the_way"},
      {partial, 6, "before", "Rolling 6/1/1 None change in_the_way"},
      {late, 6, "before", "Rolling 6/5/1 None change in_the_way"},
      {back, 6, "before", "Rolling 6/1/1 None change in_the_way"},
      {back, 1, "before", "Rolling 1/1/1 None change in_the_way"},
      {Removing(), 2, "before", "Rolling 2/-/- None change in_the_way"},
      // Holds, alone and in pairs.
      {settled, 2, "suspended", "Settled 1/1/1 Held none none SuspendDispatching"},
      {settled, 2, "paused", "Settled 1/1/1 Held none none PausedLocally"},
      {settled, 2, "window", "Settled 1/1/1 Held repair all OutsideChangeWindow"},
      {settled, 2, "dependency", "Settled 1/1/1 Held repair all WaitingForDependency"},
      {settled, 2, "off", "Settled 1/1/1 Held none none"},
      {settled, 2, "suspended paused", "Settled 1/1/1 Held none none SuspendDispatching"},
      {settled, 2, "paused window", "Settled 1/1/1 Held none none PausedLocally"},
      {settled, 2, "window dependency", "Settled 1/1/1 Held repair all OutsideChangeWindow"},
      {settled, 9, "before window", "Rolling 9/1/1 None change in_the_way"},
      {settled, 9, "paused", "Settled 1/1/1 Held none none PausedLocally"},
      {settled, 1, "window", "Settled 1/1/1 None repair all"},
      {settled, 1, "paused", "Settled 1/1/1 None none none PausedLocally"},
      {Nothing(), 1, "window", "Nothing -/-/- Held repair none OutsideChangeWindow"},
      {partial, 5, "window", "Rolling 5/1/1 None change in_the_way"},
      // Landing and settling.
      {rolling, 2, "", "Rolling 2/2/1 None change in_the_way"},
      {rolling, 2, "applied", "Settled 2/2/1 None repair all"},
      {rolling, 2, "applied window", "Settled 2/2/1 None repair all"},
      {rolling, 2, "applied away", "Settled 2/2/1 None repair none"},
      {rolling, 2, "applied arriving", "Settled 2/2/1 None repair in_the_way"},
      {rolling, 2, "ready", "Settled 2/2/2 None repair all"},
      {rolling, 2, "ready paused", "Rolling 2/2/1 None none none PausedLocally"},
      {rolling, 2, "failed verified", "Rolling 2/2/1 None change in_the_way"},
      {Settled{v(2), v(1)}, 2, "ready", "Settled 2/2/2 None repair all"},
      {settled, 1, "failed verified", "Settled 1/1/1 None repair all"},
      {partial, 5, "ready", "Rolling 5/1/1 None change in_the_way"},
      {Rolling{v(5), v(1), v(5)}, 5, "ready", "OnTrial 5/5/1 None repair in_the_way"},
      {soaked, 5, "ready", "Settled 5/5/5 None repair all"},
      {soaked, 5, "before", "OnTrial 5/5/1 None repair in_the_way"},
      {soaked, 5, "ready paused", "OnTrial 5/5/1 None none none PausedLocally"},
      // Going back.
      {on_trial, 5, "applied verified", "OnTrial 5/5/1 None repair in_the_way"},
      {late, 5, "ready", "OnTrial 5/5/1 None repair in_the_way"},
      {late, 5, "applied", "OnTrial 5/5/1 None repair in_the_way verify"},
      {soaked, 5, "applied verified", "RolledBack 1/1/1 Refused repair undo"},
      {late, 5, "applied verified away", "RolledBack 1/1/1 Refused repair undo"},
      {late, 5, "applied verified suspended", "OnTrial 5/5/1 None none none SuspendDispatching"},
      {late, 6, "applied verified dependency", "RolledBack 1/1/1 Held repair undo WaitingForDependency"},
      {late, 0, "applied verified window", "RolledBack 1/1/1 Held repair undo OutsideChangeWindow"},
      {on_trial, 5, "applied failed", "OnTrial 5/5/1 None repair in_the_way verify"},
      {partial, 5, "failed verified", "RolledBack 1/1/1 Refused repair undo"},
      {OnTrial{v(5), nullptr, {.spent = 1h}}, 5, "failed verified", "OnTrial 5/5/- None repair in_the_way"},
      {back, 5, "window", "RolledBack 1/1/1 Refused repair undo"},
      {back, 5, "paused", "RolledBack 1/1/1 Refused none none PausedLocally"},
      {RolledBack{nullptr, v(5)}, 5, "", "RolledBack -/-/- Refused repair none"},
      // Removing.
      {settled, 0, "", "Removing -/-/- None none all"},
      {on_trial, 0, "suspended", "Removing -/-/- None none all"},
      {settled, 0, "paused", "Settled 1/1/1 Held none none PausedLocally"},
      {settled, 0, "window", "Settled 1/1/1 Held repair all OutsideChangeWindow"},
      {settled, 0, "away", "Settled 1/1/1 Held repair none"},
      {Removing(), 0, "window", "Removing -/-/- None none all"},
      {Removing(), 0, "paused", "Removing -/-/- None none none PausedLocally"},
      {Removing(), 0, "away", "Removing -/-/- None none none"},
  };
  for (const auto& row : rows) {
    const Decision decision = advance({row.from}, facts_of(row.wanted, row.facts), {});
    EXPECT_EQ(in_words(decision), row.to) << to_json(row.from) << " wanting " << row.wanted << ", " << row.facts;
    EXPECT_EQ(to_json(in_force_from(to_json(decision.state.in_force))), to_json(decision.state.in_force));
  }
}

class TrialClock : public testing::Test {
 protected:
  // Lets `time` pass in steps of a second, with these facts at each.
  void run(std::chrono::seconds time, std::string_view facts) {
    for (; time > 0s; --time) step(1s, facts);
  }
  void step(base::Duration time, std::string_view facts) {
    state = advance(state, facts_of(5, facts), now += time).state;
  }
  [[nodiscard]] base::Duration spent() const { return std::get<OnTrial>(state.in_force).trial.spent; }

  Time now;
  State state{OnTrial{version(5), version(1)}};
};

TEST_F(TrialClock, CountsNeitherAPauseNorAnOutageNorTheTimeWithoutAnAgent) {
  run(11s, "applied");
  EXPECT_EQ(spent(), 10s);
  run(100s, "applied paused");
  run(1s, "applied");
  EXPECT_EQ(spent(), 10s);
  step(1h, "applied");
  EXPECT_EQ(spent(), 16s);
  state.in_force = in_force_from(to_json(state.in_force));
  step(1h, "applied");
  EXPECT_EQ(spent(), 16s);
}

TEST_F(TrialClock, TheSoakStartsAgainAfterEachFailureAndMayRunPastTheTrial) {
  run(20s, "ready");
  run(35s, "applied");
  run(20s, "ready");
  EXPECT_GT(spent(), 1min);
  run(1s, "ready");
  EXPECT_TRUE(std::holds_alternative<Settled>(state.in_force));
}

TEST_F(TrialClock, TheCauseSaysHowLongItHad) {
  run(61s, "applied verified");
  EXPECT_THAT(std::get<RolledBack>(state.in_force).cause,
              testing::AllOf(testing::HasSubstr("not ready within 1m"), testing::EndsWith("it crashes")));
}

}  // namespace
}  // namespace release
