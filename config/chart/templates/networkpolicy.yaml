{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  {{- include "jobfit.metadata" (list . "jobfit") | nindent 2 }}
spec:
  podSelector:
    matchLabels:
      {{- include "jobfit.selector" . | nindent 6 }}
  policyTypes: [Ingress, Egress]
  ingress:
    {{- range $port := list "webhook" "metrics" }}
    - ports: [{port: {{ get $.Values.ports $port }}}]
      {{- with get $.Values.networkPolicy (printf "%sFrom" $port) }}
      from:
        {{- toYaml . | nindent 8 }}
      {{- end }}
    {{- end }}
  {{- /* jobfit calls only the API server, whose address and port differ between clusters. */}}
  egress:
    - {{ with .Values.networkPolicy.apiServer }}to: {{ toJson . }}{{ else }}{}{{ end }}
{{- end }}
