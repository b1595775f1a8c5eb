package cric_test

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/jobfit/jobfit/policy"
)

func TestParityWithHarvester(t *testing.T) {
	for _, c := range harvesterCases(t) {
		t.Run(c.policy.Queue, func(t *testing.T) {
			pod := c.barePod()
			pod.Annotations = map[string]string{
				policy.AnnotationCores:  strconv.Itoa(c.Worker.Cores),
				policy.AnnotationMemory: fmt.Sprint(c.Worker.MemoryMi, "Mi"),
			}
			_, got, _ := c.admit(t, pod)
			want, main := c.Harvester, got.Spec.Containers[0]

			assertRoundedUp(t, want.Resources.Requests, main.Resources.Requests)
			assertRoundedUp(t, want.Resources.Limits, main.Resources.Limits)

			require.Len(t, main.Env, len(want.Env))
			for _, env := range main.Env {
				theirs, err := strconv.ParseFloat(want.Env[env.Name], 64)
				require.NoError(t, err, env.Name)
				ours, err := strconv.Atoi(env.Value)
				require.NoError(t, err, env.Name)
				assert.GreaterOrEqual(t, float64(ours), theirs, env.Name)
				assert.LessOrEqual(t, float64(ours), theirs+1, env.Name)
			}

			volumes, mounts := workdir(want.Workdir)
			assert.Equal(t, volumes, got.Spec.Volumes)
			assert.Equal(t, mounts, main.VolumeMounts)
			assert.Equal(t, want.PriorityClassName, got.Spec.PriorityClassName)
			assert.Equal(t, want.ActiveDeadlineSeconds, got.Spec.ActiveDeadlineSeconds)
			assert.Equal(t, want.SafeToEvict, got.Annotations[safeToEvict])
		})
	}
}

// Without such cases, the test above would not show that millibytes are gone.
func TestHarvesterWritesMillibytes(t *testing.T) {
	cases := slices.DeleteFunc(harvesterCases(t), func(c harvesterCase) bool {
		r := c.Harvester.Resources
		return !hasMillibytes(r.Requests) && !hasMillibytes(r.Limits)
	})
	assert.NotEmpty(t, cases)
	t.Logf("%d of 60 cases", len(cases))
}

func hasMillibytes(list corev1.ResourceList) bool {
	return strings.HasSuffix(list.Memory().String(), "m") || strings.HasSuffix(list.StorageEphemeral().String(), "m")
}

// assertRoundedUp allows 1Mi or 1 millicore more than Harvester's value, and nothing less.
func assertRoundedUp(t *testing.T, theirs, ours corev1.ResourceList) {
	t.Helper()
	require.ElementsMatch(t, slices.Collect(maps.Keys(theirs)), slices.Collect(maps.Keys(ours)))
	assert.False(t, hasMillibytes(ours))
	for name, want := range theirs {
		got, step := ours[name], int64(1000*mi)
		if name == corev1.ResourceCPU {
			step = 1
		}
		assert.GreaterOrEqual(t, got.MilliValue(), want.MilliValue(), name)
		assert.LessOrEqual(t, got.MilliValue(), want.MilliValue()+step, name)
		assert.Zero(t, got.MilliValue()%step, name)
	}
}

func workdir(path string) ([]corev1.Volume, []corev1.VolumeMount) {
	if path == "" {
		return nil, nil
	}
	return []corev1.Volume{{Name: "pilot-dir", VolumeSource: corev1.VolumeSource{EmptyDir: &corev1.EmptyDirVolumeSource{}}}},
		[]corev1.VolumeMount{{Name: "pilot-dir", MountPath: path}}
}
