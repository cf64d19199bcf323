#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cluster/registration.hpp"

namespace cluster {

// Gives the hub tokens for the member, and gives it the new ones when they change. At rest it only watches the member.
class SecretReporter {
 public:
  SecretReporter(kube::Client& hub, kube::Client& member, Membership membership);

  // Start it once the cluster is registered. It never throws, and ends at once if there is nothing to report.
  base::Task<> run(Registered registered);
  // Looks at the hub's Secrets again, as after a new registration.
  void refresh();

 private:
  struct Report {
    std::string account;
    std::string hub_secret;
    bool administers = false;
    // Of the data that the hub is known to have.
    std::optional<std::uint64_t> delivered;
  };

  base::Task<> make_accounts();
  base::Task<> report_all(std::string cluster_id);
  base::Task<base::Json> token_secret(std::string account);
  base::Task<> deliver(std::string name, base::Json data, std::string cluster_id);

  kube::Client& hub_;
  kube::Client& member_;
  Membership membership_;
  std::vector<Report> reports_;
  base::Event changed_;
};

}  // namespace cluster
