#include <gmock/gmock.h>

#include "config/load.hpp"
#include "tests/support/variable.hpp"

namespace config {
namespace {

using testing::FieldsAre;

Settings::Listen listen_with(const std::string& more) {
  return parse_file("cluster: {name: shop}\n" + more, "worksync.yaml", true).listen;
}

TEST(Listen, IsOnLoopbackUnlessTheFileAsks) {
  const support::Variable host("KUBERNETES_SERVICE_HOST");
  EXPECT_THAT(listen_with(""), FieldsAre(FieldsAre("127.0.0.1", 8080), FieldsAre("127.0.0.1", 10357)));
  EXPECT_THAT(listen_with("listen: {metrics: ':9090'}"), FieldsAre(FieldsAre("", 9090), FieldsAre("127.0.0.1", 10357)));
}

TEST(Listen, IsOnEveryAddressInAPodAndWithKarmadaAgentsCommandLine) {
  std::vector<std::string> warnings;
  EXPECT_EQ(load({{"cluster-name", {"shop"}}}, warnings).listen.health.host, "");
  const support::Variable host("KUBERNETES_SERVICE_HOST", "127.0.0.1");
  const support::Variable port("KUBERNETES_SERVICE_PORT", "443");
  EXPECT_THAT(listen_with(""), FieldsAre(FieldsAre("", 8080), FieldsAre("", 10357)));
}

}  // namespace
}  // namespace config
