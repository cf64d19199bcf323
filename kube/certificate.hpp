#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"

// X.509 in PEM. Everything here throws Error on text that it cannot read.
namespace kube {

struct Certificate {
  // In RFC 2253's form, such as "CN=alice,O=admins".
  std::string subject;
  base::WallTime not_before;
  base::WallTime not_after;
  // "sha256:" and the digest of its SubjectPublicKeyInfo, as kubeadm and karmadactl print it.
  std::string key_hash;
  std::string pem;
};

// At least one.
std::vector<Certificate> read_certificates(std::string_view pem);
// The first certificate, with the time in which the whole chain is valid.
Certificate read_chain(std::string_view pem);
// The key must be the first certificate's, and have no passphrase.
void require_pair(std::string_view certificate_pem, std::string_view key_pem);

// A new ECDSA P-256 key, and the request to certify it.
struct KeyRequest {
  std::string key_pem;
  std::string request_pem;
};
KeyRequest request_for(std::string_view common_name, std::string_view organization);
KeyRequest request_like(std::string_view certificate_pem);

}  // namespace kube
