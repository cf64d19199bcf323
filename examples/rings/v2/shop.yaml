# The second release changes a price.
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
  coffee: "3.10"
  receipt: Store ${site:store}, with ${site:tills} tills
