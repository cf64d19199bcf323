#include "config/load.hpp"

#include <gmock/gmock.h>

#include "config/config_error.hpp"
#include "config/revise.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/variable.hpp"

namespace config {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class Load : public testing::Test {
 protected:
  Settings from(std::string_view text, Flags flags = {}) {
    flags["config"] = {scratch.write("site.yaml", text)};
    return load(flags, warnings);
  }
  Settings from_flags(Flags flags) {
    flags.emplace("cluster-name", std::vector<std::string>{"shop"});
    return load(flags, warnings);
  }
  std::string mistake_in(std::string_view text, const Flags& flags = {}) {
    try {
      from(text, flags);
    } catch (const ConfigError& error) {
      return error.what();
    }
    return "accepted";
  }

  support::Scratch scratch;
  std::vector<std::string> warnings;
  const std::string named = "cluster:\n  name: shop\n";
};

TEST_F(Load, FlagsBeatTheFileAndAListIsReplacedWhole) {
  const Settings settings =
      from(named + "  region: north\n  provider: own\n  zones: [a]\n",
           {{"cluster-region", {"east", "south"}}, {"cluster-zones", {"b,c", "d"}}, {"cluster-provider", {""}}});
  EXPECT_EQ(settings.cluster.region, "south");
  EXPECT_EQ(settings.cluster.provider, "");
  EXPECT_THAT(settings.cluster.zones, ElementsAre("b", "c", "d"));
}

TEST_F(Load, TextStaysAsTyped) {
  const Settings settings =
      from("\xEF\xBB\xBF---\r\ncluster:\r\n  name: 007\r\n  region: no\r\n  zones: [01, 1.10]\r\n");
  EXPECT_EQ(settings.cluster.name, "007");
  EXPECT_EQ(settings.cluster.region, "no");
  EXPECT_THAT(settings.cluster.zones, ElementsAre("01", "1.10"));
}

TEST_F(Load, OnlyTheFilesPathsAreRelativeToIt) {
  const Settings settings = from(named + "hub: {kubeconfig: hub.config}", {{"kubeconfig", {"member.config"}}});
  EXPECT_EQ(settings.hub.kubeconfig, scratch.path() / "hub.config");
  EXPECT_EQ(settings.cluster.kubeconfig, "member.config");
}

TEST_F(Load, SystemdsStateDirectoryIsTheFallback) {
  const support::Variable given("STATE_DIRECTORY", "/var/lib/first:/var/lib/second");
  EXPECT_EQ(from(named).state_directory, "/var/lib/first");
  EXPECT_EQ(from(named + "stateDirectory: /srv/state").state_directory, "/srv/state");
}

TEST_F(Load, AMistakeIsNamedWithItsPlace) {
  const std::vector<std::array<const char*, 3>> cases{
      {"  regoin: x", "site.yaml:3", "\"cluster.region\""},
      {"region: x", "site.yaml:3", "\"cluster.region\""},
      {"leader_election: {enabled: no}", "site.yaml:3", "\"leaderElection\""},
      {"cluster-region: x", "site.yaml:3", "\"cluster.region\""},
      {"hub.context: x", "site.yaml:3", "under its section"},
      {"\"\": x", "site.yaml:3", "unknown key"},
      {"  name: again", "site.yaml:3", "name"},
      {"hub: hub.config", "site.yaml:3", "hub.kubeconfig"},
      {"  region: [a]", "site.yaml:3: cluster.region", "single value"},
      {"status:\n  leaseDuration: 40", "site.yaml:4: status.leaseDuration", "duration"},
      {"status:\n  leaseRenewFraction: 1", "site.yaml:4", "between 0 and 1"},
      {"sync: {concurrency: 10001}", "site.yaml:3", "more than 10000"},
      {"hub:\n  reportSecrets:", "site.yaml:4", "[]"},
      {"hub:\n  reportSecrets: [KubeCredential]", "site.yaml:4", "\"KubeCredentials\""},
      {"featureGates: {MultiClusterServices: true}", "site.yaml:3", "\"MultiClusterService\""},
      {"directory: a\nhub: {kubeconfig: b}", "site.yaml:3: directory", "not both"},
      {"leaderElection:\n  leaseDuration: 5s", "site.yaml:4", "renew deadline"},
      {"leaderElection:\n  retryPeriod: 9s", "site.yaml:4", "1.2 times"},
      {"deletionGuard: {window: 1m}", "site.yaml:3", "deletionGuard.limit"},
      {"---\nlog: {format: json}", "site.yaml:", "second document"},
  };
  for (const auto& [text, place, cause] : cases) {
    EXPECT_THAT(mistake_in(named + text), AllOf(HasSubstr(place), HasSubstr(cause))) << text;
  }
  EXPECT_THAT(mistake_in(""), HasSubstr("cluster.name is required"));
  EXPECT_THAT(mistake_in(named, {{"cluster-name", {std::string(49, 'a')}}}), HasSubstr("--cluster-name"));
}

TEST_F(Load, AllMistakesAreToldAtOnce) {
  EXPECT_THAT(mistake_in("cluster:\n  name: Shop\nlog:\n  format: xml\n"),
              AllOf(HasSubstr("site.yaml:2"), HasSubstr("site.yaml:4")));
}

TEST_F(Load, TheFirstMentionOfAControllerDecides) {
  const auto chosen = from_flags({{"controllers", {"-execution,execution,*,certRotation,-certRotation"}}}).controllers;
  EXPECT_FALSE(chosen.execution);
  EXPECT_TRUE(chosen.cert_rotation);
  EXPECT_TRUE(chosen.work_status);
  EXPECT_FALSE(from_flags({{"controllers", {"*"}}}).controllers.cert_rotation);
  EXPECT_FALSE(from_flags({{"controllers", {"execution"}}}).controllers.cluster_status);
}

TEST_F(Load, AWordThatKarmadaAgentIgnoresIsOnlyAWarningInAFlag) {
  const Settings settings =
      from_flags({{"report-secrets", {"None,KubeImpersonator,other"}}, {"controllers", {"*,-hpa"}}});
  EXPECT_FALSE(settings.hub.report_credentials);
  EXPECT_TRUE(settings.hub.report_impersonator);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("other"), HasSubstr("hpa")));
}

TEST_F(Load, ANamedGateBeatsItsStageAndTheFilesOtherGatesStay) {
  const auto features = from(named + "featureGates: {CustomizedClusterResourceModeling: off}",
                             {{"feature-gates", {"MultiClusterService=false", "AllAlpha=true,Failover=true"}}})
                            .features;
  EXPECT_FALSE(features.multi_cluster_service);
  EXPECT_TRUE(features.resource_quota_estimate);
  EXPECT_FALSE(features.resource_models);
}

TEST_F(Load, ZeroNeverMakesABusyLoop) {
  const Settings settings = from_flags({{"cluster-status-update-frequency", {"0"}},
                                        {"rate-limiter-base-delay", {"-1s"}},
                                        {"rate-limiter-max-delay", {"100ms"}}});
  EXPECT_EQ(settings.status.update_frequency, 10s);
  EXPECT_EQ(settings.sync.retry_base_delay, 100ms);
}

TEST_F(Load, ARevisionKeepsTheOtherKeys) {
  const Revision revision =
      revise("cluster: {region: 01}\nhub: {context: old}\ncontrollers: [-workStatus, '*']\n", "/etc/w/w.yaml",
             {{"cluster-name", {"shop"}}, {"karmada-context", {""}}, {"controllers", {"*,certRotation"}}});
  EXPECT_EQ(revision.settings.cluster.name, "shop");
  EXPECT_EQ(revision.settings.cluster.region, "01");
  EXPECT_EQ(revision.settings.hub.context, "");
  EXPECT_TRUE(revision.settings.controllers.cert_rotation);
  EXPECT_FALSE(revision.settings.controllers.work_status);
}

TEST_F(Load, ARevisionThatChangesNothingKeepsTheComments) {
  EXPECT_EQ(revise("# ours\n" + named, "w.yaml", {{"cluster-name", {"shop"}}, {"karmada-context", {""}}}).text,
            "# ours\n" + named);
}

}  // namespace
}  // namespace config
