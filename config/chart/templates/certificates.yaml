{{- if .Values.certManager.enabled }}
{{- if not .Values.certManager.issuerRef }}
{{- /*
A CA stands between, because a self-signed serving certificate would change the
caBundle at each renewal, a minute before the kubelet hands it to the pods.
*/}}
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "jobfit.metadata" (list . "jobfit-self-signed") | nindent 2 }}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "jobfit.metadata" (list . "jobfit-issuer") | nindent 2 }}
spec:
  isCA: true
  commonName: jobfit-issuer
  secretName: jobfit-issuer
  duration: 87600h
  {{- /* With the same key, a renewed CA still verifies the certificates in use. */}}
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {kind: Issuer, name: jobfit-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  {{- include "jobfit.metadata" (list . "jobfit") | nindent 2 }}
spec:
  ca: {secretName: jobfit-issuer}
---
{{- end }}
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  {{- include "jobfit.metadata" (list . "jobfit") | nindent 2 }}
spec:
  secretName: jobfit-tls
  dnsNames: [{{ printf "jobfit.%s.svc" .Release.Namespace | quote }}]
  usages: [digital signature, server auth]
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef:
    {{- .Values.certManager.issuerRef | default (dict "kind" "Issuer" "name" "jobfit") | toYaml | nindent 4 }}
{{- end }}
