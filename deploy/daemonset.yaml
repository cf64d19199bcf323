apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: worksync
  labels:
    app.kubernetes.io/name: worksync
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: worksync
  template:
    metadata:
      labels:
        app.kubernetes.io/name: worksync
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: worksync
      priorityClassName: system-cluster-critical
      nodeSelector:
        kubernetes.io/os: linux
      tolerations:
        - {key: node-role.kubernetes.io/control-plane, operator: Exists, effect: NoSchedule}
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        # The kubelet makes a hostPath folder for root alone and ignores fsGroup there. Its owner needs no capability
        # to open it to a group that the owner is in.
        - name: open-state
          image: worksync
          command: [/usr/bin/install, --directory, --group=65532, --mode=0770, /var/lib/worksync]
          securityContext:
            runAsUser: 0
            runAsNonRoot: false
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "1", memory: 32Mi}
          volumeMounts:
            - {name: state, mountPath: /var/lib/worksync}
      containers:
        - name: worksync
          image: worksync
          command: [/usr/bin/worksync, --config=/etc/worksync/worksync.yaml]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources:
            # The request covers 10,000 Works. The limit adds room for a Lua call (64 MiB) and for the largest objects.
            requests: {cpu: 10m, memory: 32Mi}
            limits: {cpu: "1", memory: 192Mi}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 10357}
          # Neither probe depends on the hub.
          livenessProbe:
            httpGet: {path: /healthz, port: health}
            periodSeconds: 15
            timeoutSeconds: 5
            failureThreshold: 4
          readinessProbe:
            httpGet: {path: /readyz, port: health}
            periodSeconds: 10
            timeoutSeconds: 5
          volumeMounts:
            - {name: config, mountPath: /etc/worksync, readOnly: true}
            - {name: hub, mountPath: /etc/worksync-hub, readOnly: true}
            - {name: state-key, mountPath: /etc/worksync-state-key, readOnly: true}
            - {name: state, mountPath: /var/lib/worksync}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: worksync}
        # You create this Secret, so that applying these files again never overwrites a renewed certificate.
        - name: hub
          secret: {secretName: karmada-kubeconfig}
        # For stateKeyFile. You create this one too, if you want the store encrypted.
        - name: state-key
          secret: {secretName: worksync-state-key, optional: true}
        - name: state
          hostPath: {path: /var/lib/worksync-pod, type: DirectoryOrCreate}
        # For the temporary store that stands in when the state folder cannot be written.
        - name: tmp
          emptyDir: {}
