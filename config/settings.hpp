#pragma once

#include <chrono>
#include <filesystem>
#include <string>
#include <vector>

#include "base/log.hpp"
#include "base/time.hpp"
#include "config/change_windows.hpp"
#include "kube/scope.hpp"
#include "kube/skipped_namespaces.hpp"

namespace config {

// Everything that the file and the flags can say, with the defaults. The table of settings describes each.
struct Settings {
  struct Cluster {
    std::string name;
    std::filesystem::path kubeconfig;
    std::string context;
    // Of the reported credentials, in the member and on the hub.
    std::string ns = "karmada-cluster";
    std::string api_endpoint;
    std::string proxy_url;
    std::string provider;
    std::string region;
    std::vector<std::string> zones;
    // Requests a second; 0 is no limit.
    double qps = 0;
    int burst = 0;
  } cluster;

  struct Hub {
    std::filesystem::path kubeconfig;
    std::string context;
    // These two defaults are those of karmada-agent's command line. With a configuration file both are off.
    bool report_credentials = true;
    bool report_impersonator = true;
    double qps = 0;
    int burst = 0;
  } hub;

  struct CertRotation {
    base::Duration interval = std::chrono::minutes(5);
    double remaining_fraction = 0.2;
    // Of the member's Secret that holds the hub kubeconfig.
    std::string secret_space = "karmada-system";
    std::string secret_name = "karmada-kubeconfig";
  } cert_rotation;

  // Not empty: the source of Works, in place of a hub.
  std::filesystem::path directory;
  // How the directory's templates become Works.
  struct Render {
    bool propagate_all = false;
    kube::SkippedNamespaces skipped;
    bool strict = false;
    // The namespace of the objects that name none.
    std::string home;
  } render;
  std::filesystem::path overrides;
  std::filesystem::path customizations;
  // Empty: none was given, so the store is temporary.
  std::filesystem::path state_directory;
  // Empty: the store is not encrypted.
  std::filesystem::path state_key_file;
  // Files of public keys. With any, the hub's word counts only where one of those keys has signed it.
  std::vector<std::filesystem::path> trusted_keys;
  [[nodiscard]] bool trusts_hub() const { return trusted_keys.empty(); }

  kube::Scope scope;
  std::vector<ChangeWindow> change_windows;

  struct LeaderElection {
    bool enabled = true;
    std::string ns = "karmada-system";
    base::Duration lease_duration = std::chrono::seconds(15);
    base::Duration renew_deadline = std::chrono::seconds(10);
    base::Duration retry_period = std::chrono::seconds(2);
  } leader_election;

  struct Status {
    base::Duration update_frequency = std::chrono::seconds(10);
    base::Duration success_threshold = std::chrono::seconds(30);
    base::Duration failure_threshold = std::chrono::seconds(30);
    base::Duration lease_duration = std::chrono::seconds(40);
    double lease_renew_fraction = 0.25;
    bool resource_modeling = true;
    bool success_events = false;

    [[nodiscard]] base::Duration heartbeat() const {
      return std::chrono::duration_cast<base::Duration>(lease_duration * lease_renew_fraction);
    }
  };
  Status status;

  struct Sync {
    int concurrency = 16;
    base::Duration retry_base_delay{250};
    base::Duration retry_max_delay = std::chrono::seconds(30);
    // Auto, Warn or Strict.
    std::string field_validation = "Auto";
  } sync;

  struct DeletionGuard {
    // 0 is off.
    int limit = 0;
    base::Duration window = std::chrono::minutes(10);
  } deletion_guard;

  // An empty host is every address. Port 0 is off.
  struct Address {
    std::string host;
    int port = 0;
  };
  struct Listen {
    Address metrics{.port = 8080};
    Address health{.port = 10357};
  } listen;

  struct Log {
    base::log::Format format = base::log::Format::text;
    int verbosity = 0;
  } log;

  // What `--controllers` and `--feature-gates` come to.
  struct Controllers {
    bool cluster_status = true;
    bool execution = true;
    bool work_status = true;
    bool service_export = true;
    bool endpointslice_collect = true;
    bool cert_rotation = false;

    bool operator==(const Controllers&) const = default;
  } controllers;
  struct Features {
    bool multi_cluster_service = false;
    bool resource_models = true;
    bool resource_quota_estimate = false;

    bool operator==(const Features&) const = default;
  } features;

  // The configuration file that was read, if any.
  std::filesystem::path file;
};

}  // namespace config
