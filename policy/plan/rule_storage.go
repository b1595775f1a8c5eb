package plan

import (
	"strconv"

	"github.com/jobfit/jobfit/policy"
)

// sizeStorage tells the scheduler how much disk the job needs, and the kubelet when to stop
// it. The whole budget goes on the main container: the kubelet adds a pod's limits up.
func sizeStorage(p *planner) {
	s := p.Policy.Storage
	if s == nil || !p.hasMain() || !p.readable(p.main, storage) {
		return
	}
	old := p.main.pairs[storage]
	keepRequest, keepLimit := old[request].chosen() && !s.Override, old[limit].chosen() && !s.Override
	if keepRequest && keepLimit {
		return
	}
	f, ok := p.storageFormula(s)
	if !ok {
		return
	}
	step := storage.step()
	b := budget{resource: storage}
	if milli := f.value.roundUp(step); !keepRequest && milli > 0 {
		b.goals[request] = goal{milli: milli, why: f.why}
	}
	switch {
	case keepLimit:
		b.goals[request].lowerToLimit(old[limit])
	case s.LimitPercent > 0 && f.bounded:
		if keepRequest && f.value.compare(old[request].milli) < 0 {
			f.value = whole(old[request].milli)
		}
		if milli := f.value.percent(s.LimitPercent).roundUp(step); milli > 0 {
			b.goals[limit] = goal{milli: milli, why: f.unrounded() + " × " + s.LimitPercent.String()}
		}
	case old[limit].chosen() && old[limit].milli < b.goals[request].milli:
		b.goals[limit] = goal{milli: b.goals[request].milli, why: "the request, since a limit is never removed"}
	}
	if b.goals != [2]goal{} {
		p.grant(b)
		p.warnOfLoneLimit()
	}
}

// lowerToLimit keeps a request within a limit that the user chose.
func (g *goal) lowerToLimit(lim amount) {
	if g.milli > lim.milli {
		*g = goal{milli: lim.milli, why: "its limit, which is less than " + g.why}
	}
}

// formula is an unrounded request.
type formula struct {
	value fraction
	why   string
	// bounded is whether it covers all that the job writes, and so may become a limit.
	bounded bool
}

func (f formula) unrounded() string {
	return policy.Size(f.value.roundUp(1)).String()
}

func (p *planner) storageFormula(s *policy.Storage) (formula, bool) {
	f := formula{whole(int64(s.MaxWdir)), s.MaxWdir.String(), true}
	if s.CoreCount > 0 {
		if p.coresFault != "" {
			p.skip(reasonQuantity, p.rule, p.coresFault)
			return f, false
		}
		f.value = f.value.times(int64(p.Cores), int64(s.CoreCount))
		f.why += " × " + decimalCores(p.Cores) + "/" + decimalCores(s.CoreCount) + " cores"
	}
	if s.MaxWdir == 0 || s.SizeLimit == policy.SizeLimitCover {
		sum, complete := p.sumSizeLimits()
		if sum > policy.MaxQuantity {
			p.skip(reasonQuantity, p.rule, "the emptyDirs' sizeLimits do not add up to a quantity from 0 to 1Pi")
			return f, false
		}
		if s.MaxWdir == 0 || f.value.compare(sum) < 0 {
			f = formula{whole(sum), policy.Size(sum).String() + " of sizeLimits", complete && !p.lacksWorkdir() || s.MaxWdir > 0}
		}
	}
	if s.Offset > 0 {
		f.value, f.why = f.value.plus(int64(s.Offset)), s.Offset.String()+" + "+f.why
	}
	switch {
	case s.MinRequest > 0 && f.value.compare(int64(s.MinRequest)) < 0:
		f.value, f.why = whole(int64(s.MinRequest)), "minRequest, which is more than "+f.why
	case s.MaxRequest > 0 && f.value.compare(int64(s.MaxRequest)) > 0:
		f.value, f.why = whole(int64(s.MaxRequest)), "maxRequest, which is less than "+f.why
	}
	return f, true
}

func decimalCores(c policy.Cores) string {
	return strconv.FormatFloat(float64(c)/float64(policy.Core), 'f', -1, 64)
}

// sumSizeLimits adds up the disk emptyDirs. It is complete if there are some, and each has a sizeLimit.
func (p *planner) sumSizeLimits() (sum int64, complete bool) {
	complete = true
	for _, v := range p.spec.Volumes {
		if v.onDisk() {
			// The kubelet takes a sizeLimit of 0 for none.
			milli := v.EmptyDir.SizeLimit.read().milli
			sum, complete = add(sum, milli), complete && milli > 0
		}
	}
	return sum, complete && sum > 0
}

// warnOfLoneLimit exists because the kubelet caps a pod at the sum of the limits that are
// declared, however many containers declare none.
func (p *planner) warnOfLoneLimit() {
	values := p.main.pairs[storage]
	podLimit, _ := p.total(storage, limit, amount.exists)
	if values[limit].exists() || podLimit == 0 || podLimit >= values[request].milli {
		return
	}
	for i := range p.slots {
		if c := &p.slots[i]; c.pairs[storage][limit].milli > 0 {
			p.warn(reasonLowLimit, fact, c.Name+"'s storage limit caps the whole pod at "+storage.format(podLimit)+
				", below the request of "+storage.format(values[request].milli)+"; set limitPercent")
			return
		}
	}
}
