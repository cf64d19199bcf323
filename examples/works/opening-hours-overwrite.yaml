# The same Work as in opening-hours.yaml, now allowed to take the ConfigMap over.
apiVersion: work.karmada.io/v1alpha1
kind: Work
metadata:
  name: opening-hours
  namespace: karmada-es-east
spec:
  workload:
    manifests:
      - apiVersion: v1
        kind: ConfigMap
        metadata:
          name: opening-hours
          namespace: default
          annotations:
            work.karmada.io/conflict-resolution: overwrite
        data:
          weekdays: 8 to 20
