#include <sys/stat.h>

#include <fstream>

#include <gmock/gmock.h>

#include "base/error.hpp"
#include "base/files.hpp"
#include "kube/certificate.hpp"
#include "kube/exec_credentials.hpp"
#include "kube/kubeconfig_source.hpp"
#include "kube/renewable_credentials.hpp"
#include "tests/support/scratch.hpp"
#include "tests/support/self_signed.hpp"
#include "tests/support/turning.hpp"
#include "tests/support/variable.hpp"

namespace kube {
namespace {

class CredentialSources : public testing::Test {
 protected:
  std::filesystem::path write_kubeconfig(std::string_view user,
                                         std::string_view cluster = "server: 'https://127.0.0.1:1'") {
    return scratch.write("config",
                         fmt::format("current-context: c\ncontexts: [{{name: c, context: {{cluster: c, user: u}}}}]\n"
                                     "clusters: [{{name: c, cluster: {{{}}}}}]\nusers: [{{name: u, user: {{{}}}}}]\n",
                                     cluster, user));
  }
  std::shared_ptr<Credentials> open(std::string_view user) {
    return open_endpoint({.files = {write_kubeconfig(user)}}).credentials;
  }
  std::shared_ptr<Credentials> open_pair(const Identity& identity) {
    scratch.write("crt", identity.certificate_pem);
    scratch.write("key", identity.key_pem);
    return open("client-certificate: crt, client-key: key");
  }
  static Identity now(Credentials& credentials) { return *base::run(credentials.current()); }
  static Identity after_refusal(Credentials& credentials) {
    credentials.refused(now(credentials));
    return now(credentials);
  }

  // A shell script. `answer STATUS` prints an ExecCredential, and $RUN counts from 1.
  std::shared_ptr<Credentials> plugin(const std::string& script, base::Duration time_limit = std::chrono::seconds(30)) {
    const std::string prelude = R"(echo >> "$RUNS"; RUN=$(wc -l < "$RUNS")
      answer() { echo "{\"apiVersion\": \"v\", \"kind\": \"ExecCredential\", \"status\": {$1}}"; }; )";
    return exec_credentials({.api_version = "v",
                             .command = "sh",
                             .arguments = {"-c", prelude + script},
                             .variables = {{"RUNS", scratch.write("runs", "")}},
                             .wants_cluster = true},
                            {.server = "https://asked.invalid"}, time_limit);
  }
  static std::string failure_of(const std::shared_ptr<Credentials>& credentials) {
    try {
      return "gave " + now(*credentials).authorization;
    } catch (const base::Error& error) {
      return error.what();
    }
  }

  support::Scratch scratch;
};

TEST_F(CredentialSources, APodsTokenIsFollowedAndItsIpv6HostBracketed) {
  const support::Variable host("KUBERNETES_SERVICE_HOST", "::1");
  const support::Variable port("KUBERNETES_SERVICE_PORT", "443");
  scratch.write("ca.crt", support::self_signed("/CN=ca").certificate_pem);
  scratch.write("token", "first\n");
  const Endpoint endpoint = open_endpoint({.service_account = scratch.path()});
  EXPECT_EQ(endpoint.url, "https://[::1]:443");
  EXPECT_EQ(now(*endpoint.credentials).authorization, "Bearer first");
  scratch.write("token", "second\r\n");
  base::run(base::sleep(std::chrono::milliseconds(1050)));
  EXPECT_EQ(now(*endpoint.credentials).authorization, "Bearer second");
}

TEST_F(CredentialSources, ABrokenKubeconfigOrAnotherServersLeavesTheLastGoodCredentials) {
  const auto credentials = open("token: first");
  scratch.write("config", "users: [");
  EXPECT_EQ(after_refusal(*credentials).authorization, "Bearer first");
  write_kubeconfig("token: elsewhere", "server: 'https://127.0.0.1:2'");
  EXPECT_EQ(after_refusal(*credentials).authorization, "Bearer first");
  write_kubeconfig("username: ann, password: secret");
  EXPECT_EQ(after_refusal(*credentials).authorization, "Basic YW5uOnNlY3JldA==");
}

TEST_F(CredentialSources, ACertificateIsTakenUpOnlyWithItsKey) {
  const Identity first = support::self_signed("/CN=agent");
  const Identity second = support::self_signed("/CN=agent");
  const auto credentials = open_pair(first);
  scratch.write("crt", second.certificate_pem);
  EXPECT_EQ(after_refusal(*credentials), first);
  scratch.write("key", second.key_pem);
  EXPECT_EQ(after_refusal(*credentials), second);
}

TEST_F(CredentialSources, WhatCannotWorkIsRefusedAtStart) {
  EXPECT_THROW(open(R"(token: "a\nb")"), base::Error);
  EXPECT_THROW(open("tokenFile: absent"), base::Error);
  EXPECT_THROW(open_pair({.certificate_pem = support::self_signed("/CN=keyless").certificate_pem}), base::Error);
  EXPECT_THROW(open_endpoint({.files = {write_kubeconfig("", "server: hub, certificate-authority: config")}}),
               base::Error);
  EXPECT_THROW(open_endpoint({.files = {write_kubeconfig("", "server: hub, proxy-url: 'socks4://p'")}}), base::Error);
}

TEST_F(CredentialSources, NoTokenTravelsInTheClear) {
  EXPECT_EQ(open_endpoint({.files = {write_kubeconfig("token: t", "server: 'http://127.0.0.1:1'")}}).credentials,
            nullptr);
}

TEST_F(CredentialSources, APluginRunsOnceForAllWhoAskAndAgainWhenRefused) {
  const auto credentials =
      plugin(R"(echo "$KUBERNETES_EXEC_INFO" | grep -q asked.invalid && answer "\"token\": \"t$RUN\"")");
  base::spawn([](std::shared_ptr<Credentials> shared) -> base::Task<> { co_await shared->current(); }(credentials));
  EXPECT_EQ(now(*credentials).authorization, "Bearer t1");
  EXPECT_EQ(now(*credentials).authorization, "Bearer t1");
  EXPECT_EQ(after_refusal(*credentials).authorization, "Bearer t2");
}

TEST_F(CredentialSources, APluginRunsAgainWhenItsTokenExpires) {
  const auto credentials =
      plugin(R"(answer "\"token\": \"t$RUN\", \"expirationTimestamp\": \"2001-01-01T00:00:00Z\"")");
  EXPECT_EQ(now(*credentials).authorization, "Bearer t1");
  EXPECT_EQ(now(*credentials).authorization, "Bearer t2");
}

TEST_F(CredentialSources, APluginsFailureIsToldWithoutItsOutput) {
  const auto told = [](const char* cause) {
    return testing::AllOf(testing::HasSubstr(cause), testing::Not(testing::HasSubstr("hush")));
  };
  EXPECT_THAT(failure_of(plugin("echo hush; echo hush >&2; exit 3")), told("status 3"));
  EXPECT_THAT(failure_of(plugin("echo hush")), told("JSON"));
  EXPECT_THAT(failure_of(plugin("answer")), told("neither a token"));
  EXPECT_THAT(failure_of(plugin("yes hush")), told("1 MiB"));
  EXPECT_THAT(failure_of(plugin("sleep 600", base::Duration(50))), told("longer than"));
  EXPECT_THAT(failure_of(exec_credentials({.command = "/no/such/plugin", .install_hint = "Install it"}, {})),
              told("Install it"));
}

TEST_F(CredentialSources, ASavedRenewalWinsOnlyOverAnOlderCertificateOfItsSubject) {
  const Identity old = support::self_signed("/CN=agent", 1);
  const Identity renewed = support::self_signed("/CN=agent", 2);
  const auto file = scratch.path() / "renewed.pem";
  RenewableCredentials first_run(open_pair(old), file);
  first_run.renew(renewed.certificate_pem, renewed.key_pem);
  first_run.save();

  RenewableCredentials second_run(open_pair(old), file);
  EXPECT_EQ(now(second_run), renewed);
  EXPECT_EQ(after_refusal(second_run), old);
  EXPECT_EQ(after_refusal(second_run), renewed);
  for (const Identity& better : {support::self_signed("/CN=agent", 3), support::self_signed("/CN=other", 1)}) {
    RenewableCredentials later_run(open_pair(better), file);
    EXPECT_EQ(now(later_run), better);
  }
  RenewableCredentials damaged(open_pair(old), scratch.write("renewed.pem", "damaged"));
  EXPECT_EQ(now(damaged), old);
}

TEST_F(CredentialSources, AChainLastsAsLongAsItsShortestLink) {
  const std::string leaf = support::self_signed("/O=group/CN=leaf", 9).certificate_pem;
  const std::string issuer = support::self_signed("/CN=issuer", 2).certificate_pem;
  EXPECT_EQ(read_chain(leaf + issuer).subject, "CN=leaf,O=group");
  EXPECT_EQ(read_chain(leaf + issuer).not_after, read_chain(issuer).not_after);
}

TEST_F(CredentialSources, ARequestTakesANameOfMoreThan64Characters) {
  const std::string name = "system:karmada:agent:" + std::string(48, 'a');
  const auto file = scratch.write("request", request_for(name, "agents").request_pem);
  EXPECT_THAT(
      base::output_of("openssl", {"req", "-in", file, "-verify", "-noout", "-subject"}, {}, std::chrono::seconds(30)),
      testing::HasSubstr(name));
}

TEST_F(CredentialSources, AFileThatHangsLeavesTheLastGoodCredentials) {
  const auto token = scratch.write("token", "first");
  const auto credentials = open("tokenFile: token");
  EXPECT_EQ(now(*credentials).authorization, "Bearer first");
  remove(token);
  ASSERT_EQ(mkfifo(token.c_str(), 0600), 0);
  EXPECT_EQ(after_refusal(*credentials).authorization, "Bearer first");
  std::ofstream(token) << "second";
  remove(token);
  scratch.write("token", "second");
  EXPECT_TRUE(support::turn_until([&] { return now(*credentials).authorization == "Bearer second"; }));
}

}  // namespace
}  // namespace kube
