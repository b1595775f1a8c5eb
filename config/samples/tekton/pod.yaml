# A TaskRun with three steps and a sidecar. Its cores are those of step-build: 4, not 7.5.
# Shape: tektoncd/pipeline, pkg/pod/pod.go
apiVersion: v1
kind: Pod
metadata:
  name: release-pod
  labels: {jobfit.io/queue: tekton, tekton.dev/taskRun: release}
spec:
  restartPolicy: Never
  activeDeadlineSeconds: 5400
  initContainers:
    - name: place-tools
      image: entrypoint
      volumeMounts:
        - {name: tekton-internal-bin, mountPath: /tekton/bin}
  containers:
    - name: step-clone
      image: git
      command: [/tekton/bin/entrypoint]
      resources:
        requests: {cpu: "1"}
      volumeMounts: &mounts
        - {name: tekton-internal-bin, mountPath: /tekton/bin, readOnly: true}
        - {name: tekton-internal-workspace, mountPath: /workspace}
        - {name: tekton-internal-results, mountPath: /tekton/results}
    - name: step-build
      image: golang
      command: [/tekton/bin/entrypoint]
      resources:
        requests: {cpu: "4", memory: 4Gi}
      volumeMounts: *mounts
    - name: step-test
      image: golang
      command: [/tekton/bin/entrypoint]
      resources:
        requests: {cpu: "2", memory: 2Gi}
      volumeMounts: *mounts
    - name: sidecar-database
      image: postgres
      resources:
        requests: {cpu: 500m}
  volumes:
    - {name: tekton-internal-bin, emptyDir: {}}
    - {name: tekton-internal-workspace, emptyDir: {}}
    - {name: tekton-internal-results, emptyDir: {}}
