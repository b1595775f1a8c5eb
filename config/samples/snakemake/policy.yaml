# Snakemake puts no label on its pods, so label their namespace with jobfit.io/queue: snakemake.
apiVersion: v1
kind: ConfigMap
metadata:
  name: snakemake
  namespace: jobfit-system
  labels: {jobfit.io/policy: "true"}
data:
  policy.yaml: |
    apiVersion: jobfit.io/v1
    # No cpu section: Snakemake requests 95 % of a rule's threads by itself.
    storage:
      # A rule's disk_mb stays the request. The limit comes from that or from this, whichever is more.
      maxwdir: 20Gi
      limitPercent: 150
    memory:
      limitPercent: 125   # mem_mb is only a request
    scheduling:
      placement: pack
