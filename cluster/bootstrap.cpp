#include "cluster/bootstrap.hpp"

#include <algorithm>
#include <array>

#include <openssl/hmac.h>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "base/yaml.hpp"
#include "cluster/system_objects.hpp"
#include "kube/certificate.hpp"
#include "net/proxy.hpp"

namespace cluster {
namespace {

constexpr std::string_view kClusterInfoPath = "/api/v1/namespaces/kube-public/configmaps/cluster-info";

bool is_made_of(std::string_view text, std::size_t size, std::string_view alphabet) {
  return text.size() == size && text.find_first_not_of(alphabet) == std::string_view::npos;
}

// A JWS with detached content. Only HS256 is ever computed, whatever its header asks for.
std::string detached_signature(std::string_view header, std::string_view content, const std::string& secret) {
  const std::string input = fmt::format("{}.{}", header, base::to_base64_url(content));
  std::array<unsigned char, 32> digest{};
  HMAC(EVP_sha256(), secret.data(), static_cast<int>(secret.size()),
       reinterpret_cast<const unsigned char*>(input.data()), input.size(), digest.data(), nullptr);
  return fmt::format("{}..{}", header, base::to_base64_url(std::string(digest.begin(), digest.end())));
}

std::string_view signature_in(const base::Json& cluster_info, const BootstrapToken& token) {
  return base::text(cluster_info, {"data", "jws-kubeconfig-" + token.id});
}

base::Task<base::Json> await_signed_info(kube::Client& hub, HubDiscovery discovery) {
  const auto deadline = base::Clock::now() + discovery.patience;
  auto signature_deadline = base::Clock::time_point::max();
  base::log::OutageLog outages("reading the hub's cluster-info");
  for (unsigned tries = 1;; ++tries) {
    const kube::Request request{.path = std::string(kClusterInfoPath),
                                .timeout = std::min(discovery.patience, base::Duration(10'000))};
    const kube::Reply reply = co_await hub.send(request);
    const bool passing = reply.unanswered() || reply.code == 429 || reply.code >= 500;
    if (!passing || base::Clock::now() >= deadline) require(reply, "read the hub's ConfigMap kube-public/cluster-info");
    if (reply.ok()) {
      if (!signature_in(reply.json(), discovery.token).empty()) co_return reply.json();
      signature_deadline = std::min({signature_deadline, deadline, base::Clock::now() + discovery.signature_patience});
      if (base::Clock::now() >= signature_deadline) {
        base::fail(
            "the hub knows no token with the ID {}: it is mistyped or has expired. Make one with karmadactl token "
            "create",
            discovery.token.id);
      }
    }
    if (!reply.unanswered()) outages.failed(reply.ok() ? "it is not signed with this token yet" : reply.problem());
    co_await base::sleep(base::Backoff{.longest = std::chrono::seconds(3)}.delay(tries));
  }
}

}  // namespace

BootstrapToken BootstrapToken::parse(std::string_view text) {
  constexpr std::string_view kAlphabet = "abcdefghijklmnopqrstuvwxyz0123456789";
  if (text.find('.') != 6 || !is_made_of(text.substr(0, 6), 6, kAlphabet) ||
      !is_made_of(text.substr(7), 16, kAlphabet)) {
    base::fail("a token is 6 lower-case letters or digits, a dot, and 16 more");
  }
  return {.id = std::string(text.substr(0, 6)), .secret = std::string(text.substr(7))};
}

std::string parse_key_hash(std::string_view text) {
  std::string hash = base::lower(text);
  if (!hash.starts_with("sha256:") || !is_made_of(hash.substr(7), 64, "0123456789abcdef")) {
    base::fail("\"{}\" is not sha256: followed by 64 hex digits", text);
  }
  return hash;
}

std::string signed_authority(const base::Json& cluster_info, const BootstrapToken& token) {
  const auto kubeconfig = base::text(cluster_info, {"data", "kubeconfig"});
  const auto signature = signature_in(cluster_info, token);
  if (signature != detached_signature(signature.substr(0, signature.find('.')), kubeconfig, token.secret)) {
    base::fail(
        "the token does not match the signature of the hub's cluster-info: it is mistyped, or this is not the hub");
  }
  const auto documents = base::parse_yaml(kubeconfig, "the hub's cluster-info");
  if (documents.size() != 1 || base::items(documents.front().value, {"clusters"}).size() != 1) {
    base::fail("the hub's cluster-info must describe exactly one cluster");
  }
  const base::Json& cluster = base::items(documents.front().value, {"clusters"}).front();
  auto authority = base::from_base64(base::text(cluster, {"cluster", "certificate-authority-data"}));
  if (!authority || authority->empty()) base::fail("the hub's cluster-info has no certificate authority");
  return *authority;
}

std::string pinned_part(std::string_view authority_pem, const std::vector<std::string>& hashes) {
  std::string pinned;
  for (const kube::Certificate& each : kube::read_certificates(authority_pem)) {
    if (std::ranges::count(hashes, each.key_hash) > 0) pinned += each.pem;
  }
  // The hash that was seen is not told: pasting it in would defeat the check.
  if (pinned.empty()) {
    base::fail(
        "the hub's certificate authority does not match --discovery-token-ca-cert-hash: the hash is mistyped, or "
        "this is not the hub");
  }
  return pinned;
}

base::Task<kube::Endpoint> discover_hub(HubDiscovery discovery) {
  kube::Endpoint hub{
      .url = discovery.url, .skip_verification = true, .proxy_url = net::proxy_from_environment(discovery.url)};
  kube::Client stranger(hub, {.name = "hub"});
  const base::Json info = co_await await_signed_info(stranger, discovery);
  const std::string authority = signed_authority(info, discovery.token);

  // Anyone who has the token could have signed a bundle of the true authority and their own. So the rest of the bundle
  // is believed only from a server that the pinned part vouches for.
  hub.skip_verification = false;
  hub.authority_pem = discovery.hashes.empty() ? authority : pinned_part(authority, discovery.hashes);
  kube::Client verified(hub, {.name = "hub"});
  const kube::Reply again = co_await verified.get(std::string(kClusterInfoPath));
  require(again, "verify the hub");
  if (base::at(again.json(), {"data", "kubeconfig"}) != base::at(info, {"data", "kubeconfig"})) {
    base::fail("the hub's cluster-info differs when read over a verified connection");
  }
  hub.authority_pem = authority;
  co_return hub;
}

}  // namespace cluster
