#include <fcntl.h>

#include <csignal>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;

class Setbacks : public Site {
 protected:
  bool has_listed(Server& server, std::string_view resource) {
    return std::ranges::any_of(requests(server),
                               [&](const Audited& each) { return each.verb == "list" && each.resource == resource; });
  }
};

TEST_F(Setbacks, AHubThatHasLostARenewalIsListedAgain) {
  base::ensure(settings, {"status", "leaseDuration"}) = "2s";
  start_agent();
  deliver("settings", {config_map("settings")});
  const Json lease = kube::new_object("coordination.k8s.io/v1", "Lease", work::kClusterLeaseNamespace, cluster);
  eventually("the Lease is there", [&] { return hub().has(lease); });
  const Json backup = base::at(hub().get(lease), {"spec"});
  forget_requests();
  stays("renewals alone list nothing", [&] { return !has_listed(hub(), "works"); });

  hub().patch(lease, setting({"spec"}, backup));
  eventually("Works and rules are listed",
             [&] { return has_listed(hub(), "works") && has_listed(hub(), "resourceinterpretercustomizations"); });
}

TEST_F(Setbacks, AMemberThatWasAwayIsListedAgainAndToldWhichStoreIsNewest) {
  Agent& agent = start_agent();
  deliver("settings", {config_map("settings")});
  const Json lease = kube::new_object("coordination.k8s.io/v1", "Lease", "karmada-system", "worksync-" + cluster);
  member_link.cut();
  eventually("the member is missed", [&] { return agent.metric(R"(worksync_server_up{server="member"})") == 0; });
  member().patch(lease, annotated(base::Object(), "worksync.io/store", "from-a-backup"));
  forget_requests();
  member_link.mend();
  eventually("the Lease names this store",
             [&] { return kube::annotation(member().get(lease), "worksync.io/store") != "from-a-backup"; });
  // A watch that only resumes asks for one item, without its label selector.
  eventually("the objects are listed", [&] {
    return std::ranges::any_of(base::split(base::read_file(servers_folder() / "member.audit"), '\n'),
                               [&, lists = 0](const std::string& line) mutable {
                                 return line.find(cluster) != std::string::npos &&
                                        line.find("/configmaps?limit=500") != std::string::npos && ++lists == 2;
                               });
  });
}

TEST_F(Setbacks, CheckNoticesAMemberThatWasRebuilt) {
  start_agent().stop();
  EXPECT_EQ(run_command({"check"}).status, 0);
  hub().patch(kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster),
              setting({"spec", "id"}, "the-old-one"));
  const Finished check = run_command({"check"});
  EXPECT_EQ(check.status, 1);
  EXPECT_THAT(check.output, testing::AllOf(HasSubstr("the-old-one"), HasSubstr("rebuilt")));
}

TEST_F(Setbacks, RefusedCredentialsAreNamedInTheLog) {
  for (const std::string server : {"hub", "member"}) {
    Json kubeconfig = base::parse_json(base::read_file(agent_kubeconfig((server == "hub" ? hub() : member()).port())));
    base::ensure(base::ensure(kubeconfig, {"users"}).at(0), {"user"}) = base::Object{{"token", "unknown-token"}};
    Agent& agent = launch_agent({"--leader-elect=true", server == "hub" ? "--karmada-kubeconfig" : "--kubeconfig",
                                 scratch.write(server + ".kubeconfig", base::to_json(kubeconfig))});
    eventually("the log says so",
               [&] { return agent.logged("authenticating to the " + server) && agent.logged("401"); });
    EXPECT_FALSE(agent.logged("unknown-token"));
    agent.stop();
  }
}

TEST_F(Setbacks, ALimitOnTheSizeOfFilesOnlyDegradesTheStore) {
  Agent& agent = launch({"prlimit", "--fsize=300000", worksync_binary(), "--config", config_file()});
  await_ready(agent);
  for (const char* name : {"one", "two", "three"}) deliver(name, {config_map(name, std::string(200'000, 'x'))});
  eventually("the store is degraded", [&] { return agent.metric("worksync_store_degraded") == 1; });
}

TEST_F(Setbacks, AHungOverridesFolderDoesNotHoldUpRepairs) {
  const auto rule = scratch.write("overrides/site.yaml", R"(
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata: {name: site}
spec: {overrideRules: [{overriders: {plaintext: [{path: /data/value, operator: replace, value: local}]}}]}
)");
  base::ensure(settings, {"overrides"}) = rule.parent_path().string();
  Agent& before = start_agent();
  deliver("settings", {config_map("settings")});
  before.stop();
  member().remove(config_map("settings"));

  // While this lease is held, another process that opens the file waits, for up to 45 s.
  std::signal(SIGIO, SIG_IGN);
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> held(std::fopen(rule.c_str(), "r+e"), std::fclose);
  ASSERT_EQ(fcntl(fileno(held.get()), F_SETLEASE, F_WRLCK), 0);
  Agent& agent = launch_agent();
  eventually("the stored overrides are applied", [&] { return live_value("settings") == "local"; });
  EXPECT_TRUE(agent.logged("has not answered"));
}

TEST_F(Setbacks, AServerSideApplyKeepsEveryCharacter) {
  start_agent();
  const std::string text = "a\u0085b \u2028 c\u2029\x7f\u009f\ufeff\uffff\U0001f600";
  deliver("text", {annotated(config_map("text", text), "worksync.io/update-strategy", "ServerSideApply")});
  EXPECT_EQ(live_value("text"), text);
}

}  // namespace
}  // namespace e2e
