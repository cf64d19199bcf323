#include "config/table.hpp"

#include "config/bindings.hpp"
#include "config/config_error.hpp"
#include "config/values.hpp"

namespace config {
namespace {

using namespace std::chrono_literals;

Binding skipped_namespaces(kube::SkippedNamespaces& field) {
  return {.shape = Shape::list,
          .placeholder = "A,B",
          .default_text = std::string(kube::kUsuallySkipped),
          .set = [&field](const Given& given) {
            field = or_reject("", [&] { return kube::SkippedNamespaces(given.words); });
          }};
}

Binding field_validation(std::string& field) {
  return {.placeholder = "Auto|Warn|Strict", .default_text = field, .set = [&field](const Given& given) {
            const std::string& word = given.words.at(0);
            if (word != "Auto" && word != "Warn" && word != "Strict")
              reject("\"{}\" is not Auto, Warn or Strict", word);
            field = word;
          }};
}

}  // namespace

std::vector<Setting> table(Settings& all) {
  std::vector<Setting> rows{
      {"cluster.name", "cluster-name", bind::dns_label(all.cluster.name, kLongestClusterName),
       "This cluster's name on the hub. Required."},
      {"cluster.kubeconfig", "kubeconfig", bind::path(all.cluster.kubeconfig, "FILE"),
       "The member's kubeconfig. Else $KUBECONFIG, the pod's ServiceAccount, ~/.kube/config."},
      {"cluster.context", "cluster-context", bind::text(all.cluster.context), "Its context, if not the current one."},
      {"cluster.namespace", "cluster-namespace", bind::dns_label(all.cluster.ns),
       "Where reported credentials are kept, in the member and on the hub."},
      {"cluster.apiEndpoint", "cluster-api-endpoint", bind::url(all.cluster.api_endpoint),
       "Where the hub can reach the member. Only reported."},
      {"cluster.proxyURL", "proxy-server-address", bind::url(all.cluster.proxy_url),
       "The proxy that the hub should use for that. Only reported."},
      {"cluster.provider", "cluster-provider", bind::text(all.cluster.provider), "Reported in the Cluster's spec."},
      {"cluster.region", "cluster-region", bind::text(all.cluster.region), "Reported in the Cluster's spec."},
      {"cluster.zones", "cluster-zones", bind::list(all.cluster.zones), "Reported in the Cluster's spec."},
      {"cluster.qps", "cluster-api-qps", bind::rate(all.cluster.qps),
       "Requests a second to the member; 0 is no limit."},
      {"cluster.burst", "cluster-api-burst", bind::burst(all.cluster.burst), "Requests at once above that rate."},

      {"hub.kubeconfig", "karmada-kubeconfig", bind::path(all.hub.kubeconfig, "FILE"),
       "The hub's kubeconfig. Else $KUBECONFIG, ~/.kube/config."},
      {"hub.context", "karmada-context", bind::text(all.hub.context), "Its context, if not the current one."},
      {"hub.reportSecrets", "report-secrets", bind::reported_secrets(all.hub),
       "The tokens for the member that the hub is given: KubeCredentials, KubeImpersonator. With flags alone and no "
       "scope, both unless this says otherwise."},
      {"hub.qps", "kube-api-qps", bind::rate(all.hub.qps), "Requests a second to the hub; 0 is no limit."},
      {"hub.burst", "kube-api-burst", bind::burst(all.hub.burst), "Requests at once above that rate."},
      {"directory", "directory", bind::path(all.directory, "DIR"),
       "Templates and policies, or Works, to apply in place of a hub's."},
      {"overrides", "overrides", bind::path(all.overrides, "DIR"),
       "This site's override policies, applied on top of whatever arrives."},
      {"customizations", "customizations", bind::path(all.customizations, "DIR"),
       "ResourceInterpreterCustomizations that add or replace rules locally."},
      {"stateDirectory", "state-directory", bind::path(all.state_directory, "DIR"),
       "Where Works are remembered. Else $STATE_DIRECTORY, else a temporary store."},
      {"stateKeyFile", "state-key-file", bind::path(all.state_key_file, "FILE"),
       "64 hex digits, with which the store is encrypted."},
      {"trustedKeys", "trusted-keys", bind::key_files(all.trusted_keys),
       "PEM files of public keys. Only a release that one of them has signed is then applied."},

      {"render.namespace", "namespace", bind::dns_label(all.render.home),
       "The namespace of the directory's objects that name none."},
      {"render.propagateAll", "propagate-all", bind::boolean(all.render.propagate_all),
       "Also apply the directory's templates that no policy selects."},
      {"render.skippedPropagatingNamespaces", "skipped-propagating-namespaces", skipped_namespaces(all.render.skipped),
       "Regular expressions for the namespaces whose templates in the directory are left out."},
      {"render.strict", "strict", bind::boolean(all.render.strict),
       "Take a directory with a template that goes to no cluster for a broken one."},

      {"scope.namespaces", "scope-namespaces", bind::scope_namespaces(all.scope.namespaces),
       "The only namespaces that Works may touch; * is any text."},
      {"scope.clusterKinds", "scope-cluster-kinds", bind::scope_kinds(all.scope.cluster_kinds),
       "The only cluster-scoped kinds that they may, as Kind.group."},
      {"changeWindows", "change-windows", bind::change_windows(all.change_windows),
       "When new revisions and deletions may land: a list of from, to, days and timeZone."},

      {"sync.concurrency", "concurrent-work-syncs", bind::workers(all.sync.concurrency), "Works handled at once."},
      {"sync.retryBaseDelay", "rate-limiter-base-delay", bind::retry_delay(all.sync.retry_base_delay),
       "The wait after a Work's first failure. It doubles."},
      {"sync.retryMaxDelay", "rate-limiter-max-delay", bind::retry_delay(all.sync.retry_max_delay),
       "The longest such wait."},
      {"sync.fieldValidation", "field-validation", field_validation(all.sync.field_validation),
       "Fields that the member does not know: Warn drops them, Strict refuses the manifest, and Auto warns only if a "
       "Karmada hub validated it."},
      {"deletionGuard.limit", "deletion-guard-limit", bind::count(all.deletion_guard.limit, 0, 1'000'000),
       "Deletions within the window, past which more are held; 0 is off."},
      {"deletionGuard.window", "deletion-guard-window", bind::duration(all.deletion_guard.window, 1s),
       "How long a deletion counts."},
      {"controllers", "controllers", bind::controllers(all.controllers),
       "clusterStatus, execution, workStatus, serviceExport, endpointsliceCollect, certRotation. "
       "* is all but certRotation; -name turns one off."},
      {"featureGates", "feature-gates", bind::feature_gates(all.features),
       "MultiClusterService (off), CustomizedClusterResourceModeling (on), ResourceQuotaEstimate (off)."},

      {"status.updateFrequency", "cluster-status-update-frequency", bind::period(all.status.update_frequency),
       "The pause between two looks at the member's health."},
      {"status.successThreshold", "cluster-success-threshold", bind::duration(all.status.success_threshold, 0s),
       "How long the member must be healthy to turn Ready again."},
      {"status.failureThreshold", "cluster-failure-threshold", bind::duration(all.status.failure_threshold, 0s),
       "How long it must fail to lose Ready."},
      {"status.leaseDuration", "cluster-lease-duration", bind::period(all.status.lease_duration),
       "How long the cluster's heartbeat Lease on the hub lasts."},
      {"status.leaseRenewFraction", "cluster-lease-renew-interval-fraction",
       bind::fraction(all.status.lease_renew_fraction, false), "The part of that time after which it is renewed."},
      {"status.resourceModeling", "enable-cluster-resource-modeling", bind::boolean(all.status.resource_modeling),
       "Watch Nodes and Pods, and report their summaries."},
      {"status.successEvents", "success-events", bind::boolean(all.status.success_events),
       "Also raise Events on the hub for what went well."},

      {"leaderElection.enabled", "leader-elect", bind::boolean(all.leader_election.enabled),
       "Let only one of several agents act."},
      {"leaderElection.namespace", "leader-elect-resource-namespace", bind::dns_label(all.leader_election.ns),
       "The member's namespace for the leader Lease."},
      {"leaderElection.leaseDuration", "leader-elect-lease-duration",
       bind::duration(all.leader_election.lease_duration, 1s), "How long a standby waits for a silent leader."},
      {"leaderElection.renewDeadline", "leader-elect-renew-deadline",
       bind::duration(all.leader_election.renew_deadline, 1ms), "How long a leader acts without a renewal."},
      {"leaderElection.retryPeriod", "leader-elect-retry-period", bind::duration(all.leader_election.retry_period, 1ms),
       "The pause between two renewals."},

      {"certRotation.checkingInterval", "cert-rotation-checking-interval", bind::period(all.cert_rotation.interval),
       "The pause between two looks at the hub certificate, with certRotation on."},
      {"certRotation.remainingTimeThreshold", "cert-rotation-remaining-time-threshold",
       bind::fraction(all.cert_rotation.remaining_fraction, true), "Renew it when this part of its life is left."},
      {"certRotation.secretNamespace", "karmada-kubeconfig-namespace", bind::dns_label(all.cert_rotation.secret_space),
       "The member's namespace of the Secret that holds the hub's kubeconfig."},
      {"certRotation.secretName", "karmada-kubeconfig-secret", bind::object_name(all.cert_rotation.secret_name),
       "That Secret's name."},

      {"listen.metrics", "metrics-bind-address", bind::address(all.listen.metrics), "Serves /metrics; 0 is off."},
      {"listen.health", "health-probe-bind-address", bind::address(all.listen.health),
       "Serves /healthz and /readyz; 0 is off."},
      {"log.format", "logging-format", bind::log_format(all.log.format), "Of the lines on standard error."},
      {"log.verbosity", "v", bind::count(all.log.verbosity, 0, 1000), "Debug lines appear from 4."},
  };
  // karmada-agent's flags that have no effect here.
  for (const char* flag :
       {"cluster-cache-sync-timeout", "concurrent-cluster-syncs", "resync-period", "rate-limiter-qps",
        "rate-limiter-bucket-size", "profiling-bind-address", "vmodule", "log-flush-frequency", "log-file-max-size",
        "stderrthreshold", "log-dir", "log-file", "log-backtrace-at", "log-text-info-buffer-size",
        "log-json-info-buffer-size", "alsologtostderrthreshold"}) {
    rows.push_back({.flag = flag, .binding = bind::ignored(Shape::word)});
  }
  for (const char* flag :
       {"enable-pprof", "logtostderr", "alsologtostderr", "add-dir-header", "one-output", "skip-headers",
        "skip-log-headers", "log-text-split-stream", "log-json-split-stream", "legacy-stderr-threshold-behavior"}) {
    rows.push_back({.flag = flag, .binding = bind::ignored(Shape::boolean)});
  }
  return rows;
}

}  // namespace config
