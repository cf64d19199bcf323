# What the fleet's operator adds to everything: with no resourceSelectors, it matches every template.
apiVersion: policy.karmada.io/v1alpha1
kind: ClusterOverridePolicy
metadata:
  name: cities
spec:
  overrideRules:
    - targetCluster:
        clusterNames: [east]
      overriders:
        labelsOverrider:
          - {operator: add, value: {city: boston}}
    - targetCluster:
        clusterNames: [west]
      overriders:
        labelsOverrider:
          - {operator: add, value: {city: seattle}}
