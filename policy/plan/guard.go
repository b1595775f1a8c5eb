package plan

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/jobfit/jobfit/policy"
)

// fault is why the API server might refuse a pod. The zero value is none.
type fault struct{ reason, text string }

// guarded runs a rule, checks what it changed, and undoes it all if the pod would be refused.
// Names, keys and other values copied from the policy were validated when it was loaded.
func (p *planner) guarded(what string, apply func(*planner)) {
	changes, edits, warnings, annotated := len(p.Changes), len(p.edits), len(p.Warnings), len(p.annotated)
	apply(p)
	f := cmp.Or(p.veto, p.resourceFault())
	if len(p.annotated) > annotated && !p.annotationsFit() {
		f = fault{reasonInvalid, "the pod's annotations would exceed 256 KiB"}
	}
	if f != (fault{}) {
		for _, r := range slices.Backward(p.resized) {
			r.slot.pairs[r.resource] = r.was
		}
		p.Changes, p.edits = p.Changes[:changes], p.edits[:edits]
		p.Warnings, p.annotated = p.Warnings[:warnings], p.annotated[:annotated]
		p.skip(f.reason, what, f.text)
	}
	p.resized, p.veto = p.resized[:0], fault{}
}

func (p *planner) resourceFault() fault {
	var checked [resourceCount]bool
	for _, r := range p.resized {
		f := p.containerFault(r.resource, r.slot.pairs[r.resource])
		if f == (fault{}) && !checked[r.resource] {
			f, checked[r.resource] = p.podFault(r.resource), true
		}
		if f != (fault{}) {
			return f
		}
	}
	return fault{}
}

func (p *planner) containerFault(r resource, values pair) fault {
	req, lim, podLimit := values[request], values[limit], p.podLevel[r][limit]
	switch {
	case max(req.milli, lim.milli) > policy.MaxQuantity:
		return fault{reasonQuantity, "the result is above 1Pi"}
	case lim.exists() && req.milli > lim.milli:
		return fault{reasonInvalid, "a request of " + r.format(req.milli) + " would be above its limit of " + r.format(lim.milli)}
	case podLimit.exists() && lim.milli > podLimit.milli:
		return fault{reasonPodLevel, "a limit of " + r.format(lim.milli) + " would be above the pod-level " + podLimit.text}
	}
	return limitRangeFault(p.ranges[r].container.broken(values))
}

func (p *planner) podFault(r resource) fault {
	if p.podLevel[r] == (pair{}) && p.ranges[r].pod == (bounds{}) {
		return fault{}
	}
	requested, _ := p.total(r, request, amount.exists)
	values := p.podPair(r)
	if max(requested, values[request].milli, values[limit].milli) == unreadable {
		return fault{reasonQuantity, "the pod's " + r.String() + " cannot be added up; a value is above 1Pi"}
	}
	for _, most := range p.podLevel[r] {
		if most.exists() && requested > most.milli {
			return fault{reasonPodLevel, "requests of " + r.format(requested) + " would be above the pod-level " + most.text}
		}
	}
	return limitRangeFault(p.ranges[r].pod.broken(values))
}

func limitRangeFault(broken bound) fault {
	if !broken.exists() {
		return fault{}
	}
	return fault{reasonLimitRange, "it would break " + broken.text}
}

// annotation is one that a rule has added.
type annotation struct{ key, value string }

func (p *planner) annotate(key, value string) {
	p.annotated = append(p.annotated, annotation{key, value})
	p.setKey("/metadata/annotations", p.meta.Annotations, key, value)
}

func (p *planner) annotationsFit() bool {
	size := 0
	for key, value := range p.meta.Annotations {
		// An old record is about to be replaced.
		if key != policy.AnnotationRecord {
			size += len(key) + len(value)
		}
	}
	for _, a := range p.annotated {
		size += len(a.key) + len(a.value)
	}
	return size <= validation.TotalAnnotationSizeLimitB
}
