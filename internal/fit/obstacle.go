package fit

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1helpers "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"
	"k8s.io/klog/v2" //nolint:depguard // The taint helpers take a logger, and get one that discards.
)

// Reason is a kind of obstacle. The values are part of the JSON output.
type Reason string

// The reasons, in the order in which the scheduler looks for them.
const (
	Cordoned             Reason = "cordoned"
	Tainted              Reason = "taint"
	Selector             Reason = "selector"
	HostPort             Reason = "hostPort"
	Insufficient         Reason = "insufficient"
	Spread               Reason = "topologySpread"
	Affinity             Reason = "podAffinity"
	AntiAffinity         Reason = "podAntiAffinity"
	ExistingAntiAffinity Reason = "existingPodAntiAffinity"
)

// Obstacle keeps a pod off a node.
type Obstacle struct {
	Reason Reason
	// Subject is the taint, port, resource or topology key in question, if there is one.
	Subject string
}

// Constraints are what a pod asks of a node, whatever else runs there.
type Constraints struct {
	affinity    nodeaffinity.RequiredNodeAffinity
	tolerations []corev1.Toleration
}

// ConstraintsOf reads a pod's node selector, required node affinity and tolerations.
func ConstraintsOf(pod *corev1.Pod) *Constraints {
	return &Constraints{nodeaffinity.GetRequiredNodeAffinity(pod), pod.Spec.Tolerations}
}

// Allow reports whether the pod could go to the node, if it were empty and large enough.
func (c *Constraints) Allow(node *corev1.Node) bool {
	return c.obstacles(node) == nil
}

func (c *Constraints) obstacles(node *corev1.Node) []Obstacle {
	cordon := corev1.Taint{Key: corev1.TaintNodeUnschedulable, Effect: corev1.TaintEffectNoSchedule}
	if node.Spec.Unschedulable && !corev1helpers.TolerationsTolerateTaint(klog.Logger{}, c.tolerations, &cordon, true) {
		return []Obstacle{{Reason: Cordoned}}
	}
	if taint, found := c.untolerated(node); found {
		return []Obstacle{{Tainted, taint.ToString()}}
	}
	if !c.selects(node) {
		return []Obstacle{{Reason: Selector}}
	}
	return nil
}

func (c *Constraints) untolerated(node *corev1.Node) (corev1.Taint, bool) {
	repels := func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }
	return corev1helpers.FindMatchingUntoleratedTaint(klog.Logger{}, node.Spec.Taints, c.tolerations, repels, true)
}

func (c *Constraints) selects(node *corev1.Node) bool {
	// Like the scheduler, take a term that cannot be parsed to match nothing.
	match, _ := c.affinity.Match(node)
	return match
}

// namedNodes returns the only nodes that a pod can have, if each of its terms names some, as a
// DaemonSet's pods do. The scheduler rules the others out before it looks at anything else.
func namedNodes(pod *corev1.Pod) map[string]bool {
	a := pod.Spec.Affinity
	if a == nil || a.NodeAffinity == nil || a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution == nil {
		return nil
	}
	names := map[string]bool{}
	for _, term := range a.NodeAffinity.RequiredDuringSchedulingIgnoredDuringExecution.NodeSelectorTerms {
		named := false
		for _, field := range term.MatchFields {
			if field.Key == metav1.ObjectNameField && field.Operator == corev1.NodeSelectorOpIn {
				named = true
				for _, name := range field.Values {
					names[name] = true
				}
			}
		}
		if !named {
			return nil
		}
	}
	return names
}
