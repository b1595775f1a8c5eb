package plan

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobfit/jobfit/policy"
)

func TestWhichPodsAreLeftAlone(t *testing.T) {
	const always, skip = "restartPolicy: Always,", "labels: {jobfit.io/skip: 'true'}"
	for _, c := range []struct {
		example
		want Skip
	}{
		{example{meta: "annotations: {kubernetes.io/config.mirror: x}"}, SkipMirror},
		{example{policy: "pods: all", meta: "ownerReferences: [{kind: DaemonSet}]"}, SkipDaemonSet},
		{example{policy: "namespaces: [other]"}, SkipNoPolicy},
		{example{spec: always}, SkipNotJob},
		{example{spec: always, policy: "pods: all"}, ""},
		{example{spec: always, meta: "labels: {pq: DEFAULT}"}, ""},
		{example{spec: always, meta: "ownerReferences: [{apiVersion: batch.volcano.sh/v1alpha1, kind: Job}]"}, ""},
		{example{meta: skip}, SkipOptedOut},
		{example{meta: skip, policy: "allowSkip: false"}, ""},
		{example{meta: "annotations: {full: " + strings.Repeat("x", 256<<10-100) + "}"}, SkipNoRoom},
		{example{main: "limits: {memory: '10e18'}", limits: []string{"type: Pod, maxLimitRequestRatio: {memory: 1}"}}, SkipOverflow},
		{example{main: "limits: {memory: '10e18'}", limits: []string{"type: Pod, max: {cpu: 1}"}}, ""},
	} {
		p := c.plan(t, c.pod(t))
		assert.Equal(t, c.want, p.Skip)
		assert.Equal(t, c.want != "", p.PatchJSON() == nil, c.want)
	}
}

// recordV1 is on pods that outlive this release. Every later one must read it.
const recordV1 = `{"v":1,"policy":"default","via":"the default queue","qos":"Guaranteed to Burstable","changes":[` +
	`{"rule":"cpu","container":"main","field":"requests.cpu","from":"8","to":"7200m","why":"8 × 90%"},` +
	`{"rule":"labels","field":"labels.jobfit.io/size","to":"large","why":"cpu 8 ≥ 4"},` +
	`{"rule":"labels","field":"labels.jobfit.io/applied","to":"default","why":"chosen by the default queue"}]}`

func TestRecord(t *testing.T) {
	e := example{policy: "cpu: {requestPercent: 90}", main: "requests: {cpu: 8, memory: 1Gi}, limits: {cpu: 8, memory: 1Gi}"}
	pod, err := DecodePod(e.result(t))
	require.NoError(t, err)
	assert.Equal(t, recordV1, pod.Metadata.Annotations[policy.AnnotationRecord])
	record, err := ParseRecord(recordV1)
	require.NoError(t, err)
	assert.Equal(t, Change{"cpu", "main", "requests.cpu", "8", "7200m", "8 × 90%"}, record.Changes[0])
}

func TestOnePass(t *testing.T) {
	recorded := "annotations: {jobfit.io/record: " + strconv.Quote(recordV1) + "}"
	check(t, map[string]example{
		"the fields are there, with other values": {
			policy: grid, meta: recorded, main: "requests: {cpu: 1, memory: 1.2Gi}", want: []string{"main: memory request 1229Mi = 1.2Gi rounded up"},
		},
		"the record was copied to another pod": {policy: grid, meta: recorded, want: oneCore},
		"a default has taken the field's place": {
			policy: grid, main: "requests: {cpu: 4}", want: oneCore,
			meta: strings.Replace(recorded, "{", "{kubernetes.io/limit-ranger: 'LimitRanger plugin set: cpu request for container main', ", 1),
		},
		"a sidecar's lone limit came later": {
			meta: "annotations: {jobfit.io/record: " + strconv.Quote(strings.Replace(recordV1, "requests.cpu", "requests.ephemeral-storage", 1)) + "}",
			spec: "containers: [{name: side, resources: {limits: {disk: 1Gi}}}, {name: main, resources: {requests: {disk: 9Gi}}}]",
			want: []string{"! side's storage limit caps the whole pod at 1024Mi, below the request of 9216Mi; set limitPercent"},
		},
		"the record is garbage": {policy: grid, meta: "annotations: {jobfit.io/record: '{'}", want: oneCore},
	})
}

func TestUnknownFieldsSurvive(t *testing.T) {
	e := example{
		policy: grid + "scheduling: {placement: pack}", meta: "newMeta: 1",
		spec: "newSpec: [1], affinity: {newAffinity: 1}, volumes: [{name: a, emptyDir: {sizeLimit: 1Gi, newMode: 1}}], " +
			"containers: [{name: main, newProbe: {}, resources: {newClaims: 1, limits: {memory: 1.2Gi, example.org/new: 1}}}]",
	}
	result := string(e.result(t))
	assert.NotContains(t, result, `"sizeLimit":"1Gi"`)
	for _, field := range []string{`"newMeta":1`, `"newSpec":[1]`, `"newAffinity":1`, `"newMode":1`, `"newProbe":{}`, `"newClaims":1`, `"example.org/new":1`} {
		assert.Contains(t, result, field)
	}
}
