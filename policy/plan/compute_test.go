package plan

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestCPUAndMemory(t *testing.T) {
	const cpu90, memory = "cpu: {requestPercent: 90}", "memory: {requestPercent: 29, limitPercent: 125, limitHeadroom: 2000Mi}"
	check(t, map[string]example{
		"a request at its limit": {policy: cpu90, main: "requests: {cpu: 8}, limits: {cpu: 8}", want: []string{"main: cpu request 7200m = 8 × 90% (was 8)"}},
		"a scaled request":       {policy: cpu90, main: "requests: {cpu: 7}, limits: {cpu: 8}"},
		"a lone request":         {policy: cpu90, meta: "annotations: {jobfit.io/cores: '2'}", main: "requests: {cpu: 7}"},
		"no need is known":       {policy: cpu90 + "\n" + memory},
		"cores become the limit": {
			policy: cpu90, meta: "annotations: {jobfit.io/cores: '2'}", want: []string{"main: cpu request 1800m = 2 × 90%", "main: cpu limit 2 = jobfit.io/cores"},
		},
		"unusable cores": {
			policy: cpu90, meta: "annotations: {jobfit.io/cores: '0'}", want: []string{`! skipped cpu: jobfit.io/cores "0" is zero; write a value such as 8`},
		},
		"cores with a unit of bytes": {
			policy: cpu90, meta: "annotations: {jobfit.io/cores: 8Gi}", want: []string{`! skipped cpu: jobfit.io/cores "8Gi" is a size; write a value such as 8`},
		},
		"29% is exact": {
			policy: memory, meta: "annotations: {jobfit.io/memory: 100Mi}",
			want: []string{"main: memory request 29Mi = 100Mi × 29%", "main: memory limit 2100Mi = max(100Mi + 2000Mi, 100Mi × 125%)"},
		},
		"a lone memory request gets a limit": {
			policy: memory, main: "requests: {memory: 16000Mi}", want: []string{"main: memory limit 20000Mi = max(16000Mi + 2000Mi, 16000Mi × 125%)"},
		},
		"a need above the limit": {
			policy: "memory: {}", meta: "annotations: {jobfit.io/memory: 2Gi}", main: "requests: {memory: 1Gi}, limits: {memory: 1Gi}",
			want: []string{"! skipped memory: a request of 2048Mi would be above its limit of 1024Mi"},
		},
	})
}

func TestUnits(t *testing.T) {
	check(t, map[string]example{
		"every container": {
			main: "requests: {memory: 7623566950400m, disk: 16G}", spec: "initContainers: [{name: i, resources: {limits: {memory: 1.2Gi}}}]",
			want: []string{
				"main: memory request 7271Mi = 7623566950400m rounded up", "i: memory limit 1229Mi = 1.2Gi rounded up", "main: disk request 15259Mi = 16G rounded up",
			},
		},
		"a typing error": {main: "requests: {memory: 400m}", want: []string{"! skipped rounding main's memory request: 400m is under 1Mi; check its unit"}},
		"above 1Pi":      {main: "requests: {memory: '1e19'}", want: []string{`! skipped units: main's memory request "1e19" is not a quantity from 0 to 1Pi`}},
		"pod-level resources": {
			spec: "resources: {requests: {memory: 1G}}, containers: [{name: a, resources: {requests: {memory: 500M}}}, {name: b, resources: {requests: {memory: 500M}}}]",
			want: []string{"! skipped rounding memory: requests of 954Mi would be above the pod-level 1G"},
		},
		"QoS stays": {
			main: "requests: {cpu: 1, memory: 1000.1Mi}, limits: {cpu: 1, memory: 1000.2Mi}",
			want: []string{"! skipped rounding memory: it would turn a Burstable pod into a Guaranteed one"},
		},
	})
}

func TestSizeClasses(t *testing.T) {
	for requests, want := range map[string]string{
		"cpu: 1999m, memory: 3071Mi": "small", "cpu: 2": "medium", "memory: 3071.5Mi": "medium", "cpu: 4": "large", "cpu: 1, memory: 6Gi": "large",
	} {
		e := example{main: "requests: {" + requests + "}"}
		assert.Equal(t, want, e.plan(t, e.pod(t)).Size, requests)
	}
}
