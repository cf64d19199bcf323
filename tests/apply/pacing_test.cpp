#include "apply/pacing.hpp"

#include <gmock/gmock.h>

namespace apply {
namespace {

using namespace std::chrono_literals;

constexpr base::Clock::time_point kUptime{1000h};
constexpr std::uint64_t kContested = 1;

// Another controller undoes each repair at once.
struct Fight {
  explicit Fight(int rounds) {
    for (int round = 0; round < rounds; ++round) {
      waits.push_back(pace.wait_for(kContested, now));
      now += waits.back();
      if (pace.note_repair(kContested, now)) ++announcements;
    }
  }

  RepairPace pace;
  base::Clock::time_point now = kUptime;
  std::vector<base::Duration> waits;
  int announcements = 0;
};

DeletionGuard::Now after(base::Duration elapsed, base::Duration clock_step = 0s) {
  return {.steady = kUptime + elapsed, .wall = base::WallTime(1'000'000'000s) + elapsed + clock_step};
}

// A guard that admitted deletions at minutes 0 and 4, as a new process on a rebooted machine has it at minute 5.
DeletionGuard restarted_guard(base::Duration clock_step) {
  DeletionGuard earlier(2, 10min);
  earlier.admit(after(-500h, 500h));
  earlier.admit(after(-500h + 4min, 500h));
  DeletionGuard guard(2, 10min);
  guard.restore(base::parse_json(base::to_json(earlier.save(after(-500h + 4min, 500h)))), after(5min, clock_step));
  return guard;
}

TEST(RepairPace, TheFirstFewRepairsComeAtOnceAndAreNoFight) {
  const Fight fight(3);
  EXPECT_THAT(fight.waits, testing::Each(0ms));
  EXPECT_EQ(fight.announcements, 0);
}

TEST(RepairPace, AFightIsAnnouncedOnceAndSlowsToAtMostThirtySeconds) {
  const Fight fight(100);
  EXPECT_EQ(fight.announcements, 1);
  EXPECT_THAT(fight.waits, testing::Each(testing::Le(30s)));
  EXPECT_THAT(std::vector(fight.waits.begin() + 20, fight.waits.end()), testing::Each(testing::Ge(15s)));
}

TEST(RepairPace, AFightSlowsNoOtherObject) {
  const Fight fight(20);
  EXPECT_GT(fight.pace.wait_for(kContested, fight.now), 0ms);
  EXPECT_EQ(fight.pace.wait_for(kContested + 1, fight.now), 0ms);
}

TEST(RepairPace, AfterASpellOfPeaceRepairsComeAtOnceAgain) {
  Fight fight(20);
  for (int minute = 2; minute < 30; ++minute) {
    const auto now = fight.now + std::chrono::minutes(minute);
    EXPECT_FALSE(fight.pace.note_repair(kContested, now));
    EXPECT_EQ(fight.pace.wait_for(kContested, now), 0ms);
  }
}

TEST(DeletionGuard, IsOffUnlessGivenALimit) {
  DeletionGuard guard(0, 10min);
  EXPECT_FALSE(guard.enabled());
  for (int i = 0; i < 100; ++i) ASSERT_TRUE(guard.admit(after(0s)));
}

TEST(DeletionGuard, AdmitsItsLimitWithinAnyWindowAndDoesNotCountRefusals) {
  DeletionGuard guard(2, 10min);
  const std::vector<std::pair<base::Duration, bool>> steps{{0min, true},         {9min, true},  {9min, false},
                                                           {10min - 1ms, false}, {10min, true}, {18min, false},
                                                           {19min, true},        {19min, false}};
  for (const auto& [elapsed, admitted] : steps) EXPECT_EQ(guard.admit(after(elapsed)), admitted) << elapsed.count();
}

TEST(DeletionGuard, AStepOfTheWallClockNeitherOpensNorClosesIt) {
  DeletionGuard guard(1, 10min);
  EXPECT_TRUE(guard.admit(after(0min)));
  EXPECT_FALSE(guard.admit(after(1min, 24h)));
  EXPECT_TRUE(guard.admit(after(10min, -24h)));
}

TEST(DeletionGuard, ARestartForgetsNoDeletion) {
  DeletionGuard guard = restarted_guard(0s);
  EXPECT_FALSE(guard.admit(after(9min)));
  EXPECT_TRUE(guard.admit(after(10min)));
  EXPECT_FALSE(guard.admit(after(13min)));
  EXPECT_TRUE(guard.admit(after(14min)));
}

TEST(DeletionGuard, AClockSetBackOverARestartHoldsItShutForOneWindowOnly) {
  DeletionGuard guard = restarted_guard(-24h);
  EXPECT_FALSE(guard.admit(after(14min, -24h)));
  EXPECT_TRUE(guard.admit(after(15min, -24h)));
}

TEST(DeletionGuard, AnUnreadableTimeCountsAsADeletionJustMade) {
  DeletionGuard guard(1, 10min);
  guard.restore(base::parse_json(R"(["yesterday"])"), after(0min));
  EXPECT_FALSE(guard.admit(after(9min)));
  EXPECT_TRUE(guard.admit(after(10min)));
}

}  // namespace
}  // namespace apply
