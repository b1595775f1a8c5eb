apiVersion: v1
kind: ConfigMap
metadata:
  name: default
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    storage: {maxwdir: 150000Mi, coreCount: 8, offset: 2000Mi, limitPercent: 120}
    scheduling: {placement: pack}
