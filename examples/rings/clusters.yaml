# The sites, and the labels that make the rings.
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata:
  name: east
  labels: {ring: canary}
---
apiVersion: cluster.karmada.io/v1alpha1
kind: Cluster
metadata:
  name: west
  labels: {ring: everyone}
