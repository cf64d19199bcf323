#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.hpp"
#include "kube/endpoint.hpp"

// Coming to trust a hub with only a bootstrap token and the hash of its authority, as kubeadm's discovery does.
namespace cluster {

struct BootstrapToken {
  std::string id;
  std::string secret;

  // "<6 characters>.<16 characters>". Throws base::Error, which does not quote it.
  static BootstrapToken parse(std::string_view text);
};

// "sha256:" and 64 hex digits, in lower case. Throws base::Error.
std::string parse_key_hash(std::string_view text);

// The authority in the ConfigMap `cluster-info`. Throws base::Error unless the token has signed it.
std::string signed_authority(const base::Json& cluster_info, const BootstrapToken& token);

// The certificates in the bundle whose keys have one of these hashes. Throws base::Error if there is none.
std::string pinned_part(std::string_view authority_pem, const std::vector<std::string>& hashes);

struct HubDiscovery {
  std::string url;
  BootstrapToken token;
  // None: the token's signature alone is trusted.
  std::vector<std::string> hashes;
  // For the hub to answer, and then for it to sign with a token that has only just been made.
  base::Duration patience;
  base::Duration signature_patience;
};

// The verified hub, without credentials. No secret is sent. Throws base::Error.
base::Task<kube::Endpoint> discover_hub(HubDiscovery discovery);

}  // namespace cluster
