# The pods' configuration. config/worksync.yaml describes every setting.
cluster:
  # Change this to the cluster's name on the hub. No kubeconfig is named, so the pod's ServiceAccount is used.
  name: member1
hub:
  kubeconfig: /etc/worksync-hub/karmada-kubeconfig
stateDirectory: /var/lib/worksync/state
leaderElection:
  # One pod works and the others stand by. Their Lease is in this cluster, so a failover needs no hub.
  enabled: true
  namespace: karmada-system
certRotation:
  # With certRotation among the controllers, a renewed certificate is saved in the Secret that the pods mount.
  secretNamespace: worksync
  secretName: karmada-kubeconfig
listen:
  metrics: ":8080"
  health: ":10357"
