# Which clusters get the Deployment.
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: web
  namespace: default
spec:
  resourceSelectors:
    - {apiVersion: apps/v1, kind: Deployment, name: web}
  placement:
    clusterAffinity:
      clusterNames: [east, west]
  # Take over a Deployment of this name that a cluster already has. The default, Abort, would leave it alone.
  conflictResolution: Overwrite
