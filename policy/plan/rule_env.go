package plan

import (
	"strconv"

	"github.com/jobfit/jobfit/policy"
)

// addEnv tells the job its budget, since inside a container df shows the whole node's disk.
func addEnv(p *planner) {
	s := p.Policy.Storage
	if s == nil || s.Env == (policy.Env{}) || !p.hasMain() {
		return
	}
	p.writeEnv(func(string) bool { return s.Override })
}

func (p *planner) writeEnv(override func(name string) bool) {
	s, env := p.Policy.Storage, p.main.Env.items()
	for side, name := range [...]string{request: s.Env.Request, limit: s.Env.Limit} {
		// Whole Mi by now, unless rounding was skipped. Then the job must not count on more than it has.
		if a := p.main.pairs[storage][side]; name != "" && a.chosen() && a.milli >= storage.step() && a.milli != unreadable {
			p.setEnv(env, name, strconv.FormatInt(a.milli/storage.step(), 10), override(name))
		}
	}
}

func (p *planner) setEnv(env []envVar, name, value string, override bool) {
	c := Change{Container: p.Main, Field: fieldEnv + "." + name, To: value, Why: "in MiB"}
	entry := []byte(`{"name":` + string(quote(name)) + `,"value":"` + value + `"}`)
	found := false
	for i, old := range env {
		if old.Name != name {
			continue
		}
		found = true
		if override && old.Value != value {
			c.From = shown(old.Value)
			p.change(c)
			p.edit(edit{op: "replace", path: p.main.path() + "/env/" + strconv.Itoa(i), value: entry})
		}
	}
	if !found {
		p.change(c)
		p.appendTo(p.main.path()+"/env", missing(len(env) > 0), entry)
	}
}
