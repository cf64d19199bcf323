#include "cli/unit.hpp"

#include <gmock/gmock.h>

#include "base/files.hpp"
#include "base/text.hpp"
#include "tests/support/scratch.hpp"

namespace cli {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class UnitSandbox : public testing::Test {
 protected:
  UnitSandbox() {
    settings_.file = "/etc/worksync/worksync.yaml";
    settings_.directory = "/srv/manifests";
    settings_.cluster.kubeconfig = "/etc/worksync/absent";
    settings_.state_directory = "/var/lib/worksync/state";
  }

  [[nodiscard]] std::vector<std::string> details(const std::string& overrides = "") const {
    const std::string shown = overrides + R"(
ExecStart={ path=worksync ; argv[]=worksync --config /etc/worksync/worksync.yaml ; ignore_errors=no }
InaccessiblePaths=-/etc/ssh -/var/log
PrivateTmp=yes
ProtectHome=yes
ProtectSystem=strict
StateDirectory=worksync
)";
    std::vector<std::string> all;
    for (const inspect::Finding& finding : judge_unit(shown, settings_)) all.push_back(finding.detail);
    return all;
  }

  config::Settings settings_;
};

TEST_F(UnitSandbox, NamesEachPathThatItHides) {
  settings_.overrides = "/var/logistics";
  EXPECT_THAT(details(), ElementsAre("worksync.service"));
  settings_.overrides = "/var/log/../log/overrides";
  settings_.directory = "/home/shop/manifests";
  settings_.state_directory = "/var/lib/worksync2";
  EXPECT_THAT(details(), ElementsAre(HasSubstr("since /home is hidden"), HasSubstr("since /var/log is hidden"),
                                     HasSubstr("cannot write /var/lib/worksync2")));
}

TEST_F(UnitSandbox, FollowsAKubeconfigToTheFilesThatItNames) {
  support::Scratch scratch;
  settings_.cluster.kubeconfig = scratch.write("kubeconfig", R"(
    current-context: a
    contexts: [{name: a, context: {cluster: a, user: a}}]
    clusters: [{name: a, cluster: {server: "https://127.0.0.1:1"}}]
    users: [{name: a, user: {tokenFile: /root/token}}])");
  EXPECT_THAT(details(), testing::Contains(HasSubstr("cannot see /root/token")));
}

TEST_F(UnitSandbox, GoesByWhatADropInHasChanged) {
  settings_.directory = "/home/shop/manifests";
  settings_.state_directory = "/data/state";
  EXPECT_THAT(details("ProtectHome=read-only\nReadWritePaths=/data"), ElementsAre("worksync.service"));
  EXPECT_THAT(details("BindReadOnlyPaths=/home/shop:/home/shop:rbind\nBindPaths=/data:/data:rbind\n"
                      "AmbientCapabilities=cap_dac_read_search"),
              ElementsAre(HasSubstr("may read every file")));
}

TEST_F(UnitSandbox, NamesAPrivateFileThatHasNoCredential) {
  support::Scratch scratch;
  settings_.state_key_file = scratch.write("state.key", "");
  const std::string unit = "DynamicUser=yes\nBindReadOnlyPaths=" + scratch.path().string() + "\n";
  const std::string key = settings_.state_key_file;
  EXPECT_THAT(details(unit), ElementsAre("the service may not read " + key));
  EXPECT_THAT(details(unit + "LoadCredential=" + base::credential_name(key) + ":" + key),
              ElementsAre("worksync.service"));
  EXPECT_THAT(details(unit + "SupplementaryGroups=shop"), ElementsAre("worksync.service"));
}

std::vector<std::string> shipped_unit() {
  return base::split(base::read_file(WORKSYNC_SOURCE_DIR "/systemd/worksync.service"), '\n');
}

TEST(ShippedUnit, HasNoCapabilityAndStartsWithK3s) {
  EXPECT_THAT(shipped_unit(), testing::IsSupersetOf({"CapabilityBoundingSet=", "LimitCORE=0", "PartOf=k3s.service",
                                                     "WantedBy=multi-user.target k3s.service"}));
  EXPECT_THAT(shipped_unit(), testing::Each(testing::Not(HasSubstr("CAP_"))));
}

TEST(ShippedUnit, HandsOverTheUsualFilesUnderTheNamesThatTheAgentLooksFor) {
  for (const std::string file :
       {"/etc/worksync/worksync.yaml", "/etc/worksync/hub.kubeconfig", "/etc/rancher/k3s/k3s.yaml",
        "/etc/worksync/member.kubeconfig", "/etc/worksync/state.key"}) {
    const std::string name = base::credential_name(file);
    EXPECT_THAT(shipped_unit(), testing::Contains(fmt::format("LoadCredential={}:{}", name, file)));
    EXPECT_THAT(shipped_unit(), testing::Contains(fmt::format("SetCredential={}:-", name)));
  }
}

TEST_F(UnitSandbox, SaysNothingOfAConfigurationThatTheUnitDoesNotUse) {
  settings_.file = "/home/shop/worksync.yaml";
  EXPECT_THAT(details(), testing::IsEmpty());
}

}  // namespace
}  // namespace cli
