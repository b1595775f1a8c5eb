# User servers pick this policy with c.KubeSpawner.extra_labels = {"jobfit.io/queue": "jupyterhub"}.
# The hub and the proxy name no queue and restart always, so they are left alone.
apiVersion: v1
kind: ConfigMap
metadata:
  name: jupyterhub
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    containers:
      main: [notebook]
    storage:
      maxwdir: 5Gi        # the same for each user; the home volume does not count
      limitPercent: 400   # few users fill theirs, and passing the limit ends the server
    scheduling:
      placement: pack     # lets the autoscaler empty nodes as users leave
      protectFromEviction: true
