package stored

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/policy/plan"
)

// Original returns the pod as jobfit got it, by undoing its record. A pod without one is returned itself.
func Original(pod *corev1.Pod) *corev1.Pod {
	record := Record(pod)
	if record == nil {
		return pod
	}
	pod = pod.DeepCopy()
	delete(pod.Annotations, policy.AnnotationRecord)
	for _, c := range slices.Backward(record.Changes) {
		if c.Container == "" {
			undoOnPod(pod, c)
		}
		for _, containers := range [][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
			if i := slices.IndexFunc(containers, func(k corev1.Container) bool { return k.Name == c.Container }); i >= 0 {
				undoOnContainer(&containers[i], c)
			}
		}
	}
	return pod
}

func undoOnContainer(k *corev1.Container, c plan.Change) {
	restore := func(list corev1.ResourceList, name corev1.ResourceName) {
		if q := quantity(c.From); q != nil && list != nil {
			list[name] = *q
		} else {
			delete(list, name)
		}
	}
	switch kind, name, _ := strings.Cut(c.Field, "."); kind {
	case "requests":
		restore(k.Resources.Requests, corev1.ResourceName(name))
	case "limits":
		restore(k.Resources.Limits, corev1.ResourceName(name))
	case "env":
		k.Env = slices.DeleteFunc(k.Env, func(e corev1.EnvVar) bool { return e.Name == name })
		if c.From != "" {
			k.Env = append(k.Env, corev1.EnvVar{Name: name, Value: c.From})
		}
	case "volumeMounts":
		k.VolumeMounts = slices.DeleteFunc(k.VolumeMounts, func(m corev1.VolumeMount) bool { return m.MountPath == name })
	}
}

func undoOnPod(pod *corev1.Pod, c plan.Change) {
	spec := &pod.Spec
	switch kind, name, _ := strings.Cut(c.Field, "."); kind {
	case "sizeLimit":
		for _, v := range spec.Volumes {
			if v.Name == name && v.EmptyDir != nil {
				v.EmptyDir.SizeLimit = quantity(c.From)
			}
		}
	case "volumes":
		spec.Volumes = slices.DeleteFunc(spec.Volumes, func(v corev1.Volume) bool { return v.Name == name })
	case "labels":
		delete(pod.Labels, name)
	case "annotations":
		delete(pod.Annotations, name)
	case "nodeSelector":
		delete(spec.NodeSelector, name)
	case "tolerations":
		spec.Tolerations = dropLast(spec.Tolerations, func(t corev1.Toleration) bool { return t.Key == strings.TrimSuffix(name, "*") })
	case "priorityClassName":
		spec.PriorityClassName, spec.Priority, spec.PreemptionPolicy = c.From, nil, nil
	case "schedulerName":
		spec.SchedulerName = c.From
	case "activeDeadlineSeconds":
		spec.ActiveDeadlineSeconds = nil
	case "affinity":
		if spec.Affinity != nil {
			undoAffinity(spec.Affinity, name, c)
		}
	}
}

// undoAffinity relies on our terms having been added at the end of their lists.
func undoAffinity(a *corev1.Affinity, kind string, c plan.Change) {
	switch {
	case kind == "nodeAffinity" && a.NodeAffinity != nil:
		terms := &a.NodeAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*terms = (*terms)[:max(len(*terms)-1, 0)]
	case kind == "podAffinity" && a.PodAffinity != nil:
		terms := &a.PodAffinity.PreferredDuringSchedulingIgnoredDuringExecution
		*terms = slices.DeleteFunc(*terms, func(t corev1.WeightedPodAffinityTerm) bool {
			selector := t.PodAffinityTerm.LabelSelector
			return selector != nil && selector.MatchLabels[policy.LabelSize] != "" && t.PodAffinityTerm.NamespaceSelector != nil
		})
	case kind == "podAntiAffinity" && a.PodAntiAffinity != nil:
		anti := a.PodAntiAffinity
		terms := &anti.PreferredDuringSchedulingIgnoredDuringExecution
		if last := len(*terms) - 1; last >= 0 {
			if c.From == "required" {
				anti.RequiredDuringSchedulingIgnoredDuringExecution = slices.Insert(anti.RequiredDuringSchedulingIgnoredDuringExecution, 0, (*terms)[last].PodAffinityTerm)
			}
			*terms = (*terms)[:last]
		}
	}
}

func dropLast[T any](list []T, match func(T) bool) []T {
	for i, item := range slices.Backward(list) {
		if match(item) {
			return slices.Delete(list, i, i+1)
		}
	}
	return list
}

// quantity bounds the text first, because anyone can write a record.
func quantity(text string) *resource.Quantity {
	if _, err := policy.ParseQuantity(text); err != nil {
		return nil
	}
	return new(resource.MustParse(text))
}
