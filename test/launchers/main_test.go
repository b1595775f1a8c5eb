// Package launchers shows the sample policies and the CRIC import on a real control plane.
package launchers

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/test/harness"
)

var shared = harness.Shared{Options: harness.Options{Controllers: true, Jobfit: true}}

func TestMain(m *testing.M) { shared.Main(m) }

func kubectl(t *testing.T, args ...string) harness.Output {
	t.Helper()
	out, err := shared.Get(t).Tool(t.Context(), "", "kubectl", args...)
	require.NoError(t, err)
	return out
}

// sizes shows each resource of a container as request/limit, with - for none.
// A size that is no whole number of Mi is shown as it is stored.
func sizes(c corev1.Container) string {
	show := func(list corev1.ResourceList, name corev1.ResourceName) string {
		q, ok := list[name]
		switch {
		case !ok:
			return "-"
		case name != corev1.ResourceCPU && q.MilliValue()%(1000<<20) == 0:
			return fmt.Sprint(q.Value()>>20, "Mi")
		}
		return q.String()
	}
	var parts []string
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage} {
		if pair := show(c.Resources.Requests, name) + "/" + show(c.Resources.Limits, name); pair != "-/-" {
			parts = append(parts, strings.Replace(string(name), "ephemeral-storage", "disk", 1)+"="+pair)
		}
	}
	return strings.Join(parts, " ")
}
