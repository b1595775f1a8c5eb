package plan

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/jobfit/jobfit/policy"
)

// setPriority writes the class's value and preemption policy with its name. The Priority
// plugin filled those in before webhooks ran, and refuses a pod in which they disagree.
func setPriority(p *planner) {
	entries, old := p.scheduling().PriorityClasses, p.spec.PriorityClassName
	if len(entries) == 0 {
		return
	}
	// The global default's name arrives filled in, and is nobody's choice.
	if class := p.in.PriorityClasses[old]; old != "" && (class == nil || !class.GlobalDefault) {
		return
	}
	i := slices.IndexFunc(entries, func(e policy.PriorityClass) bool {
		return labels.ValidatedSetSelector(e.PodLabels).Matches(twinLabels{p, p.Size})
	})
	if i < 0 || entries[i].Name == old {
		return
	}
	name, why := entries[i].Name, "the policy's class for any pod"
	if len(entries[i].PodLabels) > 0 {
		why = "the pod has " + labels.Set(entries[i].PodLabels).String()
	}
	class := p.in.PriorityClasses[name]
	if class == nil && !p.in.AssumePriorityClasses {
		p.skip(reasonNoClass, p.rule, "PriorityClass "+name+" does not exist; create it")
		return
	}
	p.change(Change{Field: fieldPriorityClass, From: old, To: name, Why: why})
	p.set("/spec/priorityClassName", quote(name))
	if class != nil {
		preemption := corev1.PreemptLowerPriority
		if class.PreemptionPolicy != nil {
			preemption = *class.PreemptionPolicy
		}
		p.set("/spec/priority", strconv.AppendInt(nil, int64(class.Value), 10))
		p.set("/spec/preemptionPolicy", quote(string(preemption)))
	}
}
