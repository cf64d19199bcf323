# Makes a plain Kubernetes API server a hub. Never apply this to a Karmada control plane, which has its own definitions.
#   kubectl apply -k deploy/hub
# Then run deploy/hub/add-member for each cluster.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crds.yaml
  - namespaces.yaml
  - site-policy.yaml
