#pragma once

#include <filesystem>
#include <functional>

#include "base/json.hpp"
#include "kube/endpoint.hpp"

namespace kube {

// From a Secret's `data`, which holds `token`, or else `tls.crt` and `tls.key`. Throws Error.
Identity identity_in_secret(const base::Json& data);

// Lays a credential that the hub has delivered over a kubeconfig's, until that kubeconfig is given another.
class DeliveredCredentials final : public Credentials {
 public:
  // `file` holds the delivery from an earlier run, if there was one. Empty: there is nowhere to save one.
  DeliveredCredentials(std::shared_ptr<Credentials> original, std::filesystem::path file);

  base::Task<std::shared_ptr<const Identity>> current() override;
  void refused(const Identity& identity) override;

  // Uses the credential in this Secret's `data` from now on. Throws Error if it cannot be saved for the next start.
  base::Task<> take(base::Json data);

  std::function<void()> on_refused;

 private:
  std::shared_ptr<Credentials> original_;
  std::filesystem::path file_;
  std::shared_ptr<const Identity> delivered_;
  // A hash of the kubeconfig's identity at the time of the delivery.
  std::string replaces_;
  bool delivered_refused_ = false;
};

}  // namespace kube
