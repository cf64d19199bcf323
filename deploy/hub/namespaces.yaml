# Each cluster's heartbeat Lease, and the credentials that it reports.
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-cluster
---
# Where a karmada-agent would hold its leader Lease.
apiVersion: v1
kind: Namespace
metadata:
  name: karmada-system
