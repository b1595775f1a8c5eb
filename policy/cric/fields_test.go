package cric_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/jobfit/jobfit/policy"
)

func TestWorkSpace(t *testing.T) {
	const ucore = `"capability": "ucore", `
	for name, c := range map[string]struct {
		fields   string
		mib      float64
		cores    int64
		warnings []string
	}{
		"ucore":                  {fields: ucore + `"maxwdir": 1000, "corecount": 8`, mib: 1000, cores: 8},
		"numbers as text":        {fields: ucore + `"maxwdir": " 1000 ", "corecount": "8"`, mib: 1000, cores: 8},
		"numbers as floats":      {fields: ucore + `"maxwdir": 1.0005e3, "corecount": 8.0`, mib: 1000.5, cores: 8},
		"mcore":                  {fields: `"capability": "mcore", "maxwdir": 1000, "corecount": 8`, mib: 1000},
		"nulls":                  {fields: `"capability": null, "maxwdir": 1000, "corecount": null, "catchall": null, "params": null`, mib: 1000},
		"NULL as text":           {fields: `"capability": "NULL", "maxwdir": 1000, "corecount": "NULL", "params": "NULL"`, mib: 1000},
		"per core":               {fields: `"catchall": "a=b,per_core_attr", "maxwdir": 1000, "corecount": 8`, mib: 8000},
		"per core, ucore":        {fields: ucore + `"catchall": "per_core_attr=true", "maxwdir": 1000, "corecount": 8`, mib: 8000, cores: 8},
		"per core, a fraction":   {fields: `"catchall": "per_core_attr", "maxwdir": 1000.1, "corecount": 3`, mib: 3000.3},
		"per core, no count":     {fields: ucore + `"catchall": "per_core_attr", "maxwdir": 1000, "corecount": null`, mib: 1000, cores: 1},
		"per core, set to false": {`"catchall": "per_core_attr=false", "maxwdir": 1000, "corecount": 8`, 8000, 0, []string{"catchall: per_core_attr counts as on"}},
		"per core after a space": {`"catchall": "a, per_core_attr", "maxwdir": 1000, "corecount": 8`, 1000, 0, []string{"catchall: per_core_attr after a space"}},
		"ucore, null count":      {ucore + `"maxwdir": 1000, "corecount": null`, 1000, 0, []string{"corecount: is null"}},
		"ucore, no cores":        {ucore + `"maxwdir": 1000, "corecount": 0`, 1000, 0, []string{"corecount: is 0"}},
		"ucore, half a core":     {ucore + `"maxwdir": 1000, "corecount": 2.5`, 1000, 0, []string{"corecount: is 2.5"}},
	} {
		t.Run(name, func(t *testing.T) {
			q := importOne(t, `{"nickname": "Q", `+c.fields+`}`)
			s := load(t, q).Storage
			assert.InDelta(t, c.mib*mi*1000, float64(s.MaxWdir), 1)
			assert.Equal(t, policy.Cores(c.cores)*policy.Core, s.CoreCount)
			assertStarts(t, c.warnings, q.Warnings)
		})
	}
}

func TestUnusableMaxwdirGivesNoStorageRule(t *testing.T) {
	for fields, want := range map[string]string{
		`"corecount": 8`:     "maxwdir: is absent",
		`"maxwdir": null`:    "maxwdir: is null",
		`"maxwdir": "NULL"`:  `maxwdir: is "NULL"`,
		`"maxwdir": ""`:      `maxwdir: is ""`,
		`"maxwdir": 0`:       "maxwdir: is 0",
		`"maxwdir": -1`:      "maxwdir: is -1",
		`"maxwdir": 0.5`:     "maxwdir: is 0.5",
		`"maxwdir": "20GB"`:  `maxwdir: is "20GB"`,
		`"maxwdir": "NaN"`:   `maxwdir: is "NaN"`,
		`"maxwdir": "0x100"`: `maxwdir: is "0x100"`,
		`"maxwdir": true`:    "maxwdir: is true",
		`"maxwdir": [1000]`:  "maxwdir: is [1000]",
		`"maxwdir": 2e9`:     "maxwdir: is 2e9",
		`"maxwdir": 1e999`:   "maxwdir: is 1e999",

		`"maxwdir": 1e9, "corecount": 8, "catchall": "per_core_attr"`: "maxwdir: times corecount is above 1Pi",
	} {
		t.Run(fields, func(t *testing.T) {
			q := importOne(t, `{"nickname": "Q", `+fields+`, "params": {"`+offset+`": 2000}}`)
			p := load(t, q)
			assert.Nil(t, p.Storage)
			assert.Equal(t, "90%", p.CPU.RequestPercent.String())
			assertStarts(t, []string{want, offset + ": not carried over: the queue has no usable maxwdir", packWithoutDisk}, q.Warnings)
		})
	}
}

func TestDeadline(t *testing.T) {
	for maxtime, c := range map[string]struct {
		seconds  int64
		warnings []string
	}{
		`345600`: {seconds: 345600}, `"86400"`: {seconds: 86400}, `90`: {seconds: 90}, `90.5`: {seconds: 91}, `2147483647`: {seconds: 2147483647},
		`0`: {}, `"0"`: {}, `null`: {}, `"NULL"`: {},
		`-1`:         {warnings: []string{"maxtime: is -1, so the queue gets no deadline"}},
		`"4d"`:       {warnings: []string{`maxtime: is "4d", so the queue gets no deadline`}},
		`2147483648`: {warnings: []string{"maxtime: is 2147483648, so the queue gets no deadline"}},
	} {
		t.Run(maxtime, func(t *testing.T) {
			q := importOne(t, `{"nickname": "Q", "maxwdir": 1000, "maxtime": `+maxtime+`}`)
			assert.Equal(t, c.seconds, load(t, q).Scheduling.ActiveDeadline)
			assertStarts(t, c.warnings, q.Warnings)
		})
	}
}
