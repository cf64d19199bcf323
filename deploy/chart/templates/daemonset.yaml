{{- /* deploy/daemonset.yaml gives the reasons, and a test holds the two equal. */}}
{{- $image := printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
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
        checksum/config: {{ include (print .Template.BasePath "/configmap.yaml") . | sha256sum }}
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
    spec:
      serviceAccountName: {{ .Release.Name }}
      {{- with .Values.imagePullSecrets }}
      imagePullSecrets: {{ toJson . }}
      {{- end }}
      priorityClassName: system-cluster-critical
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext:
        runAsUser: 65532
        runAsGroup: 65532
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      initContainers:
        - name: open-state
          image: {{ $image }}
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
          image: {{ $image }}
          command: [/usr/bin/worksync, --config=/etc/worksync/worksync.yaml]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          resources: {{ toJson .Values.resources }}
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: health, containerPort: 10357}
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
          configMap: {name: {{ .Release.Name }} }
        - name: hub
          secret: {secretName: {{ .Values.hubSecret | quote }} }
        - name: state-key
          secret: {secretName: {{ .Values.stateKeySecret | quote }}, optional: true}
        - name: state
          hostPath: {path: {{ .Values.stateHostPath | quote }}, type: DirectoryOrCreate}
        - name: tmp
          emptyDir: {}
