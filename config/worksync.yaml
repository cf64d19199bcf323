# worksync's configuration. `worksync join` fills it in, or set cluster.name and the two kubeconfigs by hand.
# Flags beat this file, and paths are relative to it. A commented key shows its default, or else an example.

cluster:
  # This cluster's name on the hub. Required.
  # name: shop-17                            # example
  # Left out: $KUBECONFIG, else the pod's ServiceAccount, else ~/.kube/config.
  # kubeconfig: /etc/rancher/k3s/k3s.yaml    # example
  # context: default                         # example
  # Where reported credentials are kept, in the member and on the hub.
  # namespace: karmada-cluster
  # These five are only reported, in the Cluster's spec.
  # apiEndpoint: https://192.0.2.17:6443     # example
  # proxyURL: http://192.0.2.1:3128          # example
  # provider: on-premises                    # example
  # region: eu-central                       # example
  # zones: [zurich-1]                        # example
  # Requests a second to the member, and how many at once above that. 0 is no limit.
  # qps: 0
  # burst: 0

hub:
  kubeconfig: hub.kubeconfig
  # context: karmada-apiserver               # example
  # Tokens for the member that the hub is given. Karmada uses them for `karmadactl get` and `logs`.
  # KubeCredentials makes the hub cluster-admin here, and KubeImpersonator has the rights that Works give it.
  # reportSecrets: []
  # qps: 0
  # burst: 0

# Templates and policies, or Works, in place of a hub. Take out hub.kubeconfig to use it.
# directory: manifests                       # example
# This site's override policies, applied on top of whatever arrives.
# overrides: site-overrides                  # example
# ResourceInterpreterCustomizations that add or replace rules locally.
# customizations: interpreters               # example

# How the directory's templates become Works.
render:
  # The namespace of the objects that name none.
  # namespace: shop                          # example
  # Also apply those that no policy selects, so that a vendor's bundle needs none.
  # propagateAll: false
  # Regular expressions for the namespaces that are left out; [] is none.
  # skippedPropagatingNamespaces: ["kube-.*"]
  # A template that goes to no cluster makes the directory count as broken, so that nothing changes.
  # strict: false

# Where Works are remembered, so that repair goes on without the hub. Left out: $STATE_DIRECTORY.
stateDirectory: /var/lib/worksync
# A file with 64 hex digits, as from `openssl rand -hex 32`, with which the store is encrypted.
# stateKeyFile: state.key                    # example
# PEM files of public keys. Only a release that one of them has signed is then applied, whatever the hub says.
# trustedKeys: [release.pub]                 # example

scope:
  # With either of these, Works may touch nothing else.
  # namespaces: [shop, "team-*"]             # example
  # clusterKinds: [PriorityClass.scheduling.k8s.io]    # example

# When new revisions and deletions may land. Repairs go on at all times.
# changeWindows: [{from: "22:00", to: "05:00", days: [Mon-Thu], timeZone: Europe/Berlin}]    # example

sync:
  # Works handled at once.
  # concurrency: 16
  # The wait after a Work fails doubles from the first of these to the second.
  # retryBaseDelay: 250ms
  # retryMaxDelay: 30s
  # Fields that the member does not know: Warn drops and names them, and Strict refuses the manifest. Auto is Warn for
  # what a Karmada hub has validated, and else Strict.
  # fieldValidation: Auto

deletionGuard:
  # After this many deletions within the window, more are held until confirmed. 0 is off.
  # limit: 0
  # window: 10m

# "*" is clusterStatus, execution, workStatus, serviceExport and endpointsliceCollect. -name turns one off.
# Write ["*", certRotation] to have the hub certificate renewed.
# controllers: ["*"]
# featureGates: {MultiClusterService: false, CustomizedClusterResourceModeling: true, ResourceQuotaEstimate: false}

status:
  # updateFrequency: 10s
  # How long the member must be healthy, or failing, before Ready changes.
  # successThreshold: 30s
  # failureThreshold: 30s
  # The cluster's heartbeat Lease on the hub, and the part of its time after which it is renewed.
  # leaseDuration: 40s
  # leaseRenewFraction: 0.25
  # Watch Nodes and Pods, and report their summaries.
  # resourceModeling: true
  # Also raise Events on the hub for what went well.
  # successEvents: false

leaderElection:
  # Held in the member, so that only one of several agents acts.
  # enabled: true
  # namespace: karmada-system
  # leaseDuration: 15s
  # renewDeadline: 10s
  # retryPeriod: 2s

certRotation:
  # With certRotation among the controllers: renew when this part of the certificate's life is left.
  # remainingTimeThreshold: 0.2
  # checkingInterval: 5m
  # The member's Secret that a pod's hub kubeconfig is mounted from.
  # secretNamespace: karmada-system
  # secretName: karmada-kubeconfig

listen:
  # /metrics, and /healthz with /readyz. 0 is off. Left out, these ports are open on 127.0.0.1 only, except in a pod.
  # metrics: ":8080"                         # example
  # health: ":10357"                         # example

log:
  # Either text or json. Debug lines appear from verbosity 4.
  # format: text
  # verbosity: 0
