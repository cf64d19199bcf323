#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Control : public Site {
 protected:
  void SetUp() override { start_agent(); }

  static Json with_strategy(Json manifest, std::string_view strategy) {
    return annotated(std::move(manifest), work::kUpdateStrategy, strategy);
  }
};

TEST_F(Control, AnIgnoredFieldIsTheMembersEvenWhenOthersAreRepaired) {
  const Json manifest = merged(annotated(config_map("settings"), work::kIgnoreFields, "/data/local,/data/removed"),
                               base::parse_json(R"({"data": {"local": "seed", "removed": "seed"}})"));
  deliver("settings", {manifest});
  EXPECT_EQ(base::at(member().get(manifest), {"data"}), base::at(manifest, {"data"}));

  forget_requests();
  member().patch(manifest, base::parse_json(R"({"data": {"local": "mine", "removed": null}})"));
  stays("that is no drift", [&] { return writes(member()).empty(); }, 1s);
  member().patch(manifest, setting({"data", "value"}, "edited"));
  eventually("other drift is repaired", [&] { return live_value("settings") == "wanted"; });
  EXPECT_EQ(base::at(member().get(manifest), {"data"}), base::parse_json(R"({"value": "wanted", "local": "mine"})"));
}

TEST_F(Control, NoStrategyThatWritesGetsPastTheOwnershipCheck) {
  const Json theirs = member().create(config_map("theirs", "theirs"));
  for (const char* strategy : {"Replace", "ServerSideApply", "CreateOnly"}) {
    const Json work = put_work("claim", {with_strategy(config_map("theirs"), strategy)});
    EXPECT_THAT(await_refusal(work), HasSubstr("already exists")) << strategy;
    withdraw(work);
    EXPECT_EQ(member().get(theirs), theirs) << strategy;
  }
}

TEST_F(Control, ServerSideApplyLeavesOthersFieldsAndStillDeletes) {
  const Json work = deliver("shared", {with_strategy(config_map("shared"), "ServerSideApply")});
  member().patch(config_map("shared"), base::parse_json(R"({"data": {"value": "edited", "theirs": "x"}})"));
  eventually("our key is restored", [&] { return live_value("shared") == "wanted"; });
  EXPECT_EQ(base::text(member().get(config_map("shared")), {"data", "theirs"}), "x");
  withdraw(work);
  EXPECT_FALSE(member().has(config_map("shared")));
}

TEST_F(Control, CreateOnlyRecreatesButNeverUpdates) {
  const Json work = deliver("seed", {with_strategy(config_map("seed", "first"), "CreateOnly")});
  await_applied(revise(work, {with_strategy(config_map("seed", "second"), "CreateOnly")}));
  EXPECT_EQ(live_value("seed"), "first");
  member().remove(config_map("seed"));
  eventually("it is seeded again", [&] { return live_value("seed") == "second"; });
}

TEST_F(Control, ReadOnlyWaitsForTheObjectAndNeverWrites) {
  const Json work = put_work("watcher", {with_strategy(deployment("theirs"), "ReadOnly")});
  eventually("the Work is judged", [&] { return !condition_status(hub().get(work), "Applied").empty(); });
  EXPECT_FALSE(member().has(deployment("theirs")));

  member().create(deployment("theirs"));
  member().patch_status(deployment("theirs"), setting({"replicas"}, 2));
  eventually("its status arrives",
             [&] { return base::integer(manifest_status(hub().get(work)), {"status", "replicas"}) == 2; });
  withdraw(work);
  EXPECT_THAT(writes(member()), testing::Each(testing::Field(&Audited::resource, testing::Ne("deployments"))));
}

TEST_F(Control, AKeptObjectIsReleasedWhenPrunedAndWhenItsWorkGoes) {
  const auto kept = [&](std::string_view name) { return annotated(config_map(name), work::kKeep, "true"); };
  const auto released = [&](std::string_view name) {
    return live_value(name) == "wanted" && kube::label(member().get(config_map(name)), work::kManaged).empty();
  };
  const Json work = deliver("app", {kept("dropped"), kept("last"), config_map("plain")});
  revise(work, {kept("last"), config_map("plain")});
  eventually("the dropped object is released", [&] { return released("dropped"); });

  withdraw(work);
  EXPECT_TRUE(released("last"));
  EXPECT_FALSE(member().has(config_map("plain")));
}

TEST_F(Control, AnUnknownValueIsRefusedByName) {
  const std::pair<std::string_view, std::string_view> mistakes[] = {
      {work::kKeep, "yes-please"}, {work::kUpdateStrategy, "replace"}, {work::kIgnoreFields, "spec.replicas"}};
  for (const auto& [key, value] : mistakes) {
    const Json work = put_work("mistaken", {annotated(config_map("settings"), key, value)});
    EXPECT_THAT(await_refusal(work), testing::AllOf(HasSubstr(key), HasSubstr(value)));
    EXPECT_FALSE(member().has(config_map("settings")));
    withdraw(work);
  }
}

TEST_F(Control, CreateOnlyFollowsTheControlsButNotTheContent) {
  const auto seed = [&](std::string_view value, std::string_view keep) {
    return annotated(with_strategy(config_map("seed", value), "CreateOnly"), work::kKeep, keep);
  };
  const Json work = deliver("seed", {seed("first", "true")});
  revise(work, {seed("second", "false")});
  await_applied(work);
  EXPECT_EQ(live_value("seed"), "first");
  withdraw(work);
  EXPECT_EQ(live_value("seed"), "");
}

}  // namespace
}  // namespace e2e
