package harness

import (
	"maps"
	"strings"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jobfit/jobfit/config"
	"github.com/jobfit/jobfit/policy"
)

// Policy is a policy's ConfigMap. The text goes after the apiVersion line.
func Policy(name, text string) *corev1.ConfigMap {
	return policy.ConfigMap(config.DefaultNamespace, name, "apiVersion: "+policy.APIVersion+"\n"+text)
}

// Resources reads pairs such as "cpu=1 memory=2Gi", in which disk stands for ephemeral-storage.
func Resources(pairs string) corev1.ResourceList {
	list := corev1.ResourceList{}
	for pair := range strings.FieldsSeq(strings.ReplaceAll(pairs, "disk=", "ephemeral-storage=")) {
		name, value, _ := strings.Cut(pair, "=")
		list[corev1.ResourceName(name)] = resource.MustParse(value)
	}
	return list
}

// Pod is a job pod with one container.
func Pod(namespace, name, requests, limits string) *corev1.Pod {
	return &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{}, Annotations: map[string]string{}},
		Spec: corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{
			Name: "main", Image: "job", Resources: corev1.ResourceRequirements{Requests: Resources(requests), Limits: Resources(limits)},
		}}},
	}
}

// Job is a Job that makes the pod.
func Job(pod *corev1.Pod) *batchv1.Job {
	return &batchv1.Job{
		TypeMeta:   metav1.TypeMeta{APIVersion: "batch/v1", Kind: "Job"},
		ObjectMeta: metav1.ObjectMeta{Namespace: pod.Namespace, Name: pod.Name},
		Spec: batchv1.JobSpec{Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(pod.Labels), Annotations: maps.Clone(pod.Annotations)}, Spec: *pod.Spec.DeepCopy(),
		}},
	}
}

// EmptyDir is a volume with a sizeLimit.
func EmptyDir(name, sizeLimit string, medium corev1.StorageMedium) corev1.Volume {
	return corev1.Volume{Name: name, VolumeSource: corev1.VolumeSource{
		EmptyDir: &corev1.EmptyDirVolumeSource{Medium: medium, SizeLimit: new(resource.MustParse(sizeLimit))},
	}}
}

// Node is a node with room for 110 pods, unless allocatable says otherwise.
func Node(name, allocatable string) *corev1.Node {
	list := Resources("pods=110 " + allocatable)
	return &corev1.Node{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Node"},
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{corev1.LabelHostname: name}},
		Status:     corev1.NodeStatus{Capacity: list, Allocatable: list},
	}
}
