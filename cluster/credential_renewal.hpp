#pragma once

#include <functional>

#include "kube/client.hpp"
#include "kube/delivered_credentials.hpp"

namespace cluster {

// Takes the credential that deploy/hub/renew-member offers in a Secret on the hub. Deleting that Secret tells the hub
// that the old credential may be revoked, so it is deleted only once the new one works and has been saved.
class CredentialRenewal {
 public:
  struct Options {
    std::string cluster;
    // The member's namespace in which the other agents of this cluster find a copy. Empty: there are none.
    std::string shared_in;
    std::function<bool()> may_take;
  };

  CredentialRenewal(kube::Client& hub, kube::Client& member, Options options);
  // At rest it asks nothing. Never throws.
  base::Task<> run();
  // The Cluster, whenever the hub shows it.
  void see(const base::Json& cluster);

 private:
  // False if it has to be tried again.
  base::Task<bool> take_offer();
  base::Task<> take_shared_copy();
  base::Task<> share(base::Json data);
  // Throws base::Error unless the hub takes this client for the site.
  base::Task<> require_working(kube::Client& client);
  [[nodiscard]] base::Json shared_copy() const;

  kube::Client& hub_;
  kube::Client& member_;
  Options options_;
  std::shared_ptr<kube::DeliveredCredentials> credentials_;
  // The Cluster's mark of the present offer, and of the last one that was dealt with.
  std::string offered_;
  std::string done_;
  bool was_refused_ = false;
  base::Event news_;
};

}  // namespace cluster
