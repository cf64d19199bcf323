#include <csignal>

#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

class Election : public Site {
 protected:
  void elect_with(std::string_view lease, std::string_view deadline) {
    base::ensure(settings, {"leaderElection"}) = {
        {"enabled", true}, {"leaseDuration", lease}, {"renewDeadline", deadline}, {"retryPeriod", "300ms"}};
  }
  Agent& start_node(const std::string& name) { return start_agent({"--state-directory", scratch.path() / name}); }
  static void await_leading(const Agent& agent) {
    eventually("the agent leads", [&] { return agent.leads(); });
  }
};

TEST_F(Election, TheFirstAgentMakesTheLeasesNamespace) {
  elect_with("5m", "4m");
  base::ensure(settings, {"leaderElection", "namespace"}) = ns + "-leases";
  await_leading(start_node("one"));
  EXPECT_TRUE(member().has(kube::new_object("coordination.k8s.io/v1", "Lease", ns + "-leases", "worksync-" + cluster)));
}

TEST_F(Election, AStandbyAsksNothingOfTheHubAndTakesOverWithoutWaitingForTheLease) {
  elect_with("5m", "4m");
  Agent& leader = start_node("one");
  await_leading(leader);
  const Json work = deliver("settings", {config_map("settings")});

  Relay unused_link(hub().port());
  Agent& standby = start_agent(
      {"--state-directory", scratch.path() / "two", "--karmada-kubeconfig", agent_kubeconfig(unused_link.port())});
  stays("the standby keeps to itself", [&] { return !standby.leads() && unused_link.connections() == 0; }, 1s);

  EXPECT_EQ(leader.stop(), 0);
  await_leading(standby);
  await_applied(revise(work, {config_map("settings", "revised")}));
}

TEST_F(Election, ALeaderThatWasSuspendedWritesNothingOnWaking) {
  elect_with("3s", "2s");
  Relay own_link(member().port());
  Agent& old_leader = start_agent({"--kubeconfig", agent_kubeconfig(own_link.port())});
  await_leading(old_leader);
  const Json work = deliver("settings", {config_map("settings")});
  Agent& successor = start_node("two");

  old_leader.signal(SIGSTOP);
  own_link.freeze();
  await_leading(successor);
  await_applied(revise(work, {config_map("settings", "revised")}));
  forget_requests();
  old_leader.signal(SIGCONT);
  eventually("it steps down by its own clock, with no word of its successor", [&] { return !old_leader.leads(); });
  own_link.mend();
  stays("the revision stands", [&] { return live_value("settings") == "revised"; });
  EXPECT_THAT(writes(member()), testing::IsEmpty());
  EXPECT_FALSE(old_leader.leads());
}

TEST_F(Election, OfflineAndWithoutARecordTheLeadGoesBackToTheNodeWithTheTrustedStore) {
  elect_with("3s", "2s");
  Agent& earlier = start_node("two");
  const Json work = deliver("settings", {config_map("settings", "outdated")});
  earlier.stop();
  Agent& leader = start_node("one");
  await_applied(revise(work, {config_map("settings")}));

  hub_link.cut();
  leader.stop();
  member().remove(kube::new_object("v1", "Secret", "karmada-system", "worksync-record-" + cluster));
  member().remove(config_map("settings"));
  Agent& stale = launch_agent({"--state-directory", scratch.path() / "two"});
  // Past the five seconds that a leader gives the hub.
  stays("the stale node does not repair", [&] { return live_value("settings").empty(); }, 8s);
  eventually("it has given up the lead", [&] { return !stale.leads(); });
  start_node("one");
  eventually("the object is back", [&] { return live_value("settings") == "wanted"; });
}

TEST_F(Election, ItPausesWhileAKarmadaAgentHoldsTheHubsLease) {
  Json lease = kube::new_object("coordination.k8s.io/v1", "Lease", "karmada-system", "karmada-agent-" + cluster);
  base::ensure(lease, {"spec"}) = {
      {"holderIdentity", "karmada-agent-0"}, {"leaseDurationSeconds", 3}, {"renewTime", base::micro_timestamp()}};
  hub().create(lease);
  const auto renew = [&] { hub().patch(lease, setting({"spec", "renewTime"}, base::micro_timestamp())); };
  const Json work = put_work("settings", {config_map("settings")});

  Agent& agent = launch_agent();
  eventually("it pauses", [&] {
    renew();
    return agent.metric("worksync_paused") == 1;
  });
  stays("it applies nothing", [&] {
    renew();
    return !member().has(config_map("settings"));
  });
  await_applied(work);
  EXPECT_EQ(agent.metric("worksync_paused"), 0);
}

TEST_F(Election, ADeletedLeaseComesBackNamingTheSameStore) {
  elect_with("3s", "2s");
  await_leading(start_node("one"));
  deliver("settings", {config_map("settings")});
  start_node("two");
  hub_link.cut();
  for (int round = 0; round < 3; ++round) {
    member().remove(kube::new_object("coordination.k8s.io/v1", "Lease", "karmada-system", "worksync-" + cluster));
    member().remove(config_map("settings"));
    eventually("the object is back", [&] { return live_value("settings") == "wanted"; });
  }
}

}  // namespace
}  // namespace e2e
