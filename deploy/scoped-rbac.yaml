# In place of rbac.yaml, for an agent with `scope: {namespaces: [shop]}`. docs/guides/site-controls.md has the steps.
apiVersion: v1
kind: Namespace
metadata:
  name: worksync
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: worksync
  namespace: worksync
---
# Repeat these three for each namespace of the scope.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: worksync
  namespace: shop
rules:
  - {apiGroups: ["*"], resources: ["*"], verbs: ["*"]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: worksync
  namespace: shop
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: worksync}
subjects:
  - {kind: ServiceAccount, name: worksync, namespace: worksync}
---
# The leader's Lease, the one that holds the pauses, and the Secrets of the record.
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: worksync
  namespace: karmada-system
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, watch, create, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [get, list, watch, create, update, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: worksync
  namespace: karmada-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: worksync}
subjects:
  - {kind: ServiceAccount, name: worksync, namespace: worksync}
---
# This Namespace's UID is the cluster's ID.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: worksync
  namespace: kube-system
rules:
  - {apiGroups: [""], resources: [namespaces], resourceNames: [kube-system], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: worksync
  namespace: kube-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: worksync}
subjects:
  - {kind: ServiceAccount, name: worksync, namespace: worksync}
---
# To tell that a DaemonSet's node is switched off, and that a claim waits for its first consumer.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: worksync-readiness
rules:
  - {apiGroups: [""], resources: [nodes], verbs: [get]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: worksync-readiness
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: worksync-readiness}
subjects:
  - {kind: ServiceAccount, name: worksync, namespace: worksync}
