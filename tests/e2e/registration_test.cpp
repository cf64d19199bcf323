#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

class Registration : public Site {
 protected:
  static Json cluster_named(std::string_view name) {
    return kube::new_object(work::kClusterApiVersion, "Cluster", "", name);
  }
  static Json secret_named(std::string_view name) { return kube::new_object("v1", "Secret", "karmada-cluster", name); }
  static std::string token_in(Server& server, std::string_view secret) {
    return std::string(base::text(server.get(secret_named(secret)), {"data", "token"}));
  }
  int count(Server& server, std::string_view verb, std::string_view resource) {
    return static_cast<int>(std::ranges::count_if(
        requests(server), [&](const Audited& each) { return each.verb == verb && each.resource == resource; }));
  }
};

TEST_F(Registration, AnotherMembersWorksAreNeverApplied) {
  hub().create(
      merged(cluster_named(cluster), setting({"spec"}, base::Object{{"id", "another"}, {"syncMode", "Pull"}})));
  put_work("theirs", {config_map("settings")});
  Agent& agent = launch_agent();
  eventually("the agent gives up", [&] { return !agent.running(); });
  EXPECT_EQ(agent.wait(), 1);
  EXPECT_TRUE(agent.logged("another member"));
  EXPECT_EQ(live_value("settings"), "");
}

TEST_F(Registration, AClusterWithoutAnIdIsClaimedWithItsLabelsAndPlaceKept) {
  const Json given = hub().create(merged(cluster_named(cluster), base::parse_json(R"({"spec": {"region": "north"},
      "metadata": {"labels": {"ring": "1"}}})")));
  start_agent({"--cluster-region=south"});
  EXPECT_EQ(base::text(hub().get(given), {"spec", "id"}), kube::uid_of(member().get(namespace_object("kube-system"))));
  EXPECT_EQ(base::text(hub().get(given), {"spec", "region"}), "north");
  EXPECT_EQ(kube::label(hub().get(given), "ring"), "1");
}

TEST_F(Registration, ASiteThatChangesHandsIsLeftAtOnceAndStillRepaired) {
  const auto give_to = [&](const Json& id) { hub().patch(cluster_named(cluster), setting({"spec", "id"}, id)); };
  const auto is_repaired = [&] {
    member().remove(config_map("kept"));
    eventually("it is repaired", [&] { return live_value("kept") == "wanted"; });
  };
  for (const char* controllers : {"*", "-clusterStatus,*"}) {
    for (const bool is_away : {false, true}) {
      Agent& agent = start_agent({fmt::format("--controllers={}", controllers)});
      const Json kept = new_work("kept", {config_map("kept")});
      await_applied(hub().has(kept) ? kept : hub().create(kept));
      if (is_away) hub_link.cut();
      give_to("another");
      if (!is_away) eventually("it says why", [&] { return agent.logged("registered by another member"); });
      const Json theirs = put_work("theirs", {config_map("theirs")});
      hub_link.mend();
      eventually("it says why", [&] { return agent.logged("registered by another member"); });
      forget_requests();
      is_repaired();
      stays("it takes nothing", [&] { return live_value("theirs").empty(); });
      EXPECT_THAT(requests(hub()),
                  testing::Each(testing::Field(&Audited::verb, testing::AnyOf("get", "list", "watch"))));

      agent.stop();
      Agent& restarted = start_agent({fmt::format("--controllers={}", controllers)});
      is_repaired();
      EXPECT_EQ(live_value("theirs"), "");
      give_to(nullptr);
      await_applied(theirs);
      withdraw(theirs);
      restarted.stop();
    }
  }
}

TEST_F(Registration, ADisplacedBoxSaysSoAndShowsNoWorkOfItsSuccessor) {
  using testing::HasSubstr;
  start_agent().stop();
  EXPECT_THAT(run_command({"status"}).output, testing::Not(HasSubstr("Displaced")));
  hub().patch(cluster_named(cluster), setting({"spec", "id"}, "another"));
  put_work("theirs", {config_map("theirs")});
  const auto says_why = testing::AllOf(HasSubstr("registered by another member"), testing::Not(HasSubstr("theirs")));
  EXPECT_THAT(run_command({"status"}).output, testing::AllOf(HasSubstr("Displaced"), says_why));
  const Finished diff = run_command({"diff"});
  EXPECT_EQ(diff.status, 1);
  EXPECT_THAT(diff.output + diff.log, says_why);
}

TEST_F(Registration, ASpecChangeThatTheHubForbidsStopsNothing) {
  start_agent({"--cluster-region=north"}).stop();
  Agent& agent = start_agent({"--cluster-region=south"});
  deliver("after", {config_map("settings")});
  EXPECT_TRUE(agent.logged("edit it on the hub"));
}

TEST_F(Registration, ReportedSecretsFollowTheMembersAndARestartWritesNothing) {
  start_controllers(member(), "serviceaccount-token");
  const Command flags{"--report-secrets=KubeCredentials,KubeImpersonator"};
  const std::string account = "karmada-" + cluster;
  Agent& first = start_agent(flags);
  eventually("both are reported",
             [&] { return !token_in(hub(), cluster).empty() && !token_in(hub(), cluster + "-impersonator").empty(); });
  const std::string old = token_in(hub(), cluster);
  EXPECT_EQ(old, token_in(member(), account));

  member().remove(secret_named(account));
  eventually("a new token is reported", [&] { return token_in(hub(), cluster) != old; });
  EXPECT_EQ(token_in(hub(), cluster), token_in(member(), account));
  EXPECT_FALSE(first.logged(base::from_base64(old).value_or("")));

  first.stop();
  forget_requests();
  start_agent(flags);
  eventually("the hub's Secrets are checked", [&] { return count(hub(), "get", "secrets") == 2; });
  stays("and then left alone", [&] { return count(hub(), "get", "secrets") == 2; });
  EXPECT_THAT(writes(hub()), testing::IsEmpty());
  EXPECT_THAT(writes(member()), testing::IsEmpty());

  const Json revoked = kube::new_object("v1", "ServiceAccount", "karmada-cluster", account);
  member().remove(revoked);
  eventually("its token goes", [&] { return !member().has(secret_named(account)); });
  stays("a revoked account stays revoked", [&] { return !member().has(revoked); });
}

}  // namespace
}  // namespace e2e
