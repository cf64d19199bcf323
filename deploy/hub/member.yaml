# One member's place and rights on a plain hub, which site-policy.yaml narrows to the member's own objects. They go to the
# user that a client certificate would name, and to a ServiceAccount. The scripts here fill in the cluster's name, and
# add a number to the user's once the site's box has been replaced.
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-es-MEMBER
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: agent
  namespace: karmada-es-MEMBER
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: system:karmada:MEMBER:agent
rules:
  # No such resource exists. site-policy.yaml knows a site's client certificate by this right.
  - apiGroups: [worksync.io]
    resources: [sites]
    verbs: [join]
  - apiGroups: [cluster.karmada.io]
    resources: [clusters]
    verbs: [create, list, watch]
  - apiGroups: [cluster.karmada.io]
    resources: [clusters]
    resourceNames: ["MEMBER"]
    # site-policy.yaml allows one update: the claim of a Cluster that has no ID.
    verbs: [get, update]
  - apiGroups: [cluster.karmada.io]
    resources: [clusters/status]
    resourceNames: ["MEMBER"]
    verbs: [update]
  - apiGroups: [config.karmada.io]
    resources: [resourceinterpretercustomizations, resourceinterpreterwebhookconfigurations]
    verbs: [get, list, watch]
  - apiGroups: [""]
    resources: [namespaces]
    verbs: [get]
  - apiGroups: [""]
    resources: [services]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, update, patch]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, create, update]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: system:karmada:MEMBER:agent
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: "system:karmada:MEMBER:agent"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:karmada:agent:MEMBER"}
  - {kind: ServiceAccount, namespace: karmada-es-MEMBER, name: agent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: system:karmada:MEMBER:agent-secret
  namespace: karmada-cluster
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [create]
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: ["MEMBER", MEMBER-impersonator]
    verbs: [get, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: system:karmada:MEMBER:agent-secret
  namespace: karmada-cluster
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "system:karmada:MEMBER:agent-secret"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:karmada:agent:MEMBER"}
  - {kind: ServiceAccount, namespace: karmada-es-MEMBER, name: agent}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: system:karmada:MEMBER:agent-work
  namespace: karmada-es-MEMBER
rules:
  - apiGroups: [work.karmada.io]
    resources: [works]
    verbs: [get, list, watch, create, update, patch, delete]
  - apiGroups: [work.karmada.io]
    resources: [works/status]
    verbs: [update, patch]
  # renew-member offers the next credential in this Secret, and the site deletes it to say that it has it.
  - apiGroups: [""]
    resources: [secrets]
    resourceNames: [agent-credential]
    verbs: [get, delete]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: system:karmada:MEMBER:agent-work
  namespace: karmada-es-MEMBER
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: "system:karmada:MEMBER:agent-work"}
subjects:
  - {apiGroup: rbac.authorization.k8s.io, kind: User, name: "system:karmada:agent:MEMBER"}
  - {kind: ServiceAccount, namespace: karmada-es-MEMBER, name: agent}
