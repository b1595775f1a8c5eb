# A Job as its user submits it. Kueue copies the template into a Workload; once that is
# admitted, it labels the template with kueue.x-k8s.io/local-queue-name and resumes the Job.
# Shape: kubernetes-sigs/kueue, pkg/controller/jobs/job/job_controller.go
apiVersion: batch/v1
kind: Job
metadata:
  name: simulate
  labels: {kueue.x-k8s.io/queue-name: research}
spec:
  suspend: true
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: simulate
          image: python
          command: [python, simulate.py]
          resources:
            requests: {cpu: "4", memory: 8Gi}
