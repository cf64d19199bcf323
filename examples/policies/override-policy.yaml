# The application's own differences between clusters.
apiVersion: policy.karmada.io/v1alpha1
kind: OverridePolicy
metadata:
  name: web
  namespace: default
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: web}
  overrideRules:
    - targetCluster:
        clusterNames: [east]
      overriders:
        labelsOverrider:
          - {operator: add, value: {track: canary}}
    - targetCluster:
        clusterNames: [west]
      overriders:
        labelsOverrider:
          - {operator: add, value: {track: stable}}
        plaintext:
          - {operator: replace, path: /spec/replicas, value: 5}
