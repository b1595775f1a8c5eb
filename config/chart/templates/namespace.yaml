{{- if .Values.createNamespace }}
apiVersion: v1
kind: Namespace
metadata:
  name: {{ .Release.Namespace | quote }}
  labels:
    {{- include "jobfit.selector" . | nindent 4 }}
    {{- if not .Values.webhook.url }}
    pod-security.kubernetes.io/enforce: {{ ternary "privileged" "restricted" .Values.hostNetwork }}
    {{- end }}
{{- end }}
