#include "config/endpoints.hpp"

#include <gmock/gmock.h>

#include "config/config_error.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/variable.hpp"

namespace config {
namespace {

using support::Variable;

class SearchOrder : public testing::Test {
 protected:
  std::filesystem::path kubeconfig(const std::string& file, const std::string& host) {
    return scratch.write(file, fmt::format("current-context: c\ncontexts: [{{name: c, context: {{cluster: c}}}}]\n"
                                           "clusters: [{{name: c, cluster: {{server: 'https://{}'}}}}]\n",
                                           host));
  }

  support::Scratch scratch;
  Settings settings;
  Variable home{"HOME", scratch.path()};
  Variable no_list{"KUBECONFIG"};
  Variable no_pod{"KUBERNETES_SERVICE_HOST"};
  Variable no_proxy{"NO_PROXY", "*"};
  Variable port{"KUBERNETES_SERVICE_PORT", "443"};
};

TEST_F(SearchOrder, TheMemberIsTheSettingThenTheVariableThenThePodThenHome) {
  EXPECT_THROW(member_endpoint(settings), ConfigError);
  kubeconfig(".kube/config", "home.invalid");
  EXPECT_EQ(member_endpoint(settings).url, "https://home.invalid");
  const Variable pod("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  EXPECT_THAT(member_source(settings).files, testing::IsEmpty());
  const Variable list("KUBECONFIG", "/no/such/file::" + kubeconfig("listed", "listed.invalid").string());
  EXPECT_EQ(member_endpoint(settings).url, "https://listed.invalid");
  settings.cluster.kubeconfig = kubeconfig("set", "set.invalid");
  EXPECT_EQ(member_endpoint(settings).url, "https://set.invalid");
}

TEST_F(SearchOrder, OnlyAHeartbeatThatIsSlowerThanTheDefaultPacesTheHubsLink) {
  settings.hub.kubeconfig = settings.cluster.kubeconfig = kubeconfig("set", "set.invalid");
  EXPECT_EQ(hub_endpoint(settings).slow_heartbeat, std::chrono::seconds(0));
  settings.status.lease_duration = std::chrono::seconds(240);
  EXPECT_EQ(hub_endpoint(settings).slow_heartbeat, std::chrono::seconds(60));
  EXPECT_EQ(member_endpoint(settings).slow_heartbeat, std::chrono::seconds(0));
}

TEST_F(SearchOrder, APodNeverTakesItsMemberForTheHub) {
  const Variable pod("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  EXPECT_THROW(hub_endpoint(settings), ConfigError);
  kubeconfig(".kube/config", "home.invalid");
  const Variable list("KUBECONFIG", "/no/such/list");
  EXPECT_THAT([&] { hub_endpoint(settings); },
              testing::ThrowsMessage<ConfigError>(testing::HasSubstr("/no/such/list")));
  settings.hub.kubeconfig = "/no/such/hub";
  EXPECT_THAT([&] { hub_endpoint(settings); }, testing::ThrowsMessage<ConfigError>(testing::HasSubstr("/no/such/hub")));
}

}  // namespace
}  // namespace config
