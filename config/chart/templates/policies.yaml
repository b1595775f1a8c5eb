{{- range $name, $policy := .Values.policies }}
---
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "jobfit.metadata" (list $ $name (dict "jobfit.io/policy" "true")) | nindent 2 }}
data:
  {{- if not (kindIs "string" $policy) }}{{ $policy = printf "%s\n" (toYaml $policy) }}{{ end }}
  {{- dict "policy.yaml" $policy | toYaml | nindent 2 }}
{{- end }}
