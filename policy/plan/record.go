package plan

import (
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/jobfit/jobfit/policy"
)

const recordVersion = 1

// Record is the jobfit.io/record annotation: what was done to a pod, and why.
// Pods outlive releases, so fields are only ever added.
type Record struct {
	Version int      `json:"v"`
	Policy  string   `json:"policy"`
	Via     string   `json:"via,omitempty"`
	QoS     string   `json:"qos,omitempty"`
	Changes []Change `json:"changes"`
}

// ParseRecord reads the annotation, of this release or any other.
func ParseRecord(annotation string) (*Record, error) {
	r := &Record{}
	if err := json.Unmarshal([]byte(annotation), r); err != nil {
		return nil, fmt.Errorf("%s: %w", policy.AnnotationRecord, err)
	}
	if r.Version < 1 || len(r.Changes) == 0 {
		return nil, errors.New(policy.AnnotationRecord + " was not written by jobfit: it has no version or no changes")
	}
	return r, nil
}

// writeRecord reports whether there was room.
func (p *planner) writeRecord() bool {
	// The only error is invalid UTF-8, which decoding the pod and the policy has ruled out.
	data, err := json.Marshal(&Record{recordVersion, p.Policy.Name, p.Via, p.QoS, p.Changes}, jsontext.AllowDuplicateNames(true))
	p.annotate(policy.AnnotationRecord, string(data))
	return err == nil && p.annotationsFit()
}

// fieldAt is where a Change is.
type fieldAt struct{ container, kind, name string }

// hasBeenSized reports whether the pod has a record, and still has the fields that it says
// were set. A record that was copied to another pod, as from a dump into a template, fails this.
func (p *planner) hasBeenSized() bool {
	annotation, ok := p.meta.Annotations[policy.AnnotationRecord]
	if !ok {
		return false
	}
	record, err := ParseRecord(annotation)
	if err != nil {
		return false
	}
	p.record = record
	// lacking has the value that each field was left with.
	lacking := make(map[fieldAt]string, len(record.Changes))
	for _, c := range record.Changes {
		switch kind, name, _ := strings.Cut(c.Field, "."); kind {
		// The rest are removals, labels, which any pass writes, and fields of a later release.
		case fieldRequests, fieldLimits, fieldEnv, fieldMount, fieldVolume, fieldAnnotation, fieldNodeSelector,
			fieldToleration, fieldAffinity, fieldPriorityClass, fieldScheduler, fieldDeadline:
			lacking[fieldAt{c.Container, kind, name}] = c.To
		}
	}
	p.containerFields(lacking)
	p.podFields(lacking)
	return len(lacking) == 0
}

func (p *planner) containerFields(lacking map[fieldAt]string) {
	for i := range p.slots {
		c := &p.slots[i]
		for r, values := range c.pairs {
			for s, a := range values {
				// A LimitRange's default has only taken the place of a field that is gone.
				at := fieldAt{c.Name, side(s).field(), resource(r).String()}
				if a.chosen() || a.text != "" && a.milli == quantity(lacking[at]).read().milli {
					delete(lacking, at)
				}
			}
		}
		for _, e := range c.Env.items() {
			delete(lacking, fieldAt{c.Name, fieldEnv, e.Name})
		}
		for _, m := range c.VolumeMounts.items() {
			delete(lacking, fieldAt{c.Name, fieldMount, m.MountPath})
		}
	}
}

func (p *planner) podFields(lacking map[fieldAt]string) {
	when := func(present bool, kind, name string) {
		if present {
			delete(lacking, fieldAt{"", kind, name})
		}
	}
	for _, v := range p.spec.Volumes {
		when(true, fieldVolume, v.Name)
	}
	for key := range p.meta.Annotations {
		when(true, fieldAnnotation, key)
	}
	for key := range p.spec.NodeSelector {
		when(true, fieldNodeSelector, key)
	}
	for _, t := range p.spec.Tolerations.items() {
		when(true, fieldToleration, tolerationName(t))
	}
	for _, kind := range [...]string{attract, repel} {
		own := p.spec.Affinity.own(kind)
		when(own != nil && len(own.Preferred) > 0, fieldAffinity, kind)
	}
	nodes := p.nodeAffinity()
	when(nodes != nil && len(nodes.PreferredDuringSchedulingIgnoredDuringExecution) > 0, fieldAffinity, "nodeAffinity")
	when(p.spec.PriorityClassName != "", fieldPriorityClass, "")
	when(p.spec.SchedulerName != "", fieldScheduler, "")
	when(p.spec.ActiveDeadlineSeconds != nil, fieldDeadline, "")
}
