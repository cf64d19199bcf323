#include "agent/standing.hpp"

#include <gmock/gmock.h>

namespace agent {
namespace {

constexpr Standing kInTouch{.leading = true, .source_current = true, .store_named = true};
constexpr Standing kCutOff{.leading = true, .store_trusted = true, .patience_over = true};

controller::Mode mode_with(Standing standing, bool Standing::* fact, bool value) {
  standing.*fact = value;
  return mode_for(standing);
}

TEST(Standing, OnlyALeaderWithNoLiveRivalAndItsOverridesReadActs) {
  for (const Standing& standing : {kInTouch, kCutOff}) {
    EXPECT_EQ(mode_with(standing, &Standing::leading, false), controller::Mode::idle);
    EXPECT_EQ(mode_with(standing, &Standing::karmada_agent_live, true), controller::Mode::idle);
    EXPECT_EQ(mode_with(standing, &Standing::overrides_ready, false), controller::Mode::idle);
  }
}

TEST(Standing, OnlineNeedsACompleteListTheLeaseToldOfItAndTheHubsRules) {
  EXPECT_EQ(mode_for(kInTouch), controller::Mode::online);
  for (const auto need : {&Standing::source_current, &Standing::store_named, &Standing::rules_ready}) {
    EXPECT_EQ(mode_with(kInTouch, need, false), controller::Mode::idle);
  }
}

TEST(Standing, StoredWorksAreActedOnOnlyAfterTheSourceHasHadItsTime) {
  EXPECT_EQ(mode_with(kCutOff, &Standing::patience_over, false), controller::Mode::idle);
  EXPECT_EQ(mode_for(kCutOff), controller::Mode::offline);
}

TEST(Standing, AStaleStoreWaitsForTheSource) {
  EXPECT_EQ(mode_with(kCutOff, &Standing::store_trusted, false), controller::Mode::idle);
}

TEST(Standing, RepairsGoOnUntilAReturningSourceIsWhollyBack) {
  Standing returning = kCutOff;
  returning.source_current = true;
  returning.rules_ready = false;
  EXPECT_EQ(mode_for(returning), controller::Mode::offline);
  returning.store_named = true;
  EXPECT_EQ(mode_for(returning), controller::Mode::offline);
  returning.rules_ready = true;
  EXPECT_EQ(mode_for(returning), controller::Mode::online);
}

}  // namespace
}  // namespace agent
