#include "kube/kubeconfig.hpp"

#include <gmock/gmock.h>

#include "base/error.hpp"

namespace kube {
namespace {

Access access_in(std::string_view cluster, std::string_view user) {
  Kubeconfig kubeconfig;
  kubeconfig.add(fmt::format("current-context: main\n"
                             "contexts: [{{name: main, context: {{cluster: c, user: u}}}}]\n"
                             "clusters: [{{name: c, cluster: {{{}}}}}]\n"
                             "users: [{{name: u, user: {{{}}}}}, {{name: unused, user: {{token: [1]}}}}]\n",
                             cluster, user),
                 "/etc/site/config");
  return kubeconfig.select("");
}

TEST(Kubeconfig, PathsAreRelativeToItsFileButABareCommandIsNot) {
  constexpr std::string_view kPlugin = "exec: {{apiVersion: client.authentication.k8s.io/v1, command: {}}}";
  const Access access = access_in("server: 'hub:6443/', certificate-authority: pki/ca.crt", "tokenFile: /run/token");
  EXPECT_EQ(access.cluster.server, "https://hub:6443");
  EXPECT_EQ(access.cluster.authority.file, "/etc/site/pki/ca.crt");
  EXPECT_EQ(access.user.token.file, "/run/token");
  EXPECT_EQ(access_in("server: hub", fmt::format(kPlugin, "bin/login")).user.plugin.command, "/etc/site/bin/login");
  EXPECT_EQ(access_in("server: hub", fmt::format(kPlugin, "aws")).user.plugin.command, "aws");
}

TEST(Kubeconfig, TheFirstFileToNameSomethingWins) {
  Kubeconfig merged;
  merged.add("", "/empty");
  merged.add("current-context: a\nusers: [{name: u, user: {tokenFile: token}}]", "/one/config");
  merged.add(
      "current-context: b\nusers: [{name: u, user: {token: late}}]\n"
      "contexts: [{name: a, context: {cluster: a, user: u}}, {name: b, context: {cluster: b}}]\n"
      "clusters: [{name: a, cluster: {server: 'https://a'}}, {name: b, cluster: {server: 'https://[::1]:1/k8s'}}]",
      "/two/config");
  EXPECT_EQ(merged.select("").cluster.server, "https://a");
  EXPECT_EQ(merged.select("").user.token, Material{.file = "/one/token"});
  EXPECT_EQ(merged.select("b").cluster.server, "https://[::1]:1/k8s");
  EXPECT_THAT([&] { return merged.select("c"); },
              testing::ThrowsMessage<base::Error>(testing::HasSubstr("it has a, b")));
}

TEST(Kubeconfig, ImpersonationBecomesHeaders) {
  using testing::Pair;
  EXPECT_THAT(
      access_in("server: hub", "as: ann, as-groups: [a, b], as-user-extra: {example.com/why: [test]}")
          .user.impersonation_headers,
      testing::ElementsAre(Pair("Impersonate-User", "ann"), Pair("Impersonate-Group", "a"),
                           Pair("Impersonate-Group", "b"), Pair("Impersonate-Extra-example.com%2Fwhy", "test")));
}

TEST(Kubeconfig, AFaultIsNamedWithItsLineAndWithoutItsValue) {
  const std::vector<std::array<const char*, 3>> cases{
      {"", "", "config:3: cluster \"c\": it has no server"},
      {"server: 'https://ann:hush@hub'", "", "server is not a URL"},
      {"server: 'https://hub:99999'", "", "server is not a URL"},
      {"server: hub, insecure-skip-tls-verify: 'false'", "", "true or false"},
      {"server: hub, insecure-skip-tls-verify: true, certificate-authority: ca", "", "keep one"},
      {"server: hub", "client-key-data: hush!", "config:4: user \"u\": client-key-data is not base64"},
      {"server: hub", "token: 0123", "put it in quotes"},
      {"server: hub", R"(as: "hush\r\nX: y")", "control character"},
      {"server: hub", "as-groups: [hush]", "need as"},
      {"server: hub", "auth-provider: {name: oidc}", "exec plugin"},
      {"server: hub", "exec: {command: x, apiVersion: client.authentication.k8s.io/v1, interactiveMode: Always}",
       "terminal"},
  };
  for (const auto& [cluster, user, told] : cases) {
    EXPECT_THAT([&] { access_in(cluster, user); },
                testing::ThrowsMessage<base::Error>(
                    testing::AllOf(testing::HasSubstr(told), testing::Not(testing::HasSubstr("hush")))));
  }
  EXPECT_THROW(Kubeconfig().add("kind: Secret", "file"), base::Error);
  EXPECT_THROW(Kubeconfig().add("users: [{name: u}, {name: u}]", "file"), base::Error);
}

}  // namespace
}  // namespace kube
