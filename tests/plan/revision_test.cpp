#include "controller/gate.hpp"

#include <gmock/gmock.h>

#include "controller/trial.hpp"

namespace plan {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

GateFacts facts_of(std::string_view holds) {
  const auto has = [&](std::string_view word) { return holds.find(word) != std::string_view::npos; };
  return {.behind = true,
          .pruning = true,
          .urgent = has("urgent"),
          .suspended = has("suspension"),
          .paused = has("pause"),
          .outside_window = has("window"),
          .dependency_unready = has("dependency"),
          .dependency_cycle = has("cycle"),
          .rolled_back = has("rollback"),
          .rejected = has("rollback")};
}

// What goes on, of: revisions, some (manifest by manifest), prunes, repairs.
std::string going_on(const Passage& passage) {
  static constexpr std::array kRevisions{"", "some ", "revisions "};
  return fmt::format("{}{}{}", kRevisions.at(static_cast<std::size_t>(passage.revisions)),
                     passage.deletions ? "prunes " : "", passage.repairs ? "repairs" : "");
}

TEST(Gate, DecidesForEachHoldAndEveryPairOfThem) {
  const struct {
    std::string_view holds;
    Hold reason;
    std::string_view goes_on;
    // For a Work that is being deleted: `none` if its objects go.
    Hold deletion;
  } rows[] = {
      {"", Hold::none, "revisions prunes repairs", Hold::none},
      {"suspension", Hold::suspension, "", Hold::none},
      {"pause", Hold::pause, "", Hold::pause},
      {"window", Hold::window, "repairs", Hold::window},
      {"dependency", Hold::dependency, "some repairs", Hold::none},
      {"cycle", Hold::cycle, "some repairs", Hold::none},
      {"rollback", Hold::none, "prunes repairs", Hold::none},
      {"suspension pause", Hold::suspension, "", Hold::pause},
      {"suspension window", Hold::suspension, "", Hold::window},
      {"suspension dependency", Hold::suspension, "", Hold::none},
      {"suspension cycle", Hold::suspension, "", Hold::none},
      {"suspension rollback", Hold::suspension, "", Hold::none},
      {"pause window", Hold::pause, "", Hold::pause},
      {"pause dependency", Hold::pause, "", Hold::pause},
      {"pause cycle", Hold::pause, "", Hold::pause},
      {"pause rollback", Hold::pause, "", Hold::pause},
      {"window dependency", Hold::window, "repairs", Hold::window},
      {"window cycle", Hold::window, "repairs", Hold::window},
      {"window rollback", Hold::none, "prunes repairs", Hold::window},
      {"dependency cycle", Hold::cycle, "some repairs", Hold::none},
      {"dependency rollback", Hold::none, "prunes repairs", Hold::none},
      {"cycle rollback", Hold::none, "prunes repairs", Hold::none},
      {"urgent window", Hold::none, "revisions prunes repairs", Hold::none},
      {"urgent pause", Hold::pause, "", Hold::pause},
      {"urgent suspension", Hold::suspension, "", Hold::none},
      {"urgent window dependency", Hold::dependency, "some repairs", Hold::none},
  };
  for (const auto& row : rows) {
    SCOPED_TRACE(row.is_true);
    GateFacts facts = facts_of(row.is_true);
    EXPECT_EQ(gate(facts).hold, row.reason);
    EXPECT_EQ(going_on(gate(facts)), row.goes_on);
    facts.deleting = true;
    EXPECT_EQ(gate(facts).hold, row.deletion);
    EXPECT_EQ(gate(facts).deletions, row.deletion == Hold::none);
  }
}

TEST(Gate, AClosedWindowIsNoNewsForAWorkWithNothingToChange) {
  EXPECT_EQ(gate({.outside_window = true}).hold, Hold::none);
  EXPECT_EQ(gate({.pruning = true, .outside_window = true}).hold, Hold::window);
  EXPECT_EQ(gate({.paused = true}).hold, Hold::pause);
}

// Each word is a ConfigMap's name and its value.
std::vector<apply::Manifest> revision_with(std::initializer_list<std::string_view> words) {
  base::Json work;
  base::Array& manifests = base::ensure(work, {"spec", "workload", "manifests"}).emplace_array();
  for (const auto word : words) {
    base::Json& made = manifests.emplace_back(kube::new_object("v1", "ConfigMap", "shop", word.substr(0, 1)));
    base::ensure(made, {"data", "value"}) = word;
  }
  return apply::prepare(work, {.name = "work", .id = "id"}, nullptr);
}

std::vector<std::string> in_short(const std::vector<apply::Manifest>& manifests) {
  static constexpr std::array kAges{"newest", "earlier", "waiting"};
  std::vector<std::string> words;
  words.reserve(manifests.size());
  for (const auto& each : manifests) {
    words.push_back(fmt::format("{} {} {}", each.ordinal, base::text(each.object, {"data", "value"}),
                                kAges.at(static_cast<std::size_t>(each.age))));
  }
  return words;
}

TEST(RevisionInForce, KeepsWhatTheNewestDropsAndTakesItsNumbers) {
  const auto earlier = revision_with({"d1", "a1", "b1"});
  const auto newest = revision_with({"c2", "b1", "a2"});
  EXPECT_THAT(changed_manifests(earlier, newest), ElementsAre(0, 2));
  EXPECT_THAT(in_short(beside_newest(earlier, newest, false)),
              ElementsAre("0 c2 waiting", "1 b1 newest", "2 a1 earlier", "3 d1 earlier"));
  EXPECT_THAT(in_short(beside_newest(earlier, newest, true)),
              ElementsAre("0 d1 earlier", "1 a1 earlier", "2 b1 newest"));
}

TEST(Trial, CountsOnlyTimeThatRanAndOnWhichBothClocksAgree) {
  const struct {
    const char* what;
    Trial::Moment now;
    bool runs;
    base::Duration spent;
  } steps[] = {{"it begins", {100s, 5000s}, true, 0s},
               {"time passes, also across a restart", {110s, 5010s}, true, 10s},
               {"the wall clock jumps ahead", {111s, 9000s}, true, 10s},
               {"and goes on from there", {113s, 9002s}, true, 12s},
               {"it jumps back", {114s, 10s}, true, 12s},
               {"a pause is found", {115s, 11s}, false, 12s},
               {"and ends", {915s, 811s}, true, 12s},
               {"the host has rebooted", {20s, 900s}, true, 12s},
               {"time passes", {23s, 903s}, true, 15s}};
  base::Json stored;
  for (const auto& step : steps) {
    Trial trial = Trial::from_stored(stored);
    trial.advance(step.now, step.runs);
    EXPECT_EQ(trial.spent, step.spent) << step.what;
    stored = trial.to_stored();
  }
}

}  // namespace
}  // namespace plan
