package e2e

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/jobfit/jobfit/config"
	"github.com/jobfit/jobfit/policy"
	"github.com/jobfit/jobfit/test/harness"
)

func TestEditsApplyWithoutARestart(t *testing.T) {
	s := newSpace(t, policy.Enforce, "storage: {maxwdir: 1Gi}")
	pod := s.pod("job", "", "")
	s.awaitDisk(pod, "1Gi/0")
	s.put(harness.Policy(s.name, "storage: {maxwdir: 2Gi}"))
	s.awaitDisk(pod, "2Gi/0")

	unlabelled := harness.Policy(s.name, "storage: {maxwdir: 3Gi}")
	unlabelled.Labels = nil
	s.put(unlabelled)
	s.awaitDisk(pod, "0/0")

	elsewhere := harness.Policy(s.name, "storage: {maxwdir: 4Gi}")
	elsewhere.Namespace = s.name
	s.put(elsewhere)
	require.NoError(t, s.Sync(t.Context()))
	s.awaitDisk(pod, "0/0")
}

func TestApplyOfABadPolicyFails(t *testing.T) {
	c := shared.Get(t)
	out, err := c.Apply(t.Context(), harness.JSON(harness.Policy("ca-victoria", "storage: {maxwdir: 150000, limitPercent: 1.2}")))
	require.Error(t, err)
	assert.Contains(t, out.Stderr, `ca-victoria: storage.maxwdir: "150000" has no unit; write 150000Mi`)
	assert.Contains(t, out.Stderr, `ca-victoria: storage.limitPercent: "1.2" looks like a ratio; write 120`)

	out, err = c.Apply(t.Context(), harness.JSON(harness.Policy("careless", "scheduling: {placement: pack}")), "--dry-run=server")
	require.NoError(t, err)
	assert.Contains(t, out.Stderr, "pack without disk requests")
}

func TestTheOlderOfTwoPoliciesWins(t *testing.T) {
	s := newSpace(t, policy.Enforce, "storage: {maxwdir: 1Gi}")
	out, err := s.Apply(t.Context(), harness.JSON(harness.Policy("younger", "queue: "+s.name+"\nstorage: {maxwdir: 2Gi}")))
	require.NoError(t, err)
	assert.Contains(t, out.Stderr, "goes to policy")
	assert.Contains(t, s.awaitEvent(config.DefaultNamespace, "younger", "PolicyConflict").Message, s.name)
	s.awaitDisk(s.pod("job", "", ""), "1Gi/0")

	s.setPolicy("younger", "queue: "+s.name+"\nnamespaces: ["+s.name+"]\nstorage: {maxwdir: 2Gi}")
	s.awaitDisk(s.pod("job", "", ""), "2Gi/0")
}

func TestABadPolicyThatGetsInChangesNothing(t *testing.T) {
	s := newSpace(t, policy.Enforce, "storage: {maxwdir: 1Gi}")
	s.setPolicy("bystander", "storage: {maxwdir: 2Gi}")
	require.NoError(t, s.Client.Delete(t.Context(), &admissionv1.ValidatingWebhookConfiguration{ObjectMeta: metav1.ObjectMeta{Name: "jobfit"}}))
	defer func() {
		require.NoError(t, errors.Join(s.Register(t.Context(), s.Jobfit.Address), s.AwaitWebhook(t.Context())))
	}()
	bad := harness.Policy(s.name, "storage: {maxwdir: 20GB}")
	harness.Eventually(t, "the bad policy to get in", func() error { return s.Put(t.Context(), bad) })

	event := s.awaitEvent(config.DefaultNamespace, s.name, "PolicyRejected")
	assert.Contains(t, event.Message, "the last good version stays in force")
	assert.Contains(t, event.Message, "storage.maxwdir")
	other := s.pod("job", "", "")
	other.Labels[policy.KeyQueue] = "bystander"
	s.awaitDisk(s.pod("job", "", ""), "1Gi/0")
	s.awaitDisk(other, "2Gi/0")
	invalid := func() float64 {
		require.NoError(t, s.Sync(t.Context()))
		count, err := s.Jobfit.Metric("jobfit_invalid_policies")
		require.NoError(t, err)
		return count
	}
	assert.EqualValues(t, 1, invalid())
	require.NoError(t, s.Client.Delete(t.Context(), bad))
	assert.EqualValues(t, 0, invalid())
}

func TestANewNamespaceHasItsQueueAtOnce(t *testing.T) {
	s := newSpace(t, policy.Enforce, "storage: {maxwdir: 1Gi}")
	for _, name := range []string{"new-a", "new-b", "new-c"} {
		require.NoError(t, s.SetNamespace(t.Context(), name, policy.Enforce, s.name))
		pod := harness.Pod(name, "job", "", "")
		require.NoError(t, s.Client.Create(t.Context(), pod, client.DryRunAll))
		assert.Equal(t, "1Gi/0", disk(pod.Spec.Containers[0]))
	}
}
