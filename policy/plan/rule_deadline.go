package plan

import "strconv"

// setActiveDeadline ends a job that hangs. A pod that restarts always is meant to run on.
func setActiveDeadline(p *planner) {
	if seconds := p.scheduling().ActiveDeadline; seconds > 0 && p.spec.ActiveDeadlineSeconds == nil && p.runsToCompletion() {
		value := strconv.FormatInt(seconds, 10)
		p.change(Change{Field: fieldDeadline, To: value, Why: setByPolicy})
		p.set("/spec/activeDeadlineSeconds", []byte(value))
	}
}
