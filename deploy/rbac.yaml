apiVersion: v1
kind: ServiceAccount
metadata:
  name: worksync
---
# A Work may hold any object, roles included.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: worksync
rules:
  - apiGroups: ["*"]
    resources: ["*"]
    verbs: ["*"]
  - nonResourceURLs: ["*"]
    verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: worksync
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: worksync}
subjects:
  - {kind: ServiceAccount, name: worksync, namespace: worksync}
