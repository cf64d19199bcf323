// The scripts in deploy/hub, from adding a site to retiring it. Nothing is done at a site once its agent runs.
#include <absl/strings/str_replace.h>

#include "base/files.hpp"
#include "tests/e2e/harness/site.hpp"
#include "work/keys.hpp"

namespace e2e {
namespace {

using testing::HasSubstr;
using Path = std::filesystem::path;

// The parameter is the hub's controllers: with `csrsigning` a site gets a certificate, and else a token.
class SiteLife : public Site, public testing::WithParamInterface<std::string> {
 protected:
  SiteLife() { start_controllers(hub(), GetParam()); }

  void script(const std::string& name, const Command& arguments) {
    const Finished ended = run_hub_script(name, arguments, admin);
    if (ended.status != 0) base::fail("{} failed: {}", name, ended.log);
  }
  // Runs add-member or replace-member, and gives the agent the kubeconfig, which leads through the relay.
  Path enrol(const std::string& script_name, const std::string& box, const Command& labels = {}) {
    const Path file = scratch.path() / (box + ".kubeconfig");
    Command arguments{cluster, file};
    arguments.insert(arguments.end(), labels.begin(), labels.end());
    script(script_name, arguments);
    const auto relayed = absl::StrReplaceAll(
        base::read_file(file), {{fmt::format(":{}'", hub().port()), fmt::format(":{}'", hub_link.port())}});
    base::ensure(settings, {"hub", "kubeconfig"}) = scratch.write(box + "-relayed.kubeconfig", relayed).string();
    base::ensure(settings, {"stateDirectory"}) = (scratch.path() / box).string();
    return file;
  }
  static Finished kubectl_as(const Path& kubeconfig, const Command& arguments) {
    Command command = servers_command({"kubectl", "hub", "--kubeconfig", kubeconfig});
    command.insert(command.end(), arguments.begin(), arguments.end());
    return run_to_end(command);
  }
  bool reads_works(const Path& kubeconfig) {
    return kubectl_as(kubeconfig, {"get", "works", "-n", work_namespace}).status == 0;
  }
  void ship(std::string_view value) {
    const Finished ended =
        run_to_end({worksync_binary(), "publish", "--karmada-kubeconfig", admin, "--set=shop", "--propagate-all",
                    "--wait=60s", scratch.write("shop.json", base::to_json(config_map("settings", value)))});
    if (ended.status != 0) base::fail("publish failed: {}{}", ended.output, ended.log);
  }
  void expect_repair(std::string_view value) {
    member().remove(config_map("settings"));
    eventually("it is repaired", [&] { return live_value("settings") == value; });
  }
  [[nodiscard]] Json own_cluster() const { return kube::new_object(work::kClusterApiVersion, "Cluster", "", cluster); }

  Path admin = hub().admin_kubeconfig();
};

INSTANTIATE_TEST_SUITE_P(, SiteLife, testing::Values("serviceaccount-token,csrsigning", "serviceaccount-token"),
                         [](const auto& each) { return each.index == 0 ? "Certificate" : "Token"; });

TEST_P(SiteLife, ABoxIsReplacedWhileTheOldOneRuns) {
  const Path old_file = enrol("add-member", "old", {"ring=1"});
  Agent& old_box = start_agent();
  ship("1");
  enrol("replace-member", "new");
  EXPECT_FALSE(reads_works(old_file));
  EXPECT_TRUE(old_box.logged("has been replaced or retired"));
  EXPECT_EQ(kube::label(hub().get(own_cluster()), "ring"), "1");
  expect_repair("1");
  const base::Array works = hub().list(work::kApiVersion, "Work", work_namespace);
  EXPECT_FALSE(works.empty());
  for (const Json& work : works) EXPECT_THAT(base::fields(work, {"status"}), testing::IsEmpty());

  // Any other API server will do for the new box's cluster, and the hub's own is at hand.
  base::ensure(settings, {"cluster", "kubeconfig"}) = hub().admin_kubeconfig().string();
  start_agent();
  ship("2");
  EXPECT_EQ(base::text(hub().get(config_map("settings")), {"data", "value"}), "2");
  EXPECT_EQ(base::text(hub().get(own_cluster()), {"spec", "id"}),
            kube::uid_of(hub().get(namespace_object("kube-system"))));
  script("add-member", {cluster, scratch.path() / "new.kubeconfig"});
  EXPECT_FALSE(reads_works(old_file));
  EXPECT_EQ(live_value("settings"), "1");
}

TEST_P(SiteLife, ACredentialIsRenewedWithAnOverlapAndReachesEveryAgent) {
  const Path first = enrol("add-member", "first");
  base::ensure(settings, {"leaderElection"}) = {{"enabled", true}, {"retryPeriod", "500ms"}};
  Agent& leader = start_agent();
  ship("1");
  base::ensure(settings, {"stateDirectory"}) = (scratch.path() / "standby").string();
  start_agent();

  hub_link.cut();
  EXPECT_THAT(run_hub_script("renew-member", {"--wait", "0", cluster}).log, HasSubstr("not taken yet"));
  EXPECT_TRUE(reads_works(first));
  hub_link.mend();
  script("renew-member", {"--due"});
  EXPECT_TRUE(leader.logged("took a renewed credential"));
  EXPECT_EQ(kube::annotation(hub().get(own_cluster()), work::kCredentialOffered), "");
  if (!GetParam().ends_with("csrsigning")) eventually("the old token is refused", [&] { return !reads_works(first); });
  ship("2");
  leader.stop();
  ship("3");
  base::ensure(settings, {"stateDirectory"}) = (scratch.path() / "first").string();
  EXPECT_THAT(run_command({"check"}).output, testing::Not(HasSubstr("refuses the credentials")));
}

TEST_P(SiteLife, ARetiredSiteKeepsWhatItRunsAndHasNoWayBack) {
  const Path file = enrol("add-member", "box");
  const Agent& agent = start_agent();
  ship("1");
  const Json before = member().get(config_map("settings"));
  script("retire-member", {cluster});
  EXPECT_FALSE(reads_works(file));
  EXPECT_FALSE(hub().has(own_cluster()));
  EXPECT_THAT(hub().list(work::kApiVersion, "Work", work_namespace), testing::IsEmpty());
  stays("the workload stays", [&] { return member().get(before) == before; });
  EXPECT_TRUE(agent.logged("has been replaced or retired"));
  script("retire-member", {cluster});
  EXPECT_THAT(run_hub_script("retire-member", {"unheard-of"}).log, HasSubstr("no site named"));

  start_controllers(hub(), "namespace");
  eventually("the namespace is gone", [&] { return !hub().has(namespace_object(work_namespace)); }, 60s);
  EXPECT_TRUE(reads_works(enrol("add-member", "namesake")));
  EXPECT_FALSE(reads_works(file));
}

class HubLoss : public SiteLife {};
INSTANTIATE_TEST_SUITE_P(, HubLoss, testing::Values("serviceaccount-token"), [](const auto&) { return "FromAToken"; });

TEST_P(HubLoss, AHubThatIsRebuiltOnAnEmptyEtcdGetsItsSiteBack) {
  enrol("add-member", "box", {"ring=1"});
  const Agent& agent = start_agent();
  ship("1");
  start_controllers(hub(), "csrsigning");
  eventually(
      "the site has a certificate",
      [&] {
        script("renew-member", {"--due"});
        return !kube::annotation(hub().get(own_cluster()), "worksync.io/credential-expires").empty();
      },
      90s);
  const Path saved = scratch.write("clusters.yaml", hub().kubectl({"get", "clusters", "--output=yaml"}));

  const int port = free_port();
  Process rebuilt(servers_command({"rebuild-hub", std::to_string(port)}));
  hub_link.cut();
  expect_repair("1");
  const std::string uid(kube::uid_of(member().get(config_map("settings"))));
  eventually("the new hub runs", [&] { return !rebuilt.output().empty(); }, 240s);
  hub_link.lead_to(port);
  hub_link.mend();
  admin = servers_folder() / fmt::format("hub-{}.kubeconfig", port);
  script("restore-members", {saved});
  eventually(
      "the site is back",
      [&] {
        return kubectl_as(admin, {"get", "clusters", "-l", "ring=1",
                                  "--output=jsonpath={..conditions[?(@.type=='Ready')].status}"})
                   .output == "True";
      },
      90s);
  stays("a hub without Works removes nothing", [&] { return live_value("settings") == "1"; });
  ship("2");
  EXPECT_EQ(live_value("settings"), "2");
  EXPECT_EQ(kube::uid_of(member().get(config_map("settings"))), uid);
  EXPECT_FALSE(agent.logged("left as they are"));
  rebuilt.stop();
}

}  // namespace
}  // namespace e2e
