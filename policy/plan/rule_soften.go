package plan

import (
	"slices"
	"strconv"
)

// softenAntiAffinity lets replicas share a node. Required to keep apart, three small
// replicas keep three nodes running, or wait for ever where there is only one.
func softenAntiAffinity(p *planner) {
	own := p.spec.Affinity.own(repel)
	if own == nil || !p.scheduling().SoftenAntiAffinity {
		return
	}
	preferred := map[string]bool{}
	for _, t := range own.Preferred {
		preferred[string(encode(t.PodAffinityTerm))] = true
	}
	var softened []int
	for i, t := range own.Required {
		if p.softens(t) {
			softened = append(softened, i)
			p.change(Change{
				Field: fieldAffinity + "." + repel, From: "required", To: "preferred",
				Why: "its term on " + t.term.TopologyKey + " selects the pod itself",
			})
			if key := string(encode(t.term)); !preferred[key] {
				preferred[key] = true
				p.addPreferred(repel, []byte(`{"weight":1,"podAffinityTerm":`+string(t.raw)+`}`))
			}
		}
	}
	const required = "/spec/affinity/" + repel + "/requiredDuringSchedulingIgnoredDuringExecution"
	if len(softened) > 0 && len(softened) == len(own.Required) {
		p.edit(edit{op: "remove", path: required})
		return
	}
	for _, i := range slices.Backward(softened) {
		p.edit(edit{op: "remove", path: required + "/" + strconv.Itoa(i)})
	}
}

func (p *planner) softens(t requiredTerm) bool {
	return p.scheduling().SoftenAntiAffinity && p.selects(t.term, p.Size)
}
