package plan

import "github.com/jobfit/jobfit/policy"

// rule's name appears in records and metrics, so it never changes.
type rule struct {
	name  string
	apply func(*planner)
}

const (
	rulePolicy = "policy" // for warnings that come before or after the rules
	ruleUnits  = "units"
)

// rules run in this order, each on the result of those before it.
var rules = []rule{
	{"storage", sizeStorage},
	{"sizeLimit", stripSizeLimits},
	{"workdir", addWorkdir},
	{"cpu", sizeCPU},
	{"memory", sizeMemory},
	{ruleUnits, roundUnits},
	{"env", addEnv},
	{"labels", addLabels},
	{"softenAntiAffinity", softenAntiAffinity},
	{"placement", place},
	{"separateSizes", separateSizes},
	{"smallNodes", preferSmallNodes},
	{"priorityClasses", setPriority},
	{"nodeSelector", addNodeSelector},
	{"tolerations", addTolerations},
	{"schedulerName", setSchedulerName},
	{"annotations", addAnnotations},
	{"activeDeadline", setActiveDeadline},
	{"protectFromEviction", protectFromEviction},
}

// secondPassRules are safe on their own output. The others are not: ratios would compound,
// a stripped sizeLimit is gone, and a sidecar may have become the first container.
var secondPassRules = []rule{
	{"refit", refit},
	{ruleUnits, roundUnits},
	{"labels", addLabels},
}

// planner is a Plan in the making, and what the rules know about the pod.
type planner struct {
	*Plan
	in   Input
	meta *podMetadata
	spec *podSpec
	// record is that of an earlier pass.
	record *Record
	// rule is the name of the running rule.
	rule string

	// main is one of the Plan's slots, or nil.
	main *slot
	// coresFault says why Cores may not be what the job needs.
	coresFault string
	podLevel   [resourceCount]pair
	ranges     [resourceCount]limitRanges

	// resized is what the guard has not checked yet.
	resized []resize
	// veto is a rule's own reason to have the guard undo it.
	veto fault
	// annotated is what the rules have added to the pod's annotations.
	annotated []annotation
}

func (p *planner) run(rules []rule) {
	for _, r := range rules {
		p.rule = r.name
		p.guarded(r.name, r.apply)
	}
}

func (p *planner) scheduling() *policy.Scheduling { return &p.Policy.Scheduling }
