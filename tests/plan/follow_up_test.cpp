#include "plan/follow_up.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include "tests/support/yaml.hpp"

namespace plan {
namespace {

using namespace std::chrono_literals;

class Doubt : public testing::Test {
 protected:
  bool doubts(int generation, std::string_view status, FollowUp::Write write, bool has_subresource = true) {
    const auto live =
        support::yaml(fmt::format("{{metadata: {{uid: a, generation: {}}}, status: {}}}", generation, status));
    return follow_up.doubts_status(live, has_subresource, write, now);
  }

  static constexpr FollowUp::Write kFirst{.manifest_hash = 1, .was_reported = true};
  static constexpr FollowUp::Write kWritten{.manifest_hash = 2, .in_this_pass = true, .was_reported = true};
  static constexpr FollowUp::Write kSecond{.manifest_hash = 2, .was_reported = true};
  FollowUp follow_up;
  FollowUp::Time now = FollowUp::Time() + 1h;
};

TEST_F(Doubt, EndsWhenTheStatusChanges) {
  EXPECT_TRUE(doubts(2, "{phase: Up}", kWritten));
  EXPECT_TRUE(doubts(2, "{phase: Up}", kSecond));
  EXPECT_FALSE(doubts(2, "{phase: Down}", kSecond));
  EXPECT_FALSE(doubts(2, "{phase: Up}", kSecond));
}

TEST_F(Doubt, EndsAfterTenSecondsWhichARestartBeginsAgain) {
  EXPECT_TRUE(doubts(1, "null", kWritten));
  follow_up.await_operator();
  EXPECT_FALSE(follow_up.is_due(now + 9s));
  EXPECT_TRUE(follow_up.is_due(now + 10s));
  follow_up.since = follow_up.due = {};
  now += 1min;
  EXPECT_TRUE(doubts(1, "null", kSecond));
  now += 10s;
  EXPECT_FALSE(doubts(1, "null", kSecond));
}

TEST_F(Doubt, OutlivesAPassThatWasCutShortAfterItsWrite) {
  EXPECT_FALSE(doubts(1, "{phase: Up}", kFirst));
  EXPECT_TRUE(doubts(2, "{phase: Up}", kSecond));
}

TEST_F(Doubt, IsOnlyAboutOurOwnChangeOfTheSpec) {
  EXPECT_FALSE(doubts(1, "{phase: Up}", kFirst));
  EXPECT_FALSE(doubts(2, "{phase: Up}", kFirst));
  EXPECT_FALSE(doubts(2, "{phase: Up}", kWritten));
}

TEST_F(Doubt, IsNotForAStatusThatNamesItsGenerationOrAKindThatHasNone) {
  EXPECT_FALSE(doubts(1, "{observedGeneration: 1}", kWritten));
  EXPECT_FALSE(doubts(2, "{conditions: [{type: Ready, observedGeneration: 2}]}", kWritten));
  EXPECT_FALSE(doubts(3, "null", kWritten, false));
  EXPECT_TRUE(doubts(4, "{phase: Up}", kWritten, false));
}

TEST(FollowUp, ReadsOfPodsGrowRareUntilTheWorkloadChanges) {
  FollowUp follow_up;
  FollowUp::Time now = FollowUp::Time() + 1h;
  follow_up.await_pods(true, false, now);
  follow_up.await_pods(true, false, now + 2s);
  EXPECT_EQ(follow_up.due, now + 3s);
  int reads = 0;
  for (const auto end = now + 1h; now < end; ++reads) follow_up.await_pods(false, true, now = follow_up.due);
  EXPECT_LE(reads, 21);
  follow_up.await_pods(true, false, now);
  EXPECT_EQ(follow_up.due, now + 3s);
}

}  // namespace
}  // namespace plan
