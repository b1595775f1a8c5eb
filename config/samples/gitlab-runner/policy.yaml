# A runner picks this policy with "jobfit.io/queue" = "gitlab-runner" under
# [runners.kubernetes.pod_labels].
apiVersion: v1
kind: ConfigMap
metadata:
  name: gitlab-runner
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    containers:
      main: [build]
      ignore: [helper, svc-*]
    storage:
      maxwdir: 8Gi        # the checkout and what the build writes, for each core
      coreCount: 1
      offset: 2Gi         # the helper and the services write within the same budget
      limitPercent: 150
    cpu:
      requestPercent: 50  # builds spend much of their time waiting
    scheduling:
      placement: pack
      protectFromEviction: true   # an evicted pod is a failed CI job
