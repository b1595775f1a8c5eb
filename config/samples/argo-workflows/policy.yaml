# A Workflow picks this policy with the label jobfit.io/queue: argo-workflows in spec.podMetadata.
apiVersion: v1
kind: ConfigMap
metadata:
  name: argo-workflows
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    containers:
      main: [main]
      ignore: [wait]      # Argo's executor comes first in the pod, and is no part of the job's cores
    storage:
      maxwdir: 10Gi       # for each core; input artifacts count toward it
      coreCount: 1
      offset: 1Gi
      limitPercent: 150
    scheduling:
      placement: pack
