package differential

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/policy"
)

// features are what a run must reach. A rule counts only when the API server's pod shows its effect.
var features = []string{
	"ephemeral-storage request", "ephemeral-storage limit", "sizeLimit stripped", "sizeLimit covered", "workdir", "env", "env overridden",
	"cpu request", "cpu limit", "memory request", "memory limit", "units",
	"size small", "size medium", "size large", "pack", "spread", "separateSizes", "smallNodes", "softenAntiAffinity",
	"priorityClasses", "global default class replaced", "nodeSelector", "tolerations", "schedulerName", "annotations",
	"activeDeadline", "protectFromEviction",
	"QoS class changed", "LimitRange default replaced", "left alone", "no room for the record", "record near the limit",
	"6 containers", "init container", "native sidecar", "pod-level resources", "own affinity",
	"one LimitRange", "several LimitRanges", "LimitRange for pods", "LimitRange with a ratio", "warning about a LimitRange",
}

// noteShape notes what kind of pod jobfit acted on.
func (t *trial) noteShape() {
	if t.with == nil || !t.acted() {
		return
	}
	spec, items := t.pod.Spec, t.world.items()
	t.reached["record near the limit"] = t.crowded
	t.reached["6 containers"] = len(spec.Containers) == 6
	t.reached["init container"] = slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy == nil })
	t.reached["native sidecar"] = slices.ContainsFunc(spec.InitContainers, func(c corev1.Container) bool { return c.RestartPolicy != nil })
	t.reached["pod-level resources"] = spec.Resources != nil
	t.reached["own affinity"] = spec.Affinity != nil
	t.reached["one LimitRange"] = len(t.world.LimitRanges) == 1
	t.reached["several LimitRanges"] = len(t.world.LimitRanges) > 1
	t.reached["LimitRange for pods"] = slices.ContainsFunc(items, func(i corev1.LimitRangeItem) bool { return i.Type == corev1.LimitTypePod })
	t.reached["LimitRange with a ratio"] = slices.ContainsFunc(items, func(i corev1.LimitRangeItem) bool { return len(i.MaxLimitRequestRatio) > 0 })
	t.reached["warning about a LimitRange"] = slices.ContainsFunc(t.warnings, func(w string) bool { return strings.Contains(w, "LimitRange") })
}

// A new policy field fails here until the generator draws it.
func TestGeneratorSetsEveryPolicyField(t *testing.T) {
	set := map[string]bool{}
	for i := range 200 {
		drawn := generate(1, i, func(d dice) rules { return d.policy("queue") })
		loaded, err := policy.Load("name", toJSON(drawn))
		require.NoError(t, err)
		noteFields(set, "", reflect.ValueOf(loaded).Elem())
	}
	// Created is not written in a policy, and JobTemplates changes Jobs, not pods.
	delete(set, ".Created")
	delete(set, ".JobTemplates")
	for field, wasSet := range set {
		assert.True(t, wasSet, "no generated policy sets %s", field)
	}
}

func noteFields(set map[string]bool, path string, section reflect.Value) {
	for field, value := range section.Fields() {
		name := path + "." + field.Name
		set[name] = set[name] || !value.IsZero()
		if inner := reflect.Indirect(value); inner.Kind() == reflect.Struct && inner.Type().PkgPath() == section.Type().PkgPath() {
			noteFields(set, name, inner)
		}
	}
}
