#pragma once

#include <chrono>
#include <string>

#include "kube/certificate.hpp"
#include "kube/client.hpp"

namespace cluster {

struct SigningOrder {
  // The hub adds five random characters.
  std::string name_prefix;
  kube::KeyRequest request;
  std::chrono::seconds lifetime;
  // How long to wait for approval and signing.
  base::Duration patience;
};

struct Issued {
  kube::Identity identity;
  // Of the CertificateSigningRequest.
  std::string request_path;
};

// Has the hub sign a client certificate. Throws base::Error, at once if the request is denied.
base::Task<Issued> obtain_certificate(kube::Client& hub, SigningOrder order);

}  // namespace cluster
