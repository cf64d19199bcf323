# The first release. docs/start/tutorial.md takes it, and the two after it, through a fleet.
apiVersion: v1
kind: Namespace
metadata:
  name: shop
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: prices
  namespace: shop
data:
  coffee: "2.80"
  receipt: Store ${site:store}, with ${site:tills} tills
