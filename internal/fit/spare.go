package fit

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

// Guest is a bound pod that might run on another node.
type Guest struct {
	Node     string
	Requests Resources
	// Constraints is nil for a pod that belongs to its node, as a DaemonSet's does.
	Constraints *Constraints
	// Rivals is the same for pods that must not share a node, and empty for others.
	Rivals string
}

// Rivals names the pods that this one's required anti-affinity keeps apart, if it selects the pod itself.
func Rivals(pod *corev1.Pod) string {
	_, terms := requiredTerms(pod)
	for _, t := range terms {
		if t.key == corev1.LabelHostname && t.pods.Matches(labels.Set(pod.Labels)) {
			return pod.Namespace + " with " + t.pods.String()
		}
	}
	return ""
}

// host is a node while its guests are moved about.
type host struct {
	*corev1.Node
	free    Resources
	guests  []Guest
	rivals  map[string]int
	emptied bool
}

func (h *host) take(g Guest) {
	h.free, h.guests = h.free.Minus(g.Requests), append(h.guests, g)
	h.rivals[g.Rivals]++
}

func (h *host) dropLast() {
	g := h.guests[len(h.guests)-1]
	h.free, h.guests = h.free.Plus(g.Requests), h.guests[:len(h.guests)-1]
	h.rivals[g.Rivals]--
}

// Spare returns the nodes in use that could be emptied onto the others, as an autoscaler would do it:
// the emptiest first, and each pod to the fullest node that takes it.
func Spare(nodes []*corev1.Node, guests []Guest) []string {
	byName := map[string]*host{}
	for _, node := range nodes {
		byName[node.Name] = &host{Node: node, free: Allocatable(node), rivals: map[string]int{}}
	}
	var hosts []*host
	for _, g := range guests {
		switch h := byName[g.Node]; {
		case h == nil:
		case g.Constraints == nil:
			h.free = h.free.Minus(g.Requests)
		default:
			if h.take(g); len(h.guests) == 1 {
				hosts = append(hosts, h)
			}
		}
	}
	slices.SortFunc(hosts, func(a, b *host) int { return cmp.Or(len(b.guests)-len(a.guests), cmp.Compare(a.Name, b.Name)) })
	allowed := map[*Constraints][]*host{}
	hostsFor := func(c *Constraints) []*host {
		if _, known := allowed[c]; !known {
			allowed[c] = slices.DeleteFunc(slices.Clone(hosts), func(h *host) bool { return !c.Allow(h.Node) })
		}
		return allowed[c]
	}
	var spare []string
	for _, h := range slices.Backward(hosts) {
		if h.emptied = h.moveOut(hostsFor); h.emptied {
			spare = append(spare, h.Name)
		}
	}
	slices.Sort(spare)
	return spare
}

// moveOut moves all guests or none.
func (h *host) moveOut(hostsFor func(*Constraints) []*host) bool {
	var takers []*host
	for _, g := range h.guests {
		hosts := hostsFor(g.Constraints)
		i := slices.IndexFunc(hosts, func(to *host) bool {
			return to != h && !to.emptied && to.free.Covers(g.Requests) && (g.Rivals == "" || to.rivals[g.Rivals] == 0)
		})
		if i < 0 {
			for _, to := range takers {
				to.dropLast()
			}
			return false
		}
		hosts[i].take(g)
		takers = append(takers, hosts[i])
	}
	return true
}
