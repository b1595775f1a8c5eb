package webhook

import (
	"maps"
	"slices"
	"sync"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"

	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/policy/plan"
)

// state is what the watches have seen, in the form that a request needs.
type state struct {
	mu         sync.RWMutex
	policies   *policy.Set
	configMaps map[string]corev1.ObjectReference
	invalid    map[string]bool
	// queues counts the policies of each queue, and jobTemplates those that have that field.
	queues       map[string]int
	jobTemplates int

	// The values of the next two, and all of classes, are replaced and never changed,
	// so a request can keep them without the lock.
	namespaceLabels map[string]map[string]string
	limitRanges     map[string][]*corev1.LimitRange
	classes         map[string]*schedulingv1.PriorityClass
}

func newState() *state {
	return &state{
		policies: policy.NewSet(), configMaps: map[string]corev1.ObjectReference{}, invalid: map[string]bool{}, queues: map[string]int{},
		namespaceLabels: map[string]map[string]string{}, limitRanges: map[string][]*corev1.LimitRange{},
		classes: map[string]*schedulingv1.PriorityClass{},
	}
}

func (s *state) withPolicies(read func(*policy.Set)) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	read(s.policies)
}

func (s *state) input(namespace string) plan.Input {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return plan.Input{
		Namespace: namespace, NamespaceLabels: s.namespaceLabels[namespace],
		LimitRanges: s.limitRanges[namespace], PriorityClasses: s.classes,
	}
}

func (s *state) usesJobTemplates() bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.jobTemplates > 0
}

func (s *state) hasQueue(queue string) bool {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.queues[queue] > 0
}

func (s *state) configMap(name string) corev1.ObjectReference {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.configMaps[name]
}

func (s *state) counts() (policies, invalid int) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return s.policies.Len(), len(s.invalid)
}

// putPolicy returns the version that p replaces, if there is one.
func (s *state) putPolicy(cm *corev1.ConfigMap, p *policy.Policy) (*policy.Policy, []policy.Conflict) {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.policies.Get(p.Name)
	s.tally(old, -1)
	s.tally(p, 1)
	s.policies.Put(p)
	s.remember(cm)
	delete(s.invalid, p.Name)
	return old, s.policies.ConflictsWith(p)
}

// markInvalid reports whether there is a good version.
func (s *state) markInvalid(cm *corev1.ConfigMap) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.remember(cm)
	s.invalid[cm.Name] = true
	return s.policies.Get(cm.Name) != nil
}

func (s *state) deletePolicy(name string) *policy.Policy {
	s.mu.Lock()
	defer s.mu.Unlock()
	old := s.policies.Get(name)
	s.tally(old, -1)
	s.policies.Delete(name)
	delete(s.configMaps, name)
	delete(s.invalid, name)
	return old
}

func (s *state) remember(cm *corev1.ConfigMap) {
	s.configMaps[cm.Name] = corev1.ObjectReference{
		APIVersion: "v1", Kind: "ConfigMap", Namespace: cm.Namespace, Name: cm.Name, UID: cm.UID, ResourceVersion: cm.ResourceVersion,
	}
}

func (s *state) tally(p *policy.Policy, by int) {
	if p == nil {
		return
	}
	if s.queues[p.Queue] += by; s.queues[p.Queue] == 0 {
		delete(s.queues, p.Queue)
	}
	if p.JobTemplates {
		s.jobTemplates += by
	}
}

func (s *state) setNamespace(n *corev1.Namespace, exists bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.namespaceLabels[n.Name] = n.Labels; !exists {
		delete(s.namespaceLabels, n.Name)
	}
}

func (s *state) setLimitRange(r *corev1.LimitRange, exists bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	ranges := slices.DeleteFunc(slices.Clone(s.limitRanges[r.Namespace]), func(old *corev1.LimitRange) bool { return old.Name == r.Name })
	if exists {
		ranges = append(ranges, r)
	}
	if s.limitRanges[r.Namespace] = ranges; len(ranges) == 0 {
		delete(s.limitRanges, r.Namespace)
	}
}

func (s *state) setPriorityClass(c *schedulingv1.PriorityClass, exists bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.classes = maps.Clone(s.classes)
	if s.classes[c.Name] = c; !exists {
		delete(s.classes, c.Name)
	}
}
