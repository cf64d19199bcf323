#include "agent/leadership_state.hpp"

#include <gmock/gmock.h>

namespace agent {
namespace {

using namespace std::chrono_literals;
using controller::Mode;
using testing::ElementsAre;
using testing::IsEmpty;
using Action = LeadershipState::Action;
using Event = LeadershipState::Event;
using Facts = LeadershipState::Facts;
using Seat = LeadershipState::Seat;

class Leading : public testing::Test {
 protected:
  std::vector<Action> after(std::initializer_list<Event> events, base::Duration time = {}) {
    for (const Event event : events) state.note(event, now);
    return state.review(facts, now += time);
  }

  void go_online() {
    facts = {.seat = Seat::ours, .lease_names_us = true};
    ASSERT_THAT(after({}), ElementsAre(Action::begin_term));
    ASSERT_THAT(after({Event::source_listed, Event::source_current}), ElementsAre(Action::offer_token));
    ASSERT_EQ(state.mode(), Mode::idle);
    facts.token_taken = true;
    ASSERT_THAT(after({}), ElementsAre(Action::keep_token));
    ASSERT_EQ(state.mode(), Mode::online);
  }

  LeadershipState state{true};
  Facts facts;
  base::Clock::time_point now = base::Clock::time_point() + 1h;
};

TEST_F(Leading, EachFactThatFailsTakesItsShareOfTheMode) {
  const std::vector<std::pair<std::function<void(Facts&)>, Mode>> cases{
      {[](Facts&) {}, Mode::online},
      {[](Facts& each) { each.seat = Seat::taken; }, Mode::idle},
      {[](Facts& each) { each.karmada_agent_live = true; }, Mode::idle},
      {[](Facts& each) { each.overrides_ready = false; }, Mode::idle},
      {[](Facts& each) { each.rules_ready = false; }, Mode::offline},
  };
  for (const auto& [change, mode] : cases) {
    state = LeadershipState(true);
    go_online();
    change(facts);
    after({});
    EXPECT_EQ(state.mode(), mode);
  }
}

TEST_F(Leading, RepairsGoOnAtOnceWhenTheSourceIsLost) {
  go_online();
  after({Event::source_lost});
  EXPECT_EQ(state.mode(), Mode::offline);
  EXPECT_THAT(after({Event::source_listed, Event::source_current}), IsEmpty());
  EXPECT_EQ(state.mode(), Mode::online);
}

TEST_F(Leading, StoredWorksAreActedOnOnlyAfterTheSourceHasHadItsTime) {
  facts = {.seat = Seat::ours, .lease_names_us = true};
  after({});
  after({}, 4s);
  after({Event::source_progressed}, 4s);
  EXPECT_EQ(state.mode(), Mode::idle);
  after({}, 2s);
  EXPECT_EQ(state.mode(), Mode::offline);
}

TEST_F(Leading, AStaleStoreScoutsAndGivesTheSeatUpIfItsSourceFails) {
  facts = {.seat = Seat::vacant, .lease_names_another = true};
  after({});
  EXPECT_TRUE(state.is_scouting() && state.may_read_hub() && state.is_blocked_by_stale_store());
  facts.seat = Seat::ours;
  after({Event::source_answered});
  EXPECT_THAT(after({Event::source_failed}, 6s), ElementsAre(Action::reconsider_seat));
  EXPECT_EQ(state.mode(), Mode::idle);
  EXPECT_FALSE(state.source_answers());
}

TEST_F(Leading, ANewTermNeedsANewListAndANewToken) {
  go_online();
  facts.seat = Seat::taken;
  EXPECT_THAT(after({}), ElementsAre(Action::end_term));
  EXPECT_FALSE(state.may_read_hub());
  facts.seat = Seat::ours;
  EXPECT_THAT(after({}), ElementsAre(Action::begin_term));
  EXPECT_EQ(state.term(), 2U);
  EXPECT_EQ(state.mode(), Mode::idle);
  EXPECT_THAT(after({Event::source_listed}), ElementsAre(Action::offer_token));
}

TEST_F(Leading, TheLeaseIsToldAgainAfterADiskFaultOrARestoreOfTheMember) {
  go_online();
  EXPECT_THAT(after({Event::disk_disowned}), ElementsAre(Action::offer_token));
  after({});
  EXPECT_THAT(after({Event::member_returned}), IsEmpty());
  facts.lease_names_us = false;
  EXPECT_THAT(after({}), ElementsAre(Action::offer_token));
}

TEST_F(Leading, ALeaderThatLosesTheMemberTellsTheHubUntilAnotherDoes) {
  go_online();
  facts.seat = Seat::unknown;
  after({});
  EXPECT_TRUE(state.is_caretaker());
  EXPECT_EQ(state.mode(), Mode::idle);
  after({Event::heartbeat_contested});
  EXPECT_FALSE(state.may_read_hub());
}

}  // namespace
}  // namespace agent
