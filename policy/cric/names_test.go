package cric_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/util/validation"
)

func named(name string) string { return `{"maxwdir": 1000, "nickname": ` + strconv.Quote(name) + `}` }

func TestQueueName(t *testing.T) {
	for name, c := range map[string]struct {
		fields, want string
		warnings     []string
	}{
		"nickname first":     {fields: `"nickname": " A ", "siteid": "S", "name": "N"`, want: "A"},
		"AGIS's batch queue": {fields: `"nickname": null, "siteid": "S", "name": "default"`, want: "S"},
		"NULL as text":       {fields: `"nickname": "NULL", "panda_resource": "P"`, want: "P"},
		"name last":          {fields: `"name": "N"`, want: "N"},
		"a number":           {fields: `"nickname": 123`, want: "123"},
		"another resource":   {`"nickname": "A-condor", "panda_resource": "A"`, "A-condor", []string{`panda_resource: "A" is not the nickname`}},
		"default":            {`"nickname": "Default"`, "Default", []string{"nickname: a policy for the queue default also serves"}},
	} {
		t.Run(name, func(t *testing.T) {
			q := importOne(t, `{"maxwdir": 1000, `+c.fields+`}`)
			assert.Equal(t, c.want, load(t, q).Queue)
			assertStarts(t, c.warnings, q.Warnings)
		})
	}
}

func TestQueueWithoutNameNeverBecomesTheDefault(t *testing.T) {
	q := importOne(t, `{"name": "default", "maxwdir": 1000}`)
	assert.Equal(t, "entry 1", q.Name)
	assert.Empty(t, q.Policy)
	assertStarts(t, []string{"nickname: is missing"}, q.Errors)
}

func TestQueueGoesByEachOfItsNames(t *testing.T) {
	q := importOne(t, `{"Key": {"nickname": "Nick", "panda_resource": "Res", "siteid": "Site", "name": "default", "maxwdir": 1000}}`)
	for name, want := range map[string]bool{"key": true, "NICK": true, "res": true, "Site": true, "default": false, "Nic": false, "": false} {
		assert.Equal(t, want, q.Is(name), name)
	}
}

// A name that changed between releases would leave two policies for one queue.
func TestConfigMapNames(t *testing.T) {
	long := strings.Repeat("a", 63)
	for queue, want := range map[string]string{
		"SITE-K8S": "site-k8s",
		"Site.K8s": "site.k8s",
		long:       long,
		// YAML would read these as something other than text.
		"NO": "no", "1e3": "1e3", "007": "007", "2024-01-01": "2024-01-01",
		// These end in the start of their SHA-256.
		"SITE_K8S": "site-k8s-288ac2eb",
		"SITE K8S": "site-k8s-18e904c6",
		"_SITE_":   "site-0e1c527e",
		"a: #b":    "a-b-010d19ed",
		"東京":       "queue-130016b2",
		long + "1": long[:54] + "-7359adfa",
		long + "2": long[:54] + "-4d59f248",
	} {
		t.Run(queue, func(t *testing.T) {
			p := load(t, importOne(t, named(queue)))
			assert.Equal(t, want, p.Name)
			assert.Equal(t, queue, p.Queue)
			assert.Empty(t, validation.IsDNS1123Subdomain(p.Name))
			assert.Empty(t, validation.IsValidLabelValue(p.Name))
		})
	}
}

func TestNamesThatDifferOnlyInCase(t *testing.T) {
	queues := importAll(t, named("SITE")+named("site"))
	assert.NotEqual(t, load(t, queues[0]).Name, load(t, queues[1]).Name)
	for _, q := range queues {
		assertStarts(t, []string{"nickname: another queue differs only in letter case"}, q.Warnings)
	}
}
