# An 8-core pilot, from a queue on which Harvester's own storage sizing is turned off.
# Shape: HSF/harvester, pandaharvester/harvestermisc/k8s_utils.py
apiVersion: batch/v1
kind: Job
metadata:
  name: pilot-4711
spec:
  backoffLimit: 0
  template:
    metadata:
      labels: {pq: EXAMPLE-K8S, resourceType: MCORE, prodSourceLabel: managed}
    spec:
      restartPolicy: Never
      activeDeadlineSeconds: 345600
      containers:
        - name: pilot
          image: almalinux
          env:
            - {name: computingSite, value: EXAMPLE-K8S}
            - {name: TMPDIR, value: /pilotdir}
          resources:
            requests: {cpu: "7.2", memory: 14108.4Mi}
            limits: {cpu: "8"}
          volumeMounts:
            - {name: pilots-starter, mountPath: /scratch/executables}
      volumes:
        - name: pilots-starter
          configMap: {name: pilots-starter}
