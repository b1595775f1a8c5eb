package plan

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"
)

// addTolerations lets jobs onto nodes that are tainted to keep everything else off.
func addTolerations(p *planner) {
	wanted := p.scheduling().Tolerations
	if len(wanted) == 0 {
		return
	}
	own, seconds := p.spec.Tolerations.items(), map[corev1.Toleration]*int64{}
	for _, t := range own {
		seconds[identity(t)] = t.TolerationSeconds
	}
	for _, t := range wanted {
		if old, found := seconds[identity(t)]; found {
			// Kubernetes goes by the first that matches, so a second would do nothing.
			if !ptr.Equal(old, t.TolerationSeconds) {
				p.skip(reasonContradiction, "toleration "+t.Key, "the pod has one with other tolerationSeconds")
			}
			continue
		}
		seconds[identity(t)] = t.TolerationSeconds
		to := "any value"
		if t.Operator != corev1.TolerationOpExists {
			to = shown(t.Value)
		}
		if t.Effect != "" {
			to += ", " + string(t.Effect)
		}
		p.change(Change{Field: fieldToleration + "." + tolerationName(t), To: to, Why: setByPolicy})
		p.appendTo("/spec/tolerations", missing(len(own) > 0), encode(t))
	}
}

func identity(t corev1.Toleration) corev1.Toleration {
	return corev1.Toleration{Key: t.Key, Operator: cmp.Or(t.Operator, corev1.TolerationOpEqual), Value: t.Value, Effect: t.Effect}
}

func tolerationName(t corev1.Toleration) string { return cmp.Or(t.Key, "*") }
