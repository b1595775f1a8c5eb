// Package plan decides what a policy does to a pod. It is pure: a pod, the policies and
// some facts about the namespace go in, and a Plan comes out. The patch, the warnings, the
// log line and the record are all views of that Plan. Each rule_*.go file holds one rule.
package plan

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/jobfit/jobfit/internal/text"
	"github.com/jobfit/jobfit/policy"
)

// Input is a pod and the facts about its namespace. None of it is changed.
type Input struct {
	// Pod is as a webhook gets it, after the defaults of the API server and of LimitRanges.
	Pod             *Pod
	Namespace       string
	NamespaceLabels map[string]string
	LimitRanges     []*corev1.LimitRange
	PriorityClasses map[string]*schedulingv1.PriorityClass
	// AssumePriorityClasses writes the name of a class that is not in PriorityClasses,
	// without its value. That is for a preview only: the API server would refuse the pod.
	AssumePriorityClasses bool
	// Queue, if set, stands in for the pod's jobfit.io/queue.
	Queue string
	// JobPod says that the pod's owner runs jobs, whatever the pod's restartPolicy.
	JobPod bool
}

// Plan is what enforcing would do to one pod.
type Plan struct {
	// Policy is nil if the pod has none.
	Policy *policy.Policy
	// Via says where the policy's queue was named.
	Via string
	// Skip says why the pod is left alone, and is empty if it is not.
	Skip Skip
	// SecondPass is set for a pod that has been sized before, and only gets its units rounded.
	SecondPass bool
	// Main is the name of the main container, if there is one.
	Main  string
	Cores policy.Cores
	// Size is small, medium or large.
	Size string
	// QoS notes a change of class, as "Guaranteed to Burstable".
	QoS      string
	Changes  []Change
	Warnings []Warning

	edits []edit
	slots []slot
}

// Skip is a reason to leave a pod alone.
type Skip string

// The reasons to leave a pod alone.
const (
	SkipMirror    Skip = "mirror-pod"
	SkipDaemonSet Skip = "daemonset-pod"
	SkipNoPolicy  Skip = "no-policy"
	SkipNotJob    Skip = "not-a-job-pod"
	SkipOptedOut  Skip = "opted-out"
	SkipNoRoom    Skip = "no-room-for-record"
	SkipOverflow  Skip = "overflows-limit-range"
)

var skipExplanations = map[Skip]string{
	SkipMirror:    "it is a mirror pod",
	SkipDaemonSet: "it belongs to a DaemonSet",
	SkipNoPolicy:  "no policy serves its queue in its namespace, and there is none for the queue \"default\"",
	SkipNotJob:    "it is no job pod: it restarts always and names no queue, and the policy does not say pods: all",
	SkipOptedOut:  "it opted out with " + policy.KeySkip,
	SkipNoRoom:    "its annotations leave no room for the record within the limit of 256 KiB",
	SkipOverflow:  "it has a quantity above 1Pi, with which a LimitRange cannot be predicted",
}

// Explain gives the reason as a clause about the pod.
func (s Skip) Explain() string { return skipExplanations[s] }

// New plans a pod.
func New(set *policy.Set, in Input) *Plan {
	p := &planner{Plan: &Plan{}, in: in, meta: &in.Pod.Metadata, spec: &in.Pod.Spec, rule: rulePolicy}
	if p.Skip = p.choosePolicy(set); p.Skip != "" {
		return p.Plan
	}
	if p.readResources(); p.overflowsLimitRange() {
		return p.giveUp(SkipOverflow, reasonQuantity)
	}
	p.findMain()
	p.countCores()
	if p.SecondPass = p.hasBeenSized(); p.SecondPass {
		p.run(secondPassRules)
		return p.Plan
	}
	before := p.qosClass()
	p.run(rules)
	if after := p.qosClass(); after != before {
		p.QoS = string(before) + " to " + string(after)
	}
	if !p.writeRecord() {
		return p.giveUp(SkipNoRoom, reasonInvalid)
	}
	return p.Plan
}

func (p *planner) giveUp(why Skip, reason string) *Plan {
	p.Plan, p.rule = &Plan{Policy: p.Policy, Via: p.Via, Skip: why}, rulePolicy
	p.skip(reason, "the pod", why.Explain())
	return p.Plan
}

func (p *planner) choosePolicy(set *policy.Set) Skip {
	if _, mirror := p.meta.Annotations[corev1.MirrorPodAnnotationKey]; mirror {
		return SkipMirror
	}
	if slices.ContainsFunc(p.meta.OwnerReferences, func(o metav1.OwnerReference) bool { return o.Kind == "DaemonSet" }) {
		return SkipDaemonSet
	}
	choice := set.Lookup(policy.Query{
		Namespace: p.in.Namespace, NamespaceQueue: p.in.NamespaceLabels[policy.KeyQueue], Queue: p.in.Queue,
		Labels: p.meta.Labels, Annotations: p.meta.Annotations,
	})
	p.Policy, p.Via = choice.Policy, choice.Via
	if choice.Unknown != "" {
		p.warn(reasonUnknownQueue, fact, policy.KeyQueue+": "+text.Quote(choice.Unknown)+" has no policy in this namespace; check its spelling")
	}
	switch {
	case p.Policy == nil:
		return SkipNoPolicy
	case !p.Policy.AllPods && !choice.Named && !p.in.JobPod && !p.runsToCompletion() && !slices.ContainsFunc(p.meta.OwnerReferences, isVolcanoJob):
		return SkipNotJob
	case !strings.EqualFold(p.meta.Labels[policy.KeySkip], "true") && !strings.EqualFold(p.meta.Annotations[policy.KeySkip], "true"):
		return ""
	case p.Policy.AllowSkip:
		return SkipOptedOut
	}
	p.warn(reasonSkipRefused, fact, policy.KeySkip+" has no effect, because the policy says allowSkip: false")
	return ""
}

// isVolcanoJob matters because Volcano, unlike the Job controller, allows restartPolicy: Always.
func isVolcanoJob(o metav1.OwnerReference) bool {
	return strings.HasPrefix(o.APIVersion, "batch.volcano.sh/")
}

func (p *planner) runsToCompletion() bool {
	return p.spec.RestartPolicy == corev1.RestartPolicyNever || p.spec.RestartPolicy == corev1.RestartPolicyOnFailure
}
