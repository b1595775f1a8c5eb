package plan

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/policy"
)

// packHints go with sizeClasses. Their weights make a node's score follow how full it is,
// so that the default scheduler packs as if it had been configured to.
var packHints = []hint{
	newHint(12, policy.LabelSize, small),
	newHint(25, policy.LabelSize, medium),
	newHint(fullWeight, policy.LabelSize, large),
}

// place uses only preferred terms, which cannot strand a pod. A spread constraint can, and
// sends the descheduler into a loop besides.
func place(p *planner) {
	switch p.scheduling().Placement {
	case policy.Pack:
		pack(p)
	case policy.Spread:
		spread(p)
	}
}

func pack(p *planner) {
	var shunned []string
	added := false
	for i, h := range packHints {
		switch size := sizeClasses[i]; {
		case p.hasHint(attract, h):
		case p.hasTerm(repel, func(t corev1.PodAffinityTerm) bool { return p.selects(t, size) }):
			shunned = append(shunned, size)
		default:
			p.addPreferred(attract, h.json)
			added = true
		}
	}
	if added {
		p.change(Change{Field: fieldAffinity + "." + attract, To: string(policy.Pack), Why: "prefer nodes that job pods already fill"})
	}
	if len(shunned) > 0 {
		p.skip(reasonContradiction, "pack toward "+strings.Join(shunned, ", ")+" pods", "the pod's own anti-affinity keeps it away from them")
	}
}

func spread(p *planner) {
	h := newHint(fullWeight, policy.LabelApplied, p.Policy.Name)
	switch {
	case p.hasHint(repel, h):
	case p.hasTerm(attract, func(t corev1.PodAffinityTerm) bool { return onHost(t) && p.selects(t, p.Size) }):
		p.skip(reasonContradiction, "spread", "the pod's own affinity draws it to pods like itself")
	default:
		p.change(Change{Field: fieldAffinity + "." + repel, To: string(policy.Spread), Why: "prefer nodes with few pods of this policy"})
		p.addPreferred(repel, h.json)
	}
}

// onHost matters for affinity only: pods can share a zone and still keep to different nodes.
func onHost(t corev1.PodAffinityTerm) bool { return t.TopologyKey == corev1.LabelHostname }
