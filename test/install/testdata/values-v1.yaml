# Values as a user of this release may have stored them. Every later chart must take them.
image: {repository: jobfit, tag: v1, digest: "", pullPolicy: Always}
imagePullSecrets: [{name: pull}]
policies:
  default: {apiVersion: jobfit.io/v1, storage: {maxwdir: 150000Mi, coreCount: 8, limitPercent: 120}}
  "007": |
    apiVersion: jobfit.io/v1
    scheduling: {annotations: {note: "{{ .Release.Name }}"}}
auditOnly: true
webhook: {failurePolicy: Fail, timeoutSeconds: 3, excludeNamespaces: [], url: ""}
certManager: {enabled: false, issuerRef: {}}
createNamespace: false
replicas: 3
podDisruptionBudget: {enabled: true}
resources: {requests: {cpu: 1}, limits: {memory: 1Gi}}
priorityClassName: system-cluster-critical
nodeSelector: {pool: system}
tolerations: [{key: system, operator: Exists}]
affinity: {podAntiAffinity: {}}
podLabels: {team: batch}
podAnnotations: {note: "a: b"}
extraArgs: [--log-level=debug]
hostNetwork: true
ports: {webhook: 19443, metrics: 18080, probes: 18081}
networkPolicy:
  enabled: true
  webhookFrom: [{ipBlock: {cidr: 192.0.2.0/24}}]
  metricsFrom: [{namespaceSelector: {}}]
  apiServer: [{ipBlock: {cidr: 192.0.2.0/24}}]
serviceMonitor: {enabled: false, interval: 1m, labels: {release: monitoring}}
prometheusRule: {enabled: false, labels: {release: monitoring}}
dashboard: {enabled: true, labels: {grafana_dashboard: "1"}}
