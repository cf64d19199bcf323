# The kinds that worksync reads and writes on a hub, under Karmada's names. Only a Work, which people also write by
# hand, has its fields checked.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: works.work.karmada.io
spec:
  group: work.karmada.io
  scope: Namespaced
  names:
    kind: Work
    plural: works
    shortNames: [wk]
    categories: [karmada-io]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: '.spec.workload.manifests[0].kind'}
        - {name: Object, type: string, jsonPath: '.spec.workload.manifests[0].metadata.name'}
        - {name: Applied, type: string, jsonPath: '.status.conditions[?(@.type=="Applied")].status'}
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Health, type: string, jsonPath: '.status.manifestStatuses[0].health'}
        - {name: Set, type: string, jsonPath: '.metadata.labels.worksync\.io/published-set'}
        - {name: Generation, type: integer, jsonPath: '.metadata.generation', priority: 1}
        - {name: Observed, type: integer, jsonPath: '.status.conditions[?(@.type=="Applied")].observedGeneration', priority: 1}
        - {name: Dispatching, type: string, jsonPath: '.status.conditions[?(@.type=="Dispatching")].reason', priority: 1}
        - {name: Message, type: string, jsonPath: '.status.conditions[?(@.type=="Applied")].message', priority: 1}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              properties:
                suspendDispatching: {type: boolean}
                preserveResourcesOnDeletion: {type: boolean}
                workload:
                  type: object
                  properties:
                    manifests:
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
            status:
              type: object
              properties:
                conditions:
                  type: array
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1}
                      message: {type: string, maxLength: 32768}
                      lastTransitionTime: {type: string, format: date-time}
                      observedGeneration: {type: integer}
                manifestStatuses:
                  type: array
                  items:
                    type: object
                    required: [identifier]
                    properties:
                      identifier:
                        type: object
                        required: [ordinal, version, kind, resource, name]
                        x-kubernetes-preserve-unknown-fields: true
                      health: {type: string, enum: [Healthy, Unhealthy, Unknown]}
                      status: {type: object, x-kubernetes-preserve-unknown-fields: true}
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusters.cluster.karmada.io
spec:
  group: cluster.karmada.io
  scope: Cluster
  names:
    kind: Cluster
    plural: clusters
    categories: [karmada-io]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Version, type: string, jsonPath: '.status.kubernetesVersion'}
        - {name: Mode, type: string, jsonPath: '.spec.syncMode'}
        # The agent's last word: no controller here takes it back when a site goes silent. `worksync fleet` tells.
        - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
        - {name: Nodes, type: integer, jsonPath: '.status.nodeSummary.totalNum'}
        - {name: Ready-Nodes, type: integer, jsonPath: '.status.nodeSummary.readyNum'}
        - {name: Provider, type: string, jsonPath: '.spec.provider', priority: 1}
        - {name: Region, type: string, jsonPath: '.spec.region', priority: 1}
        - {name: Zones, type: string, jsonPath: '.spec.zones', priority: 1}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourcebindings.work.karmada.io
spec:
  group: work.karmada.io
  scope: Namespaced
  names:
    kind: ResourceBinding
    plural: resourcebindings
    shortNames: [rb]
    categories: [karmada-io]
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: '.spec.resource.kind'}
        - {name: Object, type: string, jsonPath: '.spec.resource.name'}
        - {name: Replicas, type: integer, jsonPath: '.spec.replicas'}
        - {name: Set, type: string, jsonPath: '.metadata.labels.worksync\.io/published-set'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: clusterresourcebindings.work.karmada.io
spec:
  group: work.karmada.io
  scope: Cluster
  names:
    kind: ClusterResourceBinding
    plural: clusterresourcebindings
    shortNames: [crb]
    categories: [karmada-io]
  versions:
    - name: v1alpha2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: '.spec.resource.kind'}
        - {name: Object, type: string, jsonPath: '.spec.resource.name'}
        - {name: Replicas, type: integer, jsonPath: '.spec.replicas'}
        - {name: Set, type: string, jsonPath: '.metadata.labels.worksync\.io/published-set'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceinterpretercustomizations.config.karmada.io
spec:
  group: config.karmada.io
  scope: Cluster
  names:
    kind: ResourceInterpreterCustomization
    plural: resourceinterpretercustomizations
    shortNames: [ric]
    categories: [karmada-io]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      additionalPrinterColumns:
        - {name: Target-API-Version, type: string, jsonPath: '.spec.target.apiVersion'}
        - {name: Target-Kind, type: string, jsonPath: '.spec.target.kind'}
        - {name: Age, type: date, jsonPath: '.metadata.creationTimestamp'}
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: resourceinterpreterwebhookconfigurations.config.karmada.io
spec:
  group: config.karmada.io
  scope: Cluster
  names:
    kind: ResourceInterpreterWebhookConfiguration
    plural: resourceinterpreterwebhookconfigurations
    categories: [karmada-io]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          x-kubernetes-preserve-unknown-fields: true
