#include "cluster/signing.hpp"

#include <algorithm>

#include "base/error.hpp"
#include "base/log.hpp"
#include "base/text.hpp"
#include "cluster/system_objects.hpp"
#include "kube/object.hpp"

namespace cluster {
namespace {

constexpr std::string_view kSigningApiVersion = "certificates.k8s.io/v1";

base::Json signing_request(const SigningOrder& order) {
  // The API takes no less than ten minutes, and 32 bits.
  const auto seconds = std::clamp<std::int64_t>(order.lifetime.count(), 600, INT32_MAX);
  base::Json request = system_object(kSigningApiVersion, "CertificateSigningRequest", "", "");
  base::erase(request, {"metadata", "name"});
  base::ensure(request, {"metadata", "generateName"}) = order.name_prefix;
  base::ensure(request, {"spec"}) =
      base::Object{{"request", base::to_base64(order.request.request_pem)},
                   {"signerName", "kubernetes.io/kube-apiserver-client"},
                   {"expirationSeconds", seconds},
                   {"usages", base::Array{"digital signature", "key encipherment", "client auth"}}};
  return request;
}

// Empty while there is none yet.
std::string certificate_in(const base::Json& request) {
  for (const auto& [type, verdict] : {std::pair("Denied", "was denied"), std::pair("Failed", "could not be signed")}) {
    const base::Json& condition = kube::condition(request, type);
    if (base::text(condition, {"status"}) != "True") continue;
    base::fail("the certificate request {} {}: {} {}", kube::name_of(request), verdict,
               base::text(condition, {"reason"}), base::text(condition, {"message"}));
  }
  return base::from_base64(base::text(request, {"status", "certificate"})).value_or("");
}

}  // namespace

base::Task<Issued> obtain_certificate(kube::Client& hub, SigningOrder order) {
  const kube::Reply created =
      co_await hub.post(kube::api_path(kSigningApiVersion, "certificatesigningrequests"), signing_request(order));
  require(created, "request a certificate");
  base::Json request = created.json();
  const std::string name(kube::name_of(request));
  const std::string path = kube::api_path(kSigningApiVersion, "certificatesigningrequests", "", name);
  base::log::info("waiting for the hub to sign a certificate", {{"request", name}});

  // An agent may not watch these. The hub's own approval takes a moment, and a person's is not worth asking often for.
  const auto start = base::Clock::now();
  while (certificate_in(request).empty()) {
    const auto waited = std::chrono::duration_cast<base::Duration>(base::Clock::now() - start);
    if (waited >= order.patience) {
      const bool approved = !kube::condition(request, "Approved").is_null();
      base::fail("the certificate request {} was not {} in time", name, approved ? "signed" : "approved");
    }
    co_await base::sleep(std::clamp(waited / 4, base::Duration(200), base::Duration(15'000)));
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
