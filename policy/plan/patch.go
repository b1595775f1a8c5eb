package plan

import (
	stdjson "encoding/json"
	"fmt"
	"strings"

	evanphx "github.com/evanphx/json-patch/v5"
	"github.com/go-json-experiment/json/jsontext"
	"gomodules.xyz/jsonpatch/v2"
	corev1 "k8s.io/api/core/v1"
	apiresource "k8s.io/apimachinery/pkg/api/resource"
)

// edit is the patch's side of a Change.
type edit struct {
	op, path string
	value    stdjson.RawMessage
	// missing is how many of the path's parents the pod arrived without.
	missing int
}

// typicalEdits sizes slices so that most plans never grow them.
const typicalEdits = 10

var (
	escapeKey   = strings.NewReplacer("~", "~0", "/", "~1")
	unescapeKey = strings.NewReplacer("~1", "/", "~0", "~")
)

func (p *planner) edit(e edit) {
	if p.edits == nil {
		p.edits = make([]edit, 0, typicalEdits)
	}
	p.edits = append(p.edits, e)
}

// set writes a field whose parent exists.
func (p *planner) set(path string, value []byte) {
	p.edit(edit{op: "add", path: path, value: value})
}

// setKey writes one entry of the map at path, which arrived as given.
func (p *planner) setKey(path string, arrived map[string]string, key, value string) {
	p.edit(edit{"add", path + "/" + escapeKey.Replace(key), quote(value), missing(len(arrived) > 0)})
}

// appendTo adds a value to the end of the list at path.
func (p *planner) appendTo(path string, missing int, value []byte) {
	p.edit(edit{"add", path + "/-", value, missing})
}

// missing counts absent parents, given whether each exists, the outermost first.
func missing(exists ...bool) int {
	for i, ok := range exists {
		if !ok {
			return len(exists) - i
		}
	}
	return 0
}

func quote(s string) []byte {
	// The only error is invalid UTF-8, which is replaced, and which decoding has ruled out.
	quoted, _ := jsontext.AppendQuote(make([]byte, 0, len(s)+len(s)/4+2), s)
	return quoted
}

// encode uses encoding/json, for whose omitempty the Kubernetes types were written:
// its successor would drop `namespaceSelector: {}`.
func encode[T corev1.PodAffinityTerm | corev1.WeightedPodAffinityTerm | corev1.PreferredSchedulingTerm | corev1.Toleration](value T) []byte {
	data, _ := stdjson.Marshal(value) // these types hold only strings and integers
	return data
}

// PatchJSON is the JSON patch, or nil if nothing changes. It names only the fields that change.
func (p *Plan) PatchJSON() []byte {
	if len(p.edits) == 0 {
		return nil
	}
	operations, size := p.operations(), 0
	for _, e := range p.edits {
		size += len(e.path) + len(e.value) + len(`{"op":"replace","path":"","value":{"":{"":[]}}},`)
	}
	// Operation's own encoder would parse each value again, at more than the cost of planning.
	data := append(make([]byte, 0, size), '[')
	for _, o := range operations {
		data = append(append(append(data, `{"op":"`...), o.Operation...), `","path":`...)
		data, _ = jsontext.AppendQuote(data, o.Path) // see quote
		if value, ok := o.Value.(stdjson.RawMessage); ok {
			data = append(append(data, `,"value":`...), value...)
		}
		data = append(data, "},"...)
	}
	data[len(data)-1] = ']'
	return data
}

func (p *Plan) operations() []jsonpatch.Operation {
	operations := make([]jsonpatch.Operation, len(p.edits))
	made := map[string]bool{}
	for i, e := range p.edits {
		// The first edit below a missing parent brings that parent with it.
		for range e.missing {
			slash := strings.LastIndexByte(e.path, '/')
			parent, key := e.path[:slash], e.path[slash+1:]
			if made[parent] {
				break
			}
			made[parent] = true
			e.path, e.value = parent, wrap(key, e.value)
		}
		operations[i] = jsonpatch.Operation{Operation: e.op, Path: e.path}
		if e.value != nil {
			operations[i].Value = e.value
		}
	}
	return operations
}

func wrap(key string, value []byte) []byte {
	wrapped := make([]byte, 0, len(key)+len(value)+len(`{"":}`))
	if key == "-" {
		return append(append(append(wrapped, '['), value...), ']')
	}
	wrapped, _ = jsontext.AppendQuote(append(wrapped, '{'), unescapeKey.Replace(key))
	return append(append(append(wrapped, ':'), value...), '}')
}

// Apply patches the JSON that the Input's pod was decoded from.
func (p *Plan) Apply(podJSON []byte) ([]byte, error) {
	if len(p.edits) == 0 {
		return podJSON, nil
	}
	patch, err := evanphx.DecodePatch(p.PatchJSON())
	if err != nil {
		return nil, fmt.Errorf("decoding the patch: %w", err)
	}
	patched, err := patch.Apply(podJSON)
	if err != nil {
		return nil, fmt.Errorf("applying the patch: %w", err)
	}
	return patched, nil
}

// Resize sets only the planned requests and limits, on the pod that was planned.
// It is much cheaper than Apply.
func (p *Plan) Resize(pod *corev1.Pod) {
	for i := range p.slots {
		s, containers := &p.slots[i], pod.Spec.Containers
		if s.init {
			containers = pod.Spec.InitContainers
		}
		resources := &containers[s.index].Resources
		for r, values := range s.pairs {
			for side, list := range [...]*corev1.ResourceList{request: &resources.Requests, limit: &resources.Limits} {
				if !values[side].changed {
					continue
				}
				if *list == nil {
					*list = corev1.ResourceList{}
				}
				(*list)[resource(r).name()] = apiresource.MustParse(values[side].text)
			}
		}
	}
}
