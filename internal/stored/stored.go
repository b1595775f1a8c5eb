// Package stored plans pods that exist already, as if they were created again.
package stored

import (
	"maps"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/internal/cluster"
	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/policy/plan"
)

// Record returns what jobfit did to a pod, or nil.
func Record(pod *corev1.Pod) *plan.Record {
	annotation, ok := pod.Annotations[policy.AnnotationRecord]
	if !ok {
		return nil
	}
	record, _ := plan.ParseRecord(annotation) // one that is not ours is as good as none
	return record
}

// Plan plans a pod as it was when it was created.
func Plan(set *policy.Set, facts *cluster.Facts, pod *corev1.Pod) (*plan.Plan, error) {
	unbound := *pod
	unbound.Spec.NodeName = ""
	slim, err := plan.FromPod(&unbound)
	if err != nil {
		return nil, err
	}
	in := facts.Input(pod.Namespace)
	in.Pod = slim
	return plan.New(set, in), nil
}

// Resized is a copy with the part of a plan that decides where a pod fits. It is far cheaper than Apply.
func Resized(pod *corev1.Pod, p *plan.Plan) *corev1.Pod {
	after := pod.DeepCopy()
	after.Status = corev1.PodStatus{}
	p.Resize(after)
	tolerated := false
	for _, c := range p.Changes {
		switch kind, key, _ := strings.Cut(c.Field, "."); {
		case kind == "nodeSelector":
			selector := map[string]string{key: p.Policy.Scheduling.NodeSelector[key]}
			maps.Copy(selector, after.Spec.NodeSelector)
			after.Spec.NodeSelector = selector
		case kind == "tolerations" && !tolerated:
			after.Spec.Tolerations, tolerated = append(after.Spec.Tolerations, p.Policy.Scheduling.Tolerations...), true
		}
	}
	return after
}

// The modes of a namespace that are no policy.Mode.
const (
	// Unlabelled is for a namespace in which jobfit is never called.
	Unlabelled policy.Mode = "unlabelled"
	// Unknown is for one that could not be read.
	Unknown policy.Mode = "unknown"
)

// Mode is that of a namespace's pods under a policy, which may be nil.
func Mode(facts *cluster.Facts, namespace string, p *policy.Policy) policy.Mode {
	switch mode := policy.Mode(facts.NamespaceLabels(namespace)[policy.LabelMode]); {
	case facts.Namespaces[namespace] == nil:
		return Unknown
	case mode != policy.Enforce && mode != policy.Audit:
		return Unlabelled
	case p != nil && mode == policy.Enforce:
		return p.Mode
	default:
		return mode
	}
}
