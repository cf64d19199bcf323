#include "cluster/signing.hpp"

#include <algorithm>

#include "cluster/system_objects.hpp"
#include "kube/error.hpp"
#include "kube/log.hpp"
#include "kube/object.hpp"
#include "kube/text.hpp"

namespace cluster {
namespace {

constexpr std::string_view kSigningApiVersion = "certificates.k8s.io/v1";

kube::Json signing_request(const SigningOrder& order) {
  // The API takes no less than ten minutes, and 32 bits.
  const auto seconds = std::clamp<std::int64_t>(order.lifetime.count(), 600, INT32_MAX);
  kube::Json request = system_object(kSigningApiVersion, "CertificateSigningRequest", "", "");
  kube::erase(request, {"metadata", "name"});
  kube::ensure(request, {"metadata", "generateName"}) = order.name_prefix;
  kube::ensure(request, {"spec"}) =
      kube::Object{{"request", kube::to_base64(order.request.request_pem)},
                   {"signerName", "kubernetes.io/kube-apiserver-client"},
                   {"expirationSeconds", seconds},
                   {"usages", kube::Array{"digital signature", "key encipherment", "client auth"}}};
  return request;
}

// Empty while there is none yet.
std::string certificate_in(const kube::Json& request) {
  for (const auto& [type, verdict] : {std::pair("Denied", "was denied"), std::pair("Failed", "could not be signed")}) {
    const kube::Json& condition = kube::condition(request, type);
    if (kube::text(condition, {"status"}) != "True") continue;
    kube::fail("the certificate request {} {}: {} {}", kube::name_of(request), verdict,
               kube::text(condition, {"reason"}), kube::text(condition, {"message"}));
  }
  return kube::from_base64(kube::text(request, {"status", "certificate"})).value_or("");
}

}  // namespace

kube::Task<Issued> obtain_certificate(kube::Client& hub, SigningOrder order) {
  const kube::Reply created =
      co_await hub.post(kube::api_path(kSigningApiVersion, "certificatesigningrequests"), signing_request(order));
  require(created, "request a certificate");
  kube::Json request = created.json();
  const std::string name(kube::name_of(request));
  const std::string path = kube::api_path(kSigningApiVersion, "certificatesigningrequests", "", name);
  kube::log::info("waiting for the hub to sign a certificate", {{"request", name}});

  // An agent may not watch these. The hub's own approval takes a moment, and a person's is not worth asking often for.
  const auto start = kube::Clock::now();
  while (certificate_in(request).empty()) {
    const auto waited = std::chrono::duration_cast<kube::Duration>(kube::Clock::now() - start);
    if (waited >= order.patience) {
      const bool approved = !kube::condition(request, "Approved").is_null();
      kube::fail("the certificate request {} was not {} in time", name, approved ? "signed" : "approved");
    }
    co_await kube::sleep(std::clamp(waited / 4, kube::Duration(200), kube::Duration(15'000)));
    const kube::Reply reply = co_await hub.get(path);
    if (reply.unanswered() || reply.code == 429 || reply.code >= 500) continue;
    require(reply, "read the certificate request " + name);
    request = reply.json();
  }
  Issued issued{.identity = {.certificate_pem = certificate_in(request), .key_pem = order.request.key_pem},
                .request_path = path};
  kube::require_pair(issued.identity.certificate_pem, issued.identity.key_pem);
  co_return issued;
}

}  // namespace cluster
