{{- if not .Values.config.cluster.name }}
{{- fail "set config.cluster.name to this cluster's name on the hub" }}
{{- end }}
{{- $ours := dict
  "hub" (dict "kubeconfig" "/etc/worksync-hub/karmada-kubeconfig")
  "stateDirectory" "/var/lib/worksync/state"
  "certRotation" (dict "secretNamespace" .Release.Namespace "secretName" .Values.hubSecret)
  "listen" (dict "metrics" ":8080" "health" ":10357") }}
{{- if .Values.encryptStore }}
{{- $_ := set $ours "stateKeyFile" "/etc/worksync-state-key/key" }}
{{- end }}
{{- if .Values.trustedKeys }}
{{- $_ := set $ours "trustedKeys" (list "trusted-keys.pem") }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  worksync.yaml: |
    {{- mergeOverwrite (deepCopy .Values.config) $ours | toYaml | nindent 4 }}
  {{- with .Values.trustedKeys }}
  trusted-keys.pem: {{ toJson . }}
  {{- end }}
