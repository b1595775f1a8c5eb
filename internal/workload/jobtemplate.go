package workload

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"

	evanphx "github.com/evanphx/json-patch/v5"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/jobfit/jobfit/internal/manifest"
	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/policy/plan"
)

const prebuiltWorkload = "kueue.x-k8s.io/prebuilt-workload-name"

// TemplatePatch returns the JSON patch that adds to a Job's template the storage values that it lacks
// and its pods will get. It is nil unless the policy says jobTemplates: true, and where the pods
// would not end up the same.
func TemplatePatch(set *policy.Set, job manifest.Object, in plan.Input) ([]byte, *policy.Policy, error) {
	var parent object
	if err := manifest.Decode(job, &parent); err != nil {
		return nil, nil, err
	}
	// Kueue compares a prebuilt Workload with the template, and stops a Job that differs.
	if parent.Metadata.Labels[prebuiltWorkload] != "" || parent.Metadata.Annotations[prebuiltWorkload] != "" {
		return nil, nil, nil
	}
	p, written, stored, err := admitJob(set, job, in)
	if err != nil || p.Main == "" || !p.Policy.JobTemplates {
		return nil, p.Policy, err
	}
	main := slices.IndexFunc(written.Spec.Containers, func(c corev1.Container) bool { return c.Name == p.Main })
	operations := absentStorage("/spec/template/spec/containers/"+strconv.Itoa(main)+"/resources",
		written.Spec.Containers[main].Resources, stored.Spec.Containers[main].Resources)
	if len(operations) == 0 {
		return nil, p.Policy, nil
	}
	data, _ := json.Marshal(operations) // strings only
	patch, err := evanphx.DecodePatch(data)
	if err == nil {
		job.JSON, err = patch.Apply(job.JSON)
	}
	if err != nil {
		return nil, p.Policy, err
	}
	_, written, again, err := admitJob(set, job, in)
	if err != nil || !storageIsValid(written.Spec.Containers[main].Resources) || !samePod(stored, again) {
		return nil, p.Policy, err
	}
	return data, p.Policy, nil
}

// admitJob returns a Job's template as written, and its pod as it would be stored.
func admitJob(set *policy.Set, job manifest.Object, in plan.Input) (p *plan.Plan, written, stored *corev1.Pod, err error) {
	pods, err := Pods(job)
	if err != nil {
		return &plan.Plan{}, nil, nil, err
	}
	a, err := Admit(set, pods[0], in)
	if err != nil {
		return &plan.Plan{}, nil, nil, err
	}
	written, stored = &corev1.Pod{}, &corev1.Pod{}
	if err = manifest.Unmarshal(pods[0].written, written); err == nil {
		err = manifest.Unmarshal(a.After, stored)
	}
	return a.Plan, written, stored, err
}

// absentStorage only adds: a changed value would break the next kubectl apply of the Job.
func absentStorage(path string, written, stored corev1.ResourceRequirements) []jsonpatch.Operation {
	var operations []jsonpatch.Operation
	add := func(field string, has, gets corev1.ResourceList) {
		value, wanted := gets[corev1.ResourceEphemeralStorage]
		if _, present := has[corev1.ResourceEphemeralStorage]; present || !wanted {
			return
		}
		if len(has) == 0 {
			operations = append(operations, jsonpatch.NewOperation("add", path+field, corev1.ResourceList{corev1.ResourceEphemeralStorage: value}))
		} else {
			operations = append(operations, jsonpatch.NewOperation("add", path+field+"/ephemeral-storage", value.String()))
		}
	}
	add("/requests", written.Requests, stored.Requests)
	add("/limits", written.Limits, stored.Limits)
	return operations
}

func storageIsValid(r corev1.ResourceRequirements) bool {
	limit, limited := r.Limits[corev1.ResourceEphemeralStorage]
	return !limited || r.Requests.StorageEphemeral().Cmp(limit) <= 0
}

// samePod leaves out the two annotations that say where the values came from.
func samePod(a, b *corev1.Pod) bool {
	for _, p := range []*corev1.Pod{a, b} {
		maps.DeleteFunc(p.Annotations, func(key, _ string) bool {
			return key == limitRangerAnnotation || key == policy.AnnotationRecord
		})
	}
	return equality.Semantic.DeepEqual(a, b)
}
