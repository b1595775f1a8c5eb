package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/jobfit/jobfit/internal/fit"
	"github.com/jobfit/jobfit/internal/pretty"
	"github.com/jobfit/jobfit/internal/preview"
	"github.com/jobfit/jobfit/internal/text"
)

// Table is the explanation for a terminal.
func (e *Explanation) Table() string {
	var b strings.Builder
	status := cmp.Or(e.Phase, "Pending")
	if e.Node != "" {
		status += " on " + e.Node
	}
	b.WriteString(pretty.Wrap("", "Pod/"+e.Name+" in namespace "+e.Namespace+": "+status))
	if e.Policy != "" {
		b.WriteString(pretty.Wrap("  Policy: ", e.Policy+", chosen by "+e.Via))
	}
	switch {
	case e.Applied:
		b.WriteString("  Result: sized\n")
	case len(e.Changes) > 0:
		b.WriteString(pretty.Wrap("  Result: ", "unchanged, because "+e.NotApplied+". Enforcing would do this:"))
	default:
		b.WriteString(pretty.Wrap("  Result: ", "left alone, because "+e.NotApplied))
	}
	if e.QoS != "" {
		b.WriteString(pretty.Wrap("  QoS:    ", e.QoS))
	}
	if len(e.Changes) > 0 {
		b.WriteString("\n" + preview.ChangeTable(e.Changes))
	}
	if len(e.Warnings) > 0 {
		b.WriteString("\nWARNINGS UNDER TODAY'S POLICY\n")
	}
	for _, w := range e.Warnings {
		b.WriteString(pretty.Wrap("  ", w))
	}
	if e.Eviction != nil {
		b.WriteString("\nWHY IT WAS EVICTED\n" + e.Eviction.lines())
	}
	if e.Waiting != nil {
		b.WriteString("\nWHY IT WAITS\n" + e.Waiting.lines())
	}
	return b.String()
}

// lines does not wrap, so that a cause can be found with grep.
func (c Cause) lines() string {
	return "  " + text.Line(c.Message) + "\n    → " + text.Line(c.Remedy) + "\n"
}

func (w *Waiting) lines() string {
	var b strings.Builder
	for _, c := range w.Causes {
		b.WriteString(c.lines())
	}
	if len(w.Obstacles) > 0 {
		table := pretty.NewTable("NODES", "OBSTACLE").AlignRight(0)
		table.Indent = "  "
		for _, o := range w.Obstacles {
			table.Row(strconv.Itoa(o.Nodes), o.words())
		}
		fmt.Fprintf(&b, "\n  It fits on %d of %s.\n\n%s", w.Fits, pretty.Count(w.Nodes, "node"), table)
	}
	if w.SchedulerMessage != "" {
		b.WriteString("\n" + pretty.Wrap("  ", "The scheduler said: "+w.SchedulerMessage))
	}
	return b.String()
}

var obstacleWords = map[fit.Reason]string{
	fit.Cordoned: "cordoned", fit.Tainted: "taint", fit.Selector: "outside the pod's selector", fit.HostPort: "host port",
	fit.Insufficient: "short of", fit.Spread: "spread constraint on", fit.Affinity: "required affinity on",
	fit.AntiAffinity: "required anti-affinity on", fit.ExistingAntiAffinity: "another pod's anti-affinity on",
}

func (o Obstacle) words() string { return obstacleWords[o.Reason] + " " + o.Subject }
