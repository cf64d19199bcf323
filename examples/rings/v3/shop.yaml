# The third release changes the price again, and adds a Deployment whose image does not exist, so it never becomes ready.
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
  coffee: "3.40"
  receipt: Store ${site:store}, with ${site:tills} tills
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: shop
spec:
  replicas: ${site:tills}
  selector:
    matchLabels:
      app: till
  template:
    metadata:
      labels:
        app: till
    spec:
      containers:
        - name: till
          image: registry.invalid/till:3
