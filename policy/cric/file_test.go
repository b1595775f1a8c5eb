package cric_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/jobfit/jobfit/policy/cric"
)

func TestFileShapes(t *testing.T) {
	const a, b = `{"nickname": "A", "maxwdir": 1000}`, `{"nickname": "B", "maxwdir": 1000}`
	for name, c := range map[string]struct {
		file string
		want []string
	}{
		"one queue":                {a, []string{"A"}},
		"one queue with objects":   {`{"copytools": {"maxwdir": 1}, "params": {}, "nickname": "A", "maxwdir": 1000}`, []string{"A"}},
		"a map, in the same order": {`{"B": ` + b + `, "A": ` + a + `}`, []string{"B", "A"}},
		"a map without nicknames":  {`{"A": {"maxwdir": 1000}}`, []string{"A"}},
		"a queue named as a key":   {`{"corecount": {"maxwdir": 1000}, "A": ` + a + `}`, []string{"corecount", "A"}},
		"a list":                   {`[` + a + `, ` + b + `]`, []string{"A", "B"}},
		"as jq prints them":        {a + "\n" + b + "\n", []string{"A", "B"}},
	} {
		t.Run(name, func(t *testing.T) {
			var got []string
			for _, q := range importAll(t, c.file) {
				got = append(got, load(t, q).Queue)
			}
			assert.Equal(t, c.want, got)
		})
	}
}

func TestFilesWithoutQueues(t *testing.T) {
	for file, want := range map[string]string{
		``:                                   "holds no queue",
		`{}`:                                 "holds no queue",
		`[]`:                                 "holds no queue",
		`42`:                                 "holds no queue",
		`{"kind": "Job", "spec": {"x": 1}}`:  "holds no queue",
		`{"nickname": "A", "maxwdir": `:      "the JSON ends too early",
		"<html>Sign in</html>":               "is a web page",
		"{\n\"nickname\": \"A\",\n'x': 1\n}": "line 3: not valid JSON",
		"{\"nickname\": \"A\"}\nnickname: B": "line 2: not valid JSON",
	} {
		t.Run(file, func(t *testing.T) {
			queues, err := cric.Import([]byte(file))
			require.ErrorContains(t, err, want)
			assert.Empty(t, queues)
		})
	}
}
