package plan

import (
	"slices"

	"github.com/jobfit/jobfit/policy"
)

const (
	small  = "small"
	medium = "medium"
	large  = "large"
)

var sizeClasses = []string{small, medium, large}

// addLabels writes what placement hints select by. Other pods' hints look for these labels,
// so every pod gets them, whatever its own policy says about placement.
func addLabels(p *planner) {
	var why string
	p.Size, why = p.sizeClass()
	// A second pass keeps the first one's labels: a sidecar may have changed the count since.
	if old := p.meta.Labels[policy.LabelSize]; p.SecondPass && slices.Contains(sizeClasses, old) {
		p.Size = old
	} else {
		p.label(policy.LabelSize, p.Size, why)
	}
	if !p.SecondPass || p.meta.Labels[policy.LabelApplied] == "" {
		p.label(policy.LabelApplied, p.Policy.Name, "chosen by "+p.Via)
	}
	// A rule that needed the cores has said so already.
	if p.coresFault != "" && !p.SecondPass && !slices.ContainsFunc(p.Warnings, p.mentionsCores) {
		p.warn(reasonQuantity, fact, p.coresFault)
	}
}

func (p *planner) mentionsCores(w Warning) bool { return w.text == w.Rule+": "+p.coresFault }

func (p *planner) label(key, value, why string) {
	old := p.meta.Labels[key]
	p.change(Change{Field: fieldLabel + "." + key, From: old, To: value, Why: why})
	if old != value {
		p.setKey("/metadata/labels", p.meta.Labels, key, value)
	}
}

func (p *planner) sizeClass() (class, why string) {
	requested, _ := p.podTotal(memory, request, amount.chosen)
	has, sizes := policy.Size(requested), p.scheduling().Sizes
	for i, t := range [...]policy.Threshold{sizes.Large, sizes.Medium} {
		class = [...]string{large, medium}[i]
		switch {
		case p.Cores >= t.CPU:
			return class, "cpu " + p.Cores.String() + " ≥ " + t.CPU.String()
		case has >= t.Memory:
			return class, "memory " + has.String() + " ≥ " + t.Memory.String()
		}
	}
	return small, "cpu " + p.Cores.String() + " < " + sizes.Medium.CPU.String() + ", memory " + has.String() + " < " + sizes.Medium.Memory.String()
}
