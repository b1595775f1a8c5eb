# The pod that Volcano's controller makes for the task worker of a Job in the queue realtime.
# Shape: volcano-sh/volcano, pkg/controllers/job/job_controller_util.go
apiVersion: v1
kind: Pod
metadata:
  name: transcode-worker-0
  labels:
    volcano.sh/job-name: transcode
    volcano.sh/queue-name: realtime
    volcano.sh/task-spec: worker
  annotations:
    scheduling.k8s.io/group-name: transcode-1f6b
    volcano.sh/job-name: transcode
    volcano.sh/queue-name: realtime
    volcano.sh/task-spec: worker
spec:
  schedulerName: volcano
  restartPolicy: OnFailure
  containers:
    - name: worker
      image: ffmpeg
      resources:
        requests: {cpu: 500m, memory: 2Gi}
      volumeMounts:
        - {name: segments, mountPath: /segments}
  volumes:
    - name: segments
      emptyDir: {sizeLimit: 29Gi}
