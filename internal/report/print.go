package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"strings"

	"github.com/jobfit/jobfit/internal/pretty"
)

const (
	terminalRows = 20
	pageRows     = 200
	barWidth     = 16
)

// Table is the report for a terminal.
func (r *Report) Table() string {
	var parts []string
	for _, s := range r.sections(terminalRows) {
		part := strings.ToUpper(s.Title) + "\n" + pretty.Wrap("  ", s.Finding)
		if s.Remedy != "" {
			part += pretty.Wrap("  → ", s.Remedy)
		}
		if len(s.Rows) > 0 {
			part += "\n" + s.table()
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, "\n")
}

func (s section) table() string {
	table := pretty.NewTable(s.Header...)
	table.Indent = "  "
	for i, row := range s.Rows {
		if s.Bars != nil {
			n := s.Bars[i]
			row = []string{row[0], row[1], pretty.Bar(n.Today, n.Allocatable, barWidth) + " " + row[2], pretty.Bar(n.After, n.Allocatable, barWidth) + " " + row[3]}
		}
		table.Row(row...)
	}
	if s.More != "" {
		return table.String() + "  " + s.More + "\n"
	}
	return table.String()
}

//go:embed page.html
var page string

// bar is a row of a chart, in percent of the chart's width.
type bar struct {
	Label, Value string
	Today, After float64
}

// WriteHTML writes one page that needs no other file and no script.
func (r *Report) WriteHTML(w io.Writer) error {
	var largest int64 = 1
	for _, g := range r.Groups {
		largest = max(largest, g.Today.Disk, g.After.Disk)
	}
	var queues []bar
	for _, g := range r.Groups[:min(len(r.Groups), terminalRows)] {
		queues = append(queues, bar{g.Queue + " in " + g.Namespace, shifts(g.Today, g.After)[0], percent(g.Today.Disk, largest), percent(g.After.Disk, largest)})
	}
	t, err := template.New("page").Funcs(template.FuncMap{
		// A node's track is 150% of its disk, so that too much shows.
		"track": func(part, whole int64) float64 { return min(percent(part, whole)/1.5, 100) },
	}).Parse(page)
	if err != nil {
		return fmt.Errorf("the page's template: %w", err)
	}
	return t.Execute(w, struct {
		Sections []section
		Queues   []bar
		Notes    []string
	}{r.sections(pageRows), queues, r.Notes})
}

func percent(part, whole int64) float64 {
	return float64(int64(min(1000*float64(part)/float64(max(whole, 1)), 1e6))) / 10
}
