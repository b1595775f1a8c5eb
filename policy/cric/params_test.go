package cric_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/policy/cric"
)

const (
	useStorage     = "k8s.resources.use_ephemeral_storage_resource_specs"
	offset         = "k8s.resources.ephemeral_storage_offset"
	storageLimit   = "k8s.resources.limits.ephemeral_storage_limit_safety_factor"
	pilotDir       = "k8s.volumes.pilot_dir_mount"
	cpuRatio       = "k8s.resources.requests.cpu_scheduling_ratio"
	memoryRatio    = "k8s.resources.requests.memory_scheduling_ratio"
	useMemoryLimit = "k8s.resources.limits.use_memory_limit"
	memoryLimit    = "k8s.resources.limits.memory_limit_safety_factor"
	headroom       = "k8s.resources.limits.memory_limit_min_offset"
	useDeadline    = "k8s.use_active_deadline_seconds"
	affinity       = "k8s.scheduler.use_score_mcore_affinity"
	antiAffinity   = "k8s.scheduler.use_score_mcore_anti_affinity"
	priorityClass  = "k8s.scheduler.priorityClassName"
	evictable      = "k8s.annotations.safe_to_evict"

	packWithoutDisk = "scheduling.placement: pack without disk requests"
)

func withParams(t *testing.T, params string) cric.Queue {
	return importOne(t, `{"nickname": "Q", "maxwdir": 1000, "maxtime": 3600, "params": {`+params+`}}`)
}

// withParam turns the memory limit on, so that its keys are read.
func withParam(t *testing.T, key, value string) cric.Queue {
	return withParams(t, fmt.Sprintf("%q: true, %q: %s", useMemoryLimit, key, value))
}

func TestValues(t *testing.T) {
	const clamped = "is beyond what a policy allows; carried over as "
	for _, c := range []struct{ key, value, line, warning string }{
		{offset, `"2000"`, "offset: 2000Mi", ""},
		{offset, `null`, "offset: 0Mi", ""},
		{offset, `0.5`, "offset: 1Mi", ""},
		{offset, `1500.123456789`, "offset: 1500.123456789Mi", ""},
		{offset, `-5`, "offset: 0Mi", "-5 " + clamped + "0"},
		{storageLimit, `"120%"`, "limitPercent: 120", ""},
		{storageLimit, `112.5`, "limitPercent: 112.5", ""},
		{storageLimit, `80`, "offset: 0Mi\n  limitPercent: 100", "80 " + clamped + "100"},
		{cpuRatio, `"NULL"`, "cpu:\n  requestPercent: 90", ""},
		{cpuRatio, `87.5`, "cpu:\n  requestPercent: 87.5", ""},
		{cpuRatio, `66.66666666666667`, "cpu:\n  requestPercent: 66.66666666666667", ""},
		{memoryRatio, `110`, "memory:\n  requestPercent: 100", "110 " + clamped + "100"},
		{memoryLimit, `0`, "limitPercent: 100\n  limitHeadroom: 0Mi", ""},
		{headroom, `"500"`, "limitHeadroom: 500Mi", ""},
		{pilotDir, `"/scratch/a,b"`, "mountPath: '/scratch/a,b'}", ""},
		{pilotDir, `null`, "mountPath: /pilotdir}", ""},
	} {
		t.Run(c.key+"="+c.value, func(t *testing.T) {
			q := withParam(t, c.key, c.value)
			load(t, q)
			assert.Contains(t, q.Policy, c.line+"\n")
			assertStarts(t, about(c.key, c.warning), q.Warnings)
		})
	}
}

func about(key, start string) []string {
	if start == "" {
		return nil
	}
	return []string{key + ": " + start}
}

func TestSwitches(t *testing.T) {
	const pack, separate, deadline, protect = "placement: pack", "separateSizes: true", "activeDeadline: 1h", "protectFromEviction: true"
	for _, c := range []struct {
		key, value, line string
		present          bool
		warning          string
	}{
		{antiAffinity, `"True"`, separate, true, ""},
		{antiAffinity, `1`, separate, true, ""},
		{antiAffinity, `null`, separate, false, ""},
		{antiAffinity, `"False"`, separate, false, `"False" is read as false, but Harvester takes any text as true`},
		{affinity, `0`, pack, false, ""},
		{affinity, `"NULL"`, pack, true, ""},
		{affinity, `null`, pack, false, "null turns this off, as in Harvester"},
		{affinity, `""`, pack, false, `"" turns this off, as in Harvester`},
		{useDeadline, `true`, deadline, true, ""},
		{useDeadline, `false`, deadline, false, ""},
		{evictable, `false`, protect, true, ""},
		{evictable, `true`, protect, false, ""},
		{evictable, `null`, protect, false, ""},
		{evictable, `""`, protect, false, ""},
	} {
		t.Run(c.key+"="+c.value, func(t *testing.T) {
			q := withParam(t, c.key, c.value)
			load(t, q)
			assert.Equal(t, c.present, strings.Contains(q.Policy, c.line), q.Policy)
			assertStarts(t, about(c.key, c.warning), q.Warnings)
		})
	}
}

func TestValuesThatFailTheQueue(t *testing.T) {
	for _, c := range []struct{ key, value, fault string }{
		{affinity, `"maybe"`, `"maybe" is neither true nor false`},
		{cpuRatio, `0.9`, "0.9 looks like a ratio; write a percentage, such as 90"},
		{storageLimit, `1.2`, "1.2 looks like a ratio; write a percentage, such as 120"},
		{cpuRatio, `0`, "0 is not a percentage"},
		{memoryLimit, `"high"`, `"high" is not a percentage`},
		{offset, `"2,000"`, `"2,000" is not a number of MiB`},
		{headroom, `1e12`, "1e12 is not a number of MiB"},
		{pilotDir, `"pilot"`, `"pilot" `},
	} {
		t.Run(c.key+"="+c.value, func(t *testing.T) {
			q := withParam(t, c.key, c.value)
			assertStarts(t, about(c.key, c.fault), q.Errors)
			assert.Empty(t, q.Policy)
		})
	}
}

func TestPriorityClassesPutTheSpecificFirst(t *testing.T) {
	q := withParams(t, fmt.Sprintf(`"%[1]s": "grid", "%[1]s.mcore_himem": "big", "%[1]s.score": "small", "%[1]s.mcore": null`, priorityClass))
	assert.Empty(t, q.Warnings)
	assert.Equal(t, []policy.PriorityClass{
		{Name: "small", PodLabels: map[string]string{"resourceType": "SCORE"}},
		{Name: "big", PodLabels: map[string]string{"resourceType": "MCORE_HIMEM"}},
		{Name: "grid"},
	}, load(t, q).Scheduling.PriorityClasses)
}

func TestDroppedKeysAreReported(t *testing.T) {
	const dropped = ": not carried over: "
	for name, c := range map[string]struct {
		params string
		want   []string
	}{
		"not for Kubernetes": {`"maxNewWorkersPerCycle": 10`, nil},
		"Harvester's own": {`"k8s.host_image": "alma", "k8s.namespace": "grid"`, []string{
			"k8s.namespace" + dropped + "it is not about sizing", "k8s.host_image" + dropped + "it is not about sizing",
		}},
		"unknown": {`"k8s.z": null, "K8s.a": 1, "` + priorityClass + `.SCORE": "grid"`, []string{
			"K8s.a" + dropped + "jobfit does not know", priorityClass + ".SCORE" + dropped + "jobfit does not know", "k8s.z" + dropped + "jobfit does not know",
		}},
		"storage is off": {fmt.Sprintf(`%q: false, %q: 10, %q: 120, %q: "/p"`, useStorage, offset, storageLimit, pilotDir), []string{
			offset + dropped + "use_ephemeral", storageLimit + dropped + "use_ephemeral", pilotDir + dropped + "use_ephemeral", packWithoutDisk,
		}},
		"the memory limit is off": {fmt.Sprintf(`%q: 125, %q: 2000`, memoryLimit, headroom), []string{
			memoryLimit + dropped + "use_memory_limit", headroom + dropped + "use_memory_limit",
		}},
		"a class's name": {fmt.Sprintf(`%q: "Grid_High"`, priorityClass), []string{priorityClass + dropped + `"Grid_High" cannot be the name`}},
		"a system class": {fmt.Sprintf(`%q: "system-node-critical"`, priorityClass), []string{priorityClass + dropped + `"system-node-critical" is reserved`}},
	} {
		t.Run(name, func(t *testing.T) {
			q := withParams(t, c.params)
			assert.Empty(t, load(t, q).Scheduling.PriorityClasses)
			assertStarts(t, c.want, q.Warnings)
		})
	}
}

func TestKeyOutsideParamsIsReported(t *testing.T) {
	q := importOne(t, `{"nickname": "Q", "maxwdir": 1000, "`+offset+`": 2000}`)
	assert.Zero(t, load(t, q).Storage.Offset)
	assertStarts(t, about(offset, "not carried over: Harvester reads it only inside params"), q.Warnings)
}

func TestParamsInOtherForms(t *testing.T) {
	for params, want := range map[string]string{`[]`: "90%", `""`: "90%", `"{\"` + cpuRatio + `\": 80}"`: "80%"} {
		q := importOne(t, `{"nickname": "Q", "maxwdir": 1000, "params": `+params+`}`)
		assert.Equal(t, want, load(t, q).CPU.RequestPercent.String(), params)
	}
}
