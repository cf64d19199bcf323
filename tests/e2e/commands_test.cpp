#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

using testing::AllOf;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

class Commands : public Site {};

TEST_F(Commands, StatusShowsCausesAndRepairsWithTheAgentStoppedAndTheHubAway) {
  Agent& agent = start_agent();
  deliver("web-work", {deployment("web")});
  member().create(config_map("theirs"));
  await_refusal(put_work("refused-work", {config_map("theirs")}));
  member().patch(deployment("web"), setting({"spec", "replicas"}, 9));
  eventually("the edit is undone", [&] { return agent.metric("worksync_drift_repairs_total") == 1; });
  agent.stop();
  hub_link.cut();

  const Finished all = run_command({"status"});
  EXPECT_EQ(all.status, 0);
  EXPECT_THAT(all.output, AllOf(HasSubstr("web-work"), HasSubstr("refused-work"), HasSubstr("already exists"),
                                HasSubstr("replicas"), Not(HasSubstr("\x1b"))));
  EXPECT_THAT(run_command({"status", "web-work"}).output, AllOf(HasSubstr("web-work"), Not(HasSubstr("refused-work"))));
  EXPECT_TRUE(base::parse_json(run_command({"status", "--output", "json"}).output).is_object());
}

TEST_F(Commands, StatusBeforeTheFirstRunSucceedsAndLeavesNoState) {
  EXPECT_EQ(run_command({"status"}).status, 0);
  EXPECT_FALSE(exists(scratch.path() / "state"));
}

TEST_F(Commands, DiffShowsCreationsChangesAndPruningAndWritesNothing) {
  const auto secret = [&](std::string_view word) {
    return merged(kube::new_object("v1", "Secret", ns, "login"), setting({"stringData", "word"}, word));
  };
  Agent& agent = start_agent();
  const Json work = deliver("app", {deployment("web"), config_map("dropped"), secret("first-word")});
  EXPECT_EQ(run_command({"diff"}).status, 0);
  agent.stop();

  revise(work, {deployment("web", 2, "nginx:1.28"), config_map("added"), secret("second-word")});
  forget_requests();
  const Finished diff = run_command({"diff"});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.output, AllOf(HasSubstr("nginx:1.27"), HasSubstr("nginx:1.28"), HasSubstr("added"),
                                 HasSubstr("dropped"), HasSubstr("login")));
  const Finished json = run_command({"diff", "--output", "json"});
  for (const std::string word : {"first-word", "second-word"}) {
    EXPECT_THAT(diff.output + diff.log + json.output,
                Not(testing::AnyOf(HasSubstr(word), HasSubstr(base::to_base64(word)))));
  }
  EXPECT_THAT(writes(member()), IsEmpty());
  EXPECT_THAT(writes(hub()), IsEmpty());
}

TEST_F(Commands, CheckPassesWithAMembersRightsAndNamesOneThatIsMissing) {
  const Finished healthy = run_command({"check"});
  EXPECT_EQ(healthy.status, 0) << healthy.output;

  hub().remove(kube::new_object("rbac.authorization.k8s.io/v1", "RoleBinding", work_namespace,
                                fmt::format("system:karmada:{}:agent-work", cluster)));
  eventually("the right is missed", [&] { return run_command({"check"}).status == 1; });
  EXPECT_THAT(run_command({"check"}).output, AllOf(HasSubstr("works"), HasSubstr(work_namespace)));
}

TEST_F(Commands, CheckFailsWithoutEitherServer) {
  for (Relay* link : {&hub_link, &member_link}) {
    link->cut();
    const Finished check = run_command({"check", "--output", "json"});
    EXPECT_EQ(check.status, 1);
    EXPECT_TRUE(base::parse_json(check.output).is_structured());
    link->mend();
  }
}

}  // namespace
}  // namespace e2e
