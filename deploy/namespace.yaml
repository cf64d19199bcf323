apiVersion: v1
kind: Namespace
metadata:
  name: worksync
  labels:
    # Only because the state is in a hostPath volume, which the stricter levels forbid.
    pod-security.kubernetes.io/enforce: privileged
