#include <poll.h>

#include <boost/asio/read_until.hpp>
#include <boost/asio/write.hpp>

#include "base/files.hpp"
#include "base/text.hpp"
#include "kube/certificate.hpp"
#include "kube/kubeconfig_source.hpp"
#include "tests/e2e/harness/site.hpp"

namespace e2e {
namespace {

// Another way in to the hub, and to nowhere else: plain TCP on an address of choice, or a CONNECT proxy.
class Doorway {
 public:
  Doorway(const std::string& address, bool as_proxy)
      : acceptor_(context_, {boost::asio::ip::make_address(address), 0}), as_proxy_(as_proxy) {}
  ~Doorway() { ending_ = true; }
  Doorway(const Doorway&) = delete;
  Doorway& operator=(const Doorway&) = delete;

  [[nodiscard]] int port() const { return port_; }
  [[nodiscard]] int visits() const { return visits_; }

 private:
  using Socket = boost::asio::ip::tcp::socket;

  void accept_all() {
    std::list<std::jthread> carriers;
    for (pollfd waiting{.fd = acceptor_.native_handle(), .events = POLLIN}; !ending_;) {
      if (poll(&waiting, 1, 20) <= 0) continue;
      ++visits_;
      carriers.emplace_back([this, client = acceptor_.accept()]() mutable { carry(client); });
    }
  }

  void carry(Socket& client) try {
    if (std::string request; as_proxy_) {
      boost::asio::read_until(client, boost::asio::dynamic_buffer(request), "\r\n\r\n");
      boost::asio::write(client, boost::asio::buffer(std::string("HTTP/1.1 200 OK\r\n\r\n")));
    }
    Socket server(context_);
    server.connect({boost::asio::ip::address_v4::loopback(), static_cast<std::uint16_t>(hub_port_)});
    std::array<pollfd, 2> ends{
        {{.fd = client.native_handle(), .events = POLLIN}, {.fd = server.native_handle(), .events = POLLIN}}};
    std::array<char, 16384> block{};
    const auto pass = [&](Socket& from, Socket& to) {
      boost::asio::write(to, boost::asio::buffer(block, from.read_some(boost::asio::buffer(block))));
    };
    while (!ending_) {
      poll(ends.data(), ends.size(), 20);
      if (ends[0].revents != 0) pass(client, server);
      if (ends[1].revents != 0) pass(server, client);
    }
  } catch (const boost::system::system_error&) {
    // One side has closed.
  }

  boost::asio::io_context context_;
  boost::asio::ip::tcp::acceptor acceptor_;
  bool as_proxy_;
  int port_ = acceptor_.local_endpoint().port();
  int hub_port_ = hub().port();
  std::atomic<int> visits_ = 0;
  std::atomic<bool> ending_ = false;
  std::jthread listener_{[this] { accept_all(); }};
};

class HubAccess : public Site {
 protected:
  // Lays a merge patch over the one cluster or user in the hub's kubeconfig.
  void change(const std::string& what, const base::Object& patch) {
    Json kubeconfig = base::parse_json(base::read_file(hub_kubeconfig));
    Json& entry = base::ensure(base::ensure(kubeconfig, {what + "s"}).as_array().front(), {what});
    entry = merged(entry, patch);
    base::write_private_file(hub_kubeconfig, base::to_pretty_json(kubeconfig));
  }

  Agent& launch_with(Command variables) {
    variables.insert(variables.begin(), "env");
    variables.insert(variables.end(), {worksync_binary(), "--config", config_file()});
    return launch(variables);
  }

  void expect_delivery() {
    const std::string name = fmt::format("proof-{}", ++deliveries_);
    deliver(name, {config_map(name)});
    EXPECT_EQ(live_value(name), "wanted");
  }

  const std::filesystem::path hub_kubeconfig = base::text(settings, {"hub", "kubeconfig"});

 private:
  int deliveries_ = 0;
};

TEST_F(HubAccess, HttpsProxyIsUsedUnlessNoProxyCoversTheHub) {
  const Doorway proxy("127.0.0.1", true);
  // Loopback is never proxied. 0.0.0.0 does not count as loopback, yet leads there.
  change("cluster", {{"server", fmt::format("https://0.0.0.0:{}", hub().port())}, {"tls-server-name", "localhost"}});
  const std::string variable = fmt::format("HTTPS_PROXY=127.0.0.1:{}", proxy.port());
  Agent& direct = launch_with({variable, "NO_PROXY=other.invalid,0.0.0.0/8"});
  expect_delivery();
  EXPECT_EQ(proxy.visits(), 0);
  direct.stop();

  launch_with({variable, "NO_PROXY=other.invalid"});
  expect_delivery();
  EXPECT_GT(proxy.visits(), 0);
}

TEST_F(HubAccess, TheHubMayHaveAnIpv6Address) {
  std::optional<Doorway> door;
  try {
    door.emplace("::1", false);
  } catch (const boost::system::system_error&) {
    GTEST_SKIP() << "this machine has no IPv6 loopback";
  }
  change("cluster", {{"server", fmt::format("https://[::1]:{}", door->port())}, {"tls-server-name", "localhost"}});
  start_agent();
  expect_delivery();
}

TEST_F(HubAccess, WithNoAuthorityTheSystemsRootsDecide) {
  change("cluster", {{"certificate-authority-data", nullptr}});
  Agent& wary = launch_agent();
  eventually("the hub's certificate is refused", [&] { return wary.logged("certificate"); });
  EXPECT_THAT(requests(hub()), testing::IsEmpty());
  wary.stop();

  launch_with({"SSL_CERT_FILE=" + (servers_folder() / "ca.crt").string()});
  expect_delivery();
}

TEST_F(HubAccess, AnAdministratorMayImpersonateTheAgent) {
  std::filesystem::copy_file(hub().admin_kubeconfig(), hub_kubeconfig,
                             std::filesystem::copy_options::overwrite_existing);
  change("user", {{"as", "system:karmada:agent:stranger"}});
  Agent& stranger = launch_agent();
  eventually("the hub refuses the impersonated user", [&] { return stranger.logged("system:karmada:agent:stranger"); });
  stranger.stop();

  change("user", {{"as", "system:karmada:agent:" + cluster}});
  start_agent();
  expect_delivery();
}

// The agent's certificate has ten minutes to run. A threshold of 1 makes it due, and a long interval makes that once.
class HostRotation : public HubAccess {
 protected:
  HostRotation() {
    start_controllers(hub(), "csrsigning");
    const auto made = kube::request_for("system:karmada:agent:" + cluster, "system:karmada:agents");
    const base::Object spec{{"request", base::to_base64(made.request_pem)},
                            {"signerName", "kubernetes.io/kube-apiserver-client"},
                            {"expirationSeconds", 600},
                            {"usages", base::Array{"digital signature", "client auth"}}};
    const Json request = hub().create(merged(
        kube::new_object("certificates.k8s.io/v1", "CertificateSigningRequest", "", cluster), setting({"spec"}, spec)));
    decide("approve");
    const auto certificate = [&] { return std::string(base::text(hub().get(request), {"status", "certificate"})); };
    eventually("the first certificate is signed", [&] { return !certificate().empty(); });
    change("user", {{"client-certificate-data", certificate()}, {"client-key-data", base::to_base64(made.key_pem)}});
    hub().remove(request);
  }

  Agent& start_rotating() {
    return start_agent({"--controllers=*,certRotation", "--cert-rotation-remaining-time-threshold=1",
                        "--cert-rotation-checking-interval=1h"});
  }

  void decide(const std::string& verdict) {
    eventually("a certificate is requested", [&] {
      for (const Json& each : hub().list("certificates.k8s.io/v1", "CertificateSigningRequest")) {
        if (!kube::name_of(each).starts_with(cluster)) continue;
        hub().kubectl({"certificate", verdict, std::string(kube::name_of(each))});
        return true;
      }
      return false;
    });
  }

  void renew() {
    Agent& agent = start_rotating();
    decide("approve");
    eventually("the certificate is saved", [&] { return agent.logged("saved the renewed certificate"); });
    expect_delivery();
    agent.stop();
  }

  [[nodiscard]] std::string key_in_kubeconfig() const {
    return kube::read_access({.files = {hub_kubeconfig}}).user.key.data;
  }
};

TEST_F(HostRotation, TheAgentsOwnKubeconfigIsRewritten) {
  const std::string old = key_in_kubeconfig();
  renew();
  EXPECT_NE(key_in_kubeconfig(), old);
  start_agent();
  expect_delivery();
}

TEST_F(HostRotation, AReadOnlyKubeconfigIsOutlivedThroughTheStateDirectory) {
  std::filesystem::permissions(hub_kubeconfig, std::filesystem::perms::owner_read);
  const std::string old = key_in_kubeconfig();
  renew();
  EXPECT_EQ(key_in_kubeconfig(), old);

  // As good as expired: the same certificate, signed by itself, which the hub does not accept.
  const std::string refused =
      output_of({"openssl", "x509", "-in",
                 scratch.write("old.crt", kube::read_access({.files = {hub_kubeconfig}}).user.certificate.data), "-key",
                 scratch.write("refused.key", old), "-preserve_dates"});
  change("user", {{"client-certificate-data", base::to_base64(refused)}});
  start_agent();
  expect_delivery();
}

TEST_F(HostRotation, ADenialIsToldAtOnceAndTheOldCertificateServesOn) {
  Agent& agent = start_rotating();
  decide("deny");
  eventually("the denial is logged", [&] { return agent.logged("was denied"); });
  expect_delivery();
}

}  // namespace
}  // namespace e2e
