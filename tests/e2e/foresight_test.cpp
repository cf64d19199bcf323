// Random changes while the agent is stopped. What `diff` then prints must be what the agent does when it starts.
#include <random>
#include <set>

#include "base/text.hpp"
#include "tests/e2e/harness/options.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

class Foresight : public Site {
 protected:
  static constexpr unsigned kRounds = 8;
  static constexpr unsigned kObjects = 8;

  std::size_t below(std::size_t limit) { return dice_() % limit; }

  // Each Work has objects of its own, so that no outcome depends on which Work the agent takes first.
  std::vector<Json> any_manifests(std::string_view work, unsigned round) {
    std::vector<Json> manifests;
    // A trial is for the Work that nothing can fail, since `diff` does not foresee a rollback.
    const bool on_trial = work == "d";
    for (unsigned number = 0; number < kObjects; ++number) {
      if (below(3) == 0) continue;
      Json manifest = config_map(fmt::format("{}-{}", work, number), std::to_string(below(2) == 0 ? round : 0));
      if (number % 4 == 0 && !on_trial) base::ensure(manifest, {"immutable"}) = true;
      if (number % 4 == 0 && below(8) != 0) manifest = annotated(manifest, work::kRecreate, "true");
      if (number == 1) manifest = annotated(manifest, work::kKeep, "true");
      if (number == 2) manifest = annotated(manifest, work::kUpdateStrategy, "ServerSideApply");
      // ConfigMaps are ready at once, so the trial ends after its soak of a second, with the prune.
      if (number == 3 && on_trial) manifest = annotated(manifest, work::kRollbackAfter, "3s");
      if (number == 5) manifest = annotated(manifest, work::kDependsOn, "ConfigMap/gate");
      manifests.push_back(on_trial || below(4) != 0 ? overwriting(manifest) : manifest);
    }
    return manifests;
  }

  void change_something(const std::string& name, unsigned round) {
    const Json work = hub().get(new_work(name, {}));
    if (work.is_null()) {
      put_work(name, any_manifests(name, round));
    } else if (below(5) == 0) {
      hub().remove(work);
    } else {
      revise(work, any_manifests(name, round));
    }
    const Json victim = config_map(fmt::format("{}-{}", name, 1 + below(3)), "edited");
    if (below(2) == 0) return member().remove(victim);
    member().has(victim) ? member().patch(victim, victim) : member().create(victim);
  }

  std::multiset<std::string> foreseen() {
    std::multiset<std::string> all;
    after_trial_.clear();
    const Json said = base::parse_json(run_command({"diff", "--output", "json"}).output);
    for (const Json& each : base::items(said, {"changes"})) {
      const auto object = base::text(each, {"object"});
      const bool follows_trial = base::text(each, {"cause"}) == "until the release has stayed ready";
      if (follows_trial) after_trial_.emplace(object.substr(object.find('/') + 1));
      if (follows_trial) continue;
      all.insert(fmt::format("{} {}", base::text(each, {"action"}), object.substr(object.find('/') + 1)));
    }
    return all;
  }

  std::map<std::string, Json> objects() {
    std::map<std::string, Json> all;
    for (const Json& each : member().list("v1", "ConfigMap", ns)) all.emplace(kube::name_of(each), each);
    return all;
  }

  static std::string action_between(const Json& before, const Json& after) {
    if (before.is_null() || after.is_null()) return before.is_null() ? "create" : "delete";
    if (kube::uid_of(before) != kube::uid_of(after)) return "recreate";
    if (kube::label(after, work::kPermanentId) == kube::label(before, work::kPermanentId)) return "update";
    return kube::label(after, work::kPermanentId).empty() ? "release" : "adopt";
  }

  // Read from the servers, and not from the agent's own account.
  std::multiset<std::string> done(std::map<std::string, Json> before) {
    std::multiset<std::string> all;
    auto after = objects();
    for (const auto& [name, object] : before) after.try_emplace(name);
    for (const auto& [name, object] : after) {
      if (before[name] != object && !after_trial_.contains(name))
        all.insert(action_between(before[name], object) + " " + name);
    }
    for (const Json& work : hub().list(work::kApiVersion, "Work", work_namespace)) {
      const std::string message = condition_message(work, "Applied");
      for (const auto& [name, object] : after) {
        const auto at = message.find("/" + name + ": ");
        if (at != std::string::npos)
          all.insert((message.substr(at + name.size() + 3).starts_with("it already") ? "conflict " : "fail ") + name);
      }
    }
    return all;
  }

  // What `diff` says is left alone until a trial has ended.
  std::set<std::string> after_trial_;
  std::mt19937 dice_{options().seed};
};

TEST_F(Foresight, WhatDiffPrintsIsWhatTheAgentThenDoes) {
  std::set<std::string> actions;
  member().create(config_map("gate"));
  for (unsigned round = 1; round <= kRounds; ++round) {
    for (const char* name : {"a", "b", "c", "d"}) change_something(name, round);
    const auto before = objects();
    const auto expected = foreseen();
    ASSERT_EQ(objects(), before) << "diff wrote something";
    for (const auto& each : expected) actions.insert(each.substr(0, each.find(' ')));

    Agent& agent = start_agent();
    const auto deadline = base::Clock::now() + 20s;
    const auto is_settled = [&] {
      return std::ranges::all_of(hub().list(work::kApiVersion, "Work", work_namespace), [](const Json& work) {
        return (is_judged(work, "True") && condition_status(work, "Ready") == "True") || is_judged(work, "False");
      });
    };
    eventually("all is judged",
               [&] { return (is_settled() && done(before) == expected) || base::Clock::now() > deadline; });
    agent.stop();
    ASSERT_EQ(done(before), expected) << "in round " << round << " of seed " << options().seed;
  }
  EXPECT_THAT(actions, testing::IsSupersetOf({"create", "update", "adopt", "recreate", "delete"}));
}

TEST_F(Foresight, AManifestThatWaitsForADependencyIsShownAsWaitingAndDoesNotLand) {
  put_work("a", {config_map("free"), annotated(config_map("bound"), work::kDependsOn, "ConfigMap/gate")});
  EXPECT_THAT(foreseen(), testing::ElementsAre("create free", "wait bound"));
  start_agent();
  eventually("so it is", [&] { return done({}) == std::multiset<std::string>{"create free"}; });
}

TEST_F(Foresight, OfTwoNewWorksThatListOneObjectOneIsInConflict) {
  put_work("a", {config_map("shared")});
  put_work("b", {config_map("shared")});
  EXPECT_THAT(foreseen(), testing::ElementsAre("conflict shared", "create shared"));
  start_agent();
  eventually("so it is", [&] { return done({}) == std::multiset<std::string>{"conflict shared", "create shared"}; });
}

}  // namespace
}  // namespace e2e
