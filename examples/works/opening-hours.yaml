# A Work written by hand, for the cluster "east". Apply it to the hub with kubectl.
# If the cluster already has this ConfigMap, it is left alone and the Work says why.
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
        data:
          weekdays: 8 to 20
