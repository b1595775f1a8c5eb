# Tekton copies a TaskRun's labels to its pod, so label the run with jobfit.io/queue: tekton.
apiVersion: v1
kind: ConfigMap
metadata:
  name: tekton
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    containers:
      main: [step-*]        # the first step holds the budget, which the kubelet applies to the whole pod
      sequential: [step-*]  # steps take turns, so the largest one gives the cores
      ignore: [sidecar-*]
    storage:
      maxwdir: 5Gi          # for each core
      coreCount: 1
      offset: 1Gi
      limitPercent: 150
    scheduling:
      placement: pack
