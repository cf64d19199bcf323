# A release that waits for its migration, and goes back by itself if it does not become ready. docs/guides/rollouts.md explains it.
# For the next release, change the image and the number in the Job's name, in both places.
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate-1
  namespace: default
spec:
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: migrate
          image: nginx:1.27
          command: [sh, -c, echo migrating the database]
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: till-settings
  namespace: default
data:
  schema: "1"
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: till
  namespace: default
  annotations:
    worksync.io/depends-on: Job.batch/migrate-1
    worksync.io/rollback-after: 5m
spec:
  replicas: 1
  selector:
    matchLabels: {app: till}
  template:
    metadata:
      labels: {app: till}
    spec:
      containers:
        - name: till
          image: nginx:1.27
          envFrom:
            - configMapRef: {name: till-settings}
---
apiVersion: policy.karmada.io/v1alpha1
kind: PropagationPolicy
metadata:
  name: till
  namespace: default
spec:
  resourceSelectors:
    - {apiVersion: batch/v1, kind: Job}
    - {apiVersion: v1, kind: ConfigMap, name: till-settings}
    - {apiVersion: apps/v1, kind: Deployment, name: till}
  placement:
    clusterAffinity:
      clusterNames: [east]
