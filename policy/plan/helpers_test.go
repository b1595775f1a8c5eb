package plan

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	"github.com/jobfit/jobfit/policy"
)

const grid = "storage: {maxwdir: 150000Mi, coreCount: 8, offset: 2000Mi, limitPercent: 120}\n"

// example is a pod in YAML, in which "disk" stands for ephemeral-storage.
type example struct {
	policy string
	// meta and spec are the insides of those objects. main is the resources of a lone container.
	meta, spec, main string
	limits           []string
	// want is every change but the labels, and then every warning behind "! ".
	want []string
}

func fromYAML(t *testing.T, text string) []byte {
	t.Helper()
	data, err := yaml.YAMLToJSON([]byte(strings.ReplaceAll(text, "disk:", "ephemeral-storage:")))
	require.NoError(t, err)
	return data
}

func (e example) pod(t *testing.T) []byte {
	spec := e.spec
	if !strings.Contains(spec, "containers:") {
		spec = "containers: [{name: main, resources: {" + e.main + "}}], " + spec
	}
	if !strings.Contains(spec, "restartPolicy: Always,") {
		spec = "restartPolicy: Never, " + spec
	}
	return fromYAML(t, "{metadata: {"+e.meta+"}, spec: {"+spec+"}}")
}

func (e example) plan(t *testing.T, podJSON []byte) *Plan {
	t.Helper()
	p, err := policy.Load("default", []byte("apiVersion: jobfit.io/v1\n"+e.policy))
	require.NoError(t, err)
	in := Input{Namespace: "batch", PriorityClasses: map[string]*schedulingv1.PriorityClass{
		"high": {Value: 9}, "low": {Value: 1}, "everyone": {GlobalDefault: true},
	}}
	for _, item := range e.limits {
		r := &corev1.LimitRange{ObjectMeta: metav1.ObjectMeta{Name: "site"}}
		require.NoError(t, json.Unmarshal(fromYAML(t, "limits: [{"+item+"}]"), &r.Spec))
		in.LimitRanges = append(in.LimitRanges, r)
	}
	in.Pod, err = DecodePod(podJSON)
	require.NoError(t, err)
	return New(policy.NewSet(p), in)
}

func (e example) result(t *testing.T) []byte {
	patched, err := e.plan(t, e.pod(t)).Apply(e.pod(t))
	require.NoError(t, err)
	return patched
}

// check also shows that each patch applies, and that a second pass changes nothing.
func check(t *testing.T, examples map[string]example) {
	for name, e := range examples {
		t.Run(name, func(t *testing.T) {
			p := e.plan(t, e.pod(t))
			var got []string
			for _, c := range p.Changes {
				if c.Rule != "labels" {
					got = append(got, strings.ReplaceAll(c.String(), "ephemeral-storage", "disk"))
				}
			}
			for _, w := range p.Warnings {
				got = append(got, "! "+strings.ReplaceAll(w.String(), "ephemeral-storage", "disk"))
			}
			assert.Equal(t, e.want, got)
			assert.Empty(t, string(e.plan(t, e.result(t)).PatchJSON()), "the second pass")
		})
	}
}
