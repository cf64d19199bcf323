# worksync as a DaemonSet in a member cluster. docs/guides/install-daemonset.md has the steps.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: worksync
resources:
  - namespace.yaml
  - rbac.yaml
  - daemonset.yaml
# The ConfigMap's name ends in a hash of the file, so applying an edit restarts the pods.
configMapGenerator:
  - name: worksync
    files: [worksync.yaml]
images:
  - name: worksync
    # Where you pushed the image built from the Dockerfile here.
    newName: registry.example.com/worksync
    newTag: 0.1.0
