//go:build long

package bench

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobfit/jobfit/test/harness"
)

func TestEndurance(t *testing.T) {
	const laps, perLap, reviewsPerChange = 10, 100_000, 250
	c := harness.New(t, harness.Options{})
	g := startJobfit(t, c).at("jobfit", "/mutate-pods")
	versions := []string{gridPolicy, "storage: {maxwdir: 1Gi, limitPercent: 110}\nscheduling: {placement: spread}"}
	var right []string
	for _, text := range versions {
		var answer bytes.Buffer
		require.NoError(t, errors.Join(c.Put(t.Context(), harness.Policy(queue, text)), c.Sync(t.Context()), g.post(&answer)))
		right = append(right, answer.String())
	}
	// Each change edits the sample's policy, and brings and removes a queue that is never seen again.
	var changes atomic.Int64
	change := func() error {
		n := changes.Add(1)
		passing := harness.Policy(fmt.Sprint("passing-", n), gridPolicy)
		return errors.Join(c.Put(t.Context(), harness.Policy(queue, versions[n%2]), passing), c.Client.Delete(t.Context(), passing))
	}
	var seen [2]atomic.Int64
	var memory []float64
	for range laps {
		inParallel(t, perLap, func(i int, answer *bytes.Buffer) error {
			if err := g.post(answer); err != nil {
				return err
			}
			version := slices.Index(right, answer.String())
			if version < 0 {
				return fmt.Errorf("a wrong answer: %s", answer)
			}
			if seen[version].Add(1); i%reviewsPerChange == 0 {
				return change()
			}
			return nil
		})
		now, _ := residentMiB(t, g.process)
		memory = append(memory, now)
	}
	t.Logf("%d + %d right answers during %d changes; MiB after each %d: %.1f", seen[0].Load(), seen[1].Load(), changes.Load(), perLap, memory)
	assert.Greater(t, min(seen[0].Load(), seen[1].Load()), int64(perLap))
	assert.Less(t, slices.Min(memory[laps-3:]), slices.Max(memory[:3])*1.05)
}
