#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "kube/certificate.hpp"
#include "kube/client.hpp"
#include "kube/kubeconfig_source.hpp"
#include "kube/renewable_credentials.hpp"

namespace cluster {

struct RotationOptions {
  std::string cluster;
  kube::KubeconfigSource kubeconfig;
  // The member's Secret that may hold a copy of that kubeconfig.
  std::string secret_space;
  std::string secret_name;
  base::Duration interval;
  double remaining_fraction = 0;
  // Whether this agent may ask for a certificate now. A standby only takes up the leader's.
  std::function<bool()> leads;
};

// Renews the hub client's certificate before it ends, uses the new one at once, and saves it for the next start.
class CertificateRotation {
 public:
  CertificateRotation(kube::Client& hub, kube::Client& member, RotationOptions options);
  // Never throws.
  base::Task<> run();

 private:
  // A kubeconfig in the member's Secret with a certificate for our user.
  struct SecretCopy {
    base::Json secret;
    std::string key;
    std::string text;
    kube::Identity identity;
  };

  base::Task<> look();
  base::Task<std::optional<SecretCopy>> secret_copy(std::string subject);
  base::Task<> renew(kube::Identity old);
  base::Task<> save(kube::Identity renewed);
  // Returns why it could not, or nothing.
  [[nodiscard]] std::string save_on_disk(const kube::Identity& renewed) const;

  kube::Client& hub_;
  kube::Client& member_;
  RotationOptions options_;
  std::shared_ptr<kube::RenewableCredentials> credentials_;
  std::optional<kube::Identity> unsaved_;
  base::Clock::time_point next_request_;
};

bool is_due(const kube::Certificate& certificate, base::WallTime now, double remaining_fraction);

// The kubeconfig with its inline certificate and key replaced, and every other byte kept. Throws base::Error if they
// are not there, each on one line, or if another certificate shares the key.
std::string with_certificate(std::string kubeconfig, const kube::Identity& old, const kube::Identity& renewed);

}  // namespace cluster
