image:
  # The name that worksync-image.tar has when it is imported on a node. Otherwise, where you pushed it.
  repository: localhost/worksync
  # Empty: the chart's appVersion.
  tag: ""
imagePullSecrets: []

# The agent's configuration file; docs/reference/configuration.md has every key. The chart itself sets hub.kubeconfig,
# stateDirectory, listen, trustedKeys, and the Secret of certRotation.
config:
  cluster:
    # This cluster's name on the hub. Required.
    name: ""
  leaderElection:
    enabled: true
    namespace: karmada-system

# You create these Secrets, so that an upgrade never overwrites a renewed certificate or a key.
# This one has the hub's kubeconfig under `karmada-kubeconfig`.
hubSecret: karmada-kubeconfig
# This one has the store's key under `key`, and is needed only with encryptStore.
stateKeySecret: worksync-state-key
encryptStore: false

# PEM public keys, as from `--set-file trustedKeys=release.pub`. Only a release that one of them has signed is applied.
# trustedKeys: |
#   -----BEGIN PUBLIC KEY-----

# Where each node keeps its store.
stateHostPath: /var/lib/worksync-pod

resources:
  requests: {cpu: 10m, memory: 32Mi}
  limits: {cpu: "1", memory: 192Mi}
nodeSelector:
  kubernetes.io/os: linux
tolerations:
  - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
