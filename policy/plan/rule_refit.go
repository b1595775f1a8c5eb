package plan

import "slices"

// refit is for a second pass after another webhook has added a container. What we set may have
// taken all that a LimitRange leaves the pod, and must now make room.
func refit(p *planner) {
	for r := range resourceCount {
		c, b := p.recordedBudget(r)
		if c == nil {
			continue
		}
		p.main, p.Main = c, c.Name
		if p.podFault(r).reason == reasonLimitRange {
			p.guarded("making room in "+r.String(), func(p *planner) { p.grant(b) })
			p.refitEnv(r)
		}
		if r == storage {
			p.warnOfLoneLimit()
		}
	}
}

// recordedBudget returns the container that the first pass sized, and the values that it set there.
func (p *planner) recordedBudget(r resource) (*slot, budget) {
	var sized *slot
	b, containers := budget{resource: r}, p.slots[:len(p.spec.Containers)]
	for s := range limit + 1 {
		field := s.field() + "." + r.String()
		i := slices.IndexFunc(p.record.Changes, func(c Change) bool { return c.Rule != ruleUnits && c.Field == field })
		if i < 0 {
			continue
		}
		change := p.record.Changes[i]
		if j := slices.IndexFunc(containers, func(c slot) bool { return c.Name == change.Container }); j >= 0 && (sized == nil || sized == &containers[j]) {
			sized, b.goals[s] = &containers[j], goal{milli: containers[j].pairs[r][s].milli, why: change.Why}
		}
	}
	return sized, b
}

// refitEnv keeps the variables that we set from promising more than is left.
func (p *planner) refitEnv(r resource) {
	if r != storage || p.Policy.Storage == nil {
		return
	}
	p.writeEnv(func(name string) bool {
		return slices.ContainsFunc(p.record.Changes, func(c Change) bool { return c.Field == fieldEnv+"."+name })
	})
}
