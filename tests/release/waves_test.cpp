#include "release/waves.hpp"

#include <set>

#include <gmock/gmock.h>

#include "release/advance.hpp"

namespace release {
namespace {

using namespace std::chrono_literals;

// A chart with a Namespace, a password, a migration, an application and a seed.
ReleasePtr chart(int number) {
  const auto member = [&](const char* work, std::optional<Hook> hook = std::nullopt, int wave = kMainWave) {
    return Member{.work = work, .digest = Digest::of(fmt::format("{}{}", work, number)), .wave = wave, .hook = hook};
  };
  return share({.members = {member("app"), member("migrate", Hook{{}, -1, true}), member("password", Hook{-2, {}}),
                            member("seed", Hook{1, {}, true}), member("space", {}, -9)},
                .name = std::to_string(number),
                .id = Digest::of(std::to_string(number))});
}

class Waves : public testing::Test {
 protected:
  // Gives the members that have landed as `number` has them, after advancing with just these ready.
  std::string step(int number, std::set<std::string> ready) {
    facts.wanted = chart(number);
    facts.outcome_of = [ready = std::move(ready)](const Member& each) {
      return Outcome{.applied = ready.contains(each.work), .readiness = Outcome::Readiness::ready};
    };
    state = advance(state, facts, {}).state;
    state.in_force = in_force_from(to_json(state.in_force));
    std::string landed;
    for (const Member& each : facts.wanted->members) {
      const Digest* digest = digest_in(landed_in(state.in_force), each.work);
      if (digest != nullptr && *digest == each.digest) landed += each.work + " ";
    }
    return landed;
  }

  Facts facts;
  State state;
};

TEST_F(Waves, AnInstallationAndThenAnUpgradeEachRunTheirOwnHooks) {
  EXPECT_EQ(step(1, {}), "space ");
  EXPECT_EQ(step(1, {"space"}), "password space ");
  EXPECT_EQ(step(1, {"space", "password"}), "app password space ");
  EXPECT_EQ(step(1, {"space", "password", "app"}), "app password seed space ");
  EXPECT_TRUE(std::holds_alternative<Rolling>(state.in_force));
  step(1, {"space", "password", "app", "seed"});
  EXPECT_TRUE(std::holds_alternative<Settled>(state.in_force));

  EXPECT_EQ(step(2, {"space"}), "migrate space ");
  EXPECT_EQ(step(2, {"space", "migrate", "app"}), "app migrate space ");
  EXPECT_TRUE(std::holds_alternative<Settled>(state.in_force));
  EXPECT_EQ(*digest_in(landed_in(state.in_force), "password"), Digest::of("password1"));
}

TEST_F(Waves, AReleaseThatTakesOverAnInstallationRunsOnlyTheHooksThatAreLeft) {
  step(1, {"space", "password", "app"});
  EXPECT_EQ(step(2, {"space", "app"}), "app seed space ");
}

TEST_F(Waves, AfterARollbackAnEarlierHookIsNotRunAgainWhileTheNextAwaitsItsTurn) {
  const std::set<std::string> all{"space", "password", "migrate", "app", "seed"};
  step(1, all);
  step(2, all);
  state.in_force = RolledBack{target_of(state.in_force), chart(3), "why"};
  step(4, {});
  EXPECT_EQ(*member_in(landed_in(state.in_force), "migrate"), (Member{.work = "migrate", .idle = true}));
  EXPECT_EQ(step(4, {"space"}), "migrate space ");
  EXPECT_FALSE(member_in(landed_in(state.in_force), "migrate")->idle);
}

TEST_F(Waves, NothingStartsFromAListThatIsIncompleteOlderOrRefused) {
  for (auto reason : {&Facts::awaited, &Facts::outdated, &Facts::refusal}) {
    facts = {};
    facts.*reason = "why";
    EXPECT_EQ(step(1, {"space"}), "");
    EXPECT_FALSE(std::holds_alternative<None>(state.next));
  }
}

TEST(Joiners, AreAWayBackOnlyIfAllHaveBeenReadyAndNothingElseIsThere) {
  const Member app{"app", Digest::of("1")};
  EXPECT_TRUE(has_member(way_back_from(joined_by(Nothing(), {{app, app}}, true)), app));
  EXPECT_EQ(way_back_from(joined_by(Nothing(), {{app, app}}, false)), nullptr);
  EXPECT_EQ(way_back_from(joined_by(Nothing(), {{app}}, true)), nullptr);
  const Member joiner{"joiner", Digest::of("2")};
  EXPECT_TRUE(has_member(way_back_from(joined_by(Settled{chart(1), chart(1)}, {{joiner}}, true)), joiner));
}

TEST(Refusal, RollsBackOnlyOnceItHasLasted) {
  const auto version = [](const char* text) { return share({.members = {{"app", Digest::of(text)}}, .trial = 1h}); };
  const Facts facts{.wanted = version("2"), .outcome_of = [](const Member&) {
                      return Outcome{.readiness = Outcome::Readiness::failed, .verified = true, .refused = true};
                    }};
  State state{Settled{version("1"), version("1")}};
  for (const auto time : {0s, 9s, 10s}) {
    state = advance(state, facts, Time(time)).state;
    EXPECT_EQ(std::holds_alternative<RolledBack>(state.in_force), time == 10s);
  }
}

}  // namespace
}  // namespace release
