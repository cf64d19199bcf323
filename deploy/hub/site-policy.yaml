# Keeps each site to its own objects. RBAC cannot: it knows no name when something is created, and no field at all.
# This needs Kubernetes 1.30 or later.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: sites.worksync.io
spec:
  failurePolicy: Fail
  matchConstraints:
    # What member.yaml lets a site write, less the two statuses, which RBAC keeps to the site's own.
    resourceRules:
      - {apiGroups: [cluster.karmada.io], apiVersions: ["*"], resources: [clusters], operations: [CREATE, UPDATE, DELETE]}
      - {apiGroups: [work.karmada.io], apiVersions: ["*"], resources: [works], operations: [CREATE, UPDATE]}
      - {apiGroups: [coordination.k8s.io], apiVersions: ["*"], resources: [leases], operations: [CREATE, UPDATE]}
      - {apiGroups: [""], apiVersions: ["*"], resources: [secrets, events], operations: [CREATE, UPDATE]}
      - {apiGroups: [certificates.k8s.io], apiVersions: ["*"], resources: [certificatesigningrequests], operations: [CREATE]}
  matchConditions:
    # The two subjects of member.yaml.
    - name: from-a-site
      expression: >-
        request.userInfo.username.startsWith('system:serviceaccount:karmada-es-')
          ? request.userInfo.username.endsWith(':agent')
          : request.userInfo.username.startsWith('system:karmada:agent:') &&
            authorizer.group('worksync.io').resource('sites').check('join').allowed()
  variables:
    - name: user
      expression: request.userInfo.username.split(':')
    - name: site
      expression: "variables.user[1] == 'karmada' ? variables.user[3] : variables.user[2].substring(size('karmada-es-'))"
    - name: resource
      expression: request.resource.resource
    # What a site says of itself in its Cluster's spec.
    - name: reported
      expression: "['id', 'syncMode', 'apiEndpoint', 'proxyURL', 'insecureSkipTLSVerification', 'secretRef', 'impersonatorSecretRef']"
  validations:
    - reason: Forbidden
      message: a site may create only its own Cluster, and may delete none
      expression: >-
        variables.resource != 'clusters' || (request.operation != 'DELETE' && object.metadata.name == variables.site)
    - reason: Forbidden
      message: a site may change its Cluster only to claim it, once, and not after its box has been replaced
      expression: >-
        variables.resource != 'clusters' || request.operation != 'UPDATE' || (
          dyn(oldObject).?spec.?id.orValue('') == '' && type(dyn(object).?spec.?id.orValue('')) == string &&
          !(dyn(object).?spec.?id.orValue('') in ['', oldObject.metadata.?annotations[?'worksync.io/former-id'].orValue('')]))
    - reason: Forbidden
      message: a claim may not change a Cluster's labels, annotations, taints, provider, region or zones
      expression: >-
        variables.resource != 'clusters' || request.operation != 'UPDATE' || (
          dyn(object).all(key, key in ['apiVersion', 'kind', 'metadata', 'spec', 'status']) &&
          dyn(object.metadata).?labels == dyn(oldObject.metadata).?labels &&
          dyn(object.metadata).?annotations == dyn(oldObject.metadata).?annotations &&
          dyn(object.metadata).?finalizers == dyn(oldObject.metadata).?finalizers &&
          dyn(object.metadata).?ownerReferences == dyn(oldObject.metadata).?ownerReferences &&
          [object, oldObject].all(each, dyn(each).?spec.orValue({}).all(key,
            key in variables.reported || dyn(object).?spec[?key] == dyn(oldObject).?spec[?key])))
    # Policies select by these, so they decide which Secrets a site is sent.
    - reason: Forbidden
      message: only the hub's administrator may set a Cluster's labels, annotations, taints, provider, region and zones
      expression: >-
        variables.resource != 'clusters' || request.operation != 'CREATE' || (
          !has(object.metadata.labels) && !has(object.metadata.annotations) && !has(object.metadata.finalizers) &&
          !has(object.metadata.ownerReferences) &&
          (!has(object.spec) || object.spec.all(key, key in variables.reported)))
    # `publish` takes a Work with this label for one that it placed at the site earlier.
    - reason: Forbidden
      message: a site may not move a Work into a published set, or out of one
      expression: >-
        variables.resource != 'works' ||
        object.metadata.?labels[?'worksync.io/published-set'].orValue('') ==
          (oldObject == null ? '' : oldObject.metadata.?labels[?'worksync.io/published-set'].orValue(''))
    - reason: Forbidden
      message: a site may write only its own Leases
      expression: >-
        variables.resource != 'leases' || request.namespace + '/' + object.metadata.name in [
          'karmada-cluster/' + variables.site, 'karmada-system/karmada-agent-' + variables.site]
    # The hub would fill a Secret of another type with the token of any ServiceAccount beside it.
    - reason: Forbidden
      message: a site may write only its own Secrets, of type Opaque
      expression: >-
        variables.resource != 'secrets' ||
        (object.metadata.name in [variables.site, variables.site + '-impersonator'] && object.type == 'Opaque')
    - reason: Forbidden
      message: a site may raise Events only in its own namespace
      expression: variables.resource != 'events' || request.namespace == 'karmada-es-' + variables.site
    - reason: Forbidden
      message: a site may ask only for a client certificate, in a request that starts with the site's name
      expression: >-
        variables.resource != 'certificatesigningrequests' || (object.metadata.name.startsWith(variables.site + '-') &&
          object.spec.signerName == 'kubernetes.io/kube-apiserver-client')
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: sites.worksync.io
spec:
  policyName: sites.worksync.io
  validationActions: [Deny]
