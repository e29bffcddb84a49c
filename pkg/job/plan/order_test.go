package plan_test

import (
	"fmt"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
)

func TestWhichReadsAreScannedBeforeAnyEffect(t *testing.T) {
	const reads = `
  - {name: table, read: {connection: other, table: t}}
  - {name: path, read: {connection: other, path: t}}
  - {name: api, read: {http: {url: "http://h/"}}}
  - {name: program, read: {command: [x]}}`
	destinations := map[string]*contracts.Destination{
		"lake":  {System: "lake", Address: "file:///data/lake/", Table: "t"},
		"spark": {System: "sc", Address: "sc://h"},
		"db":    {System: "clickhouse", Address: "clickhouse://h"},
	}
	const lake = "write: {from: a, connection: lake, path: t, mode: append}"
	for _, c := range []struct {
		effect, file string
		early        bool
	}{
		{lake, "in.csv", true},
		{lake, "lake/t2/*.csv", true},
		{lake, "*.csv", true},
		{lake, "lake/t", false},
		{lake, "lake", false},
		{lake, "/data/lake/t/day=1/*.parquet", false},
		{lake, "l*/*/*.parquet", false},
		{lake, "**/*.parquet", false},
		{"write: {from: a, connection: db, table: t, mode: append}", "lake/t", true},
		{"exec: {connection: db, sql: DELETE FROM t}", "in.csv", true},
		{"exec: {connection: db, sql: COPY t TO 'in.csv'}", "in.csv", false},
		{"exec: {connection: spark, sql: INSERT INTO t VALUES (1)}", "in.csv", false},
	} {
		source := fmt.Sprintf("name: j\nsteps:%s\n  - {name: a, sql: SELECT 1}\n  - {name: e, %s}\n  - {name: f, read: {file: %q}}"+
			"\n  - {name: last, read: {connection: other, table: t}}", reads, c.effect, c.file)
		file, err := jobfile.Parse("job.yaml", source, jobfile.Arguments{})
		if err != nil {
			t.Fatal(err)
		}
		late := plan.LateFiles(file.Job, "/data", func(step contracts.Step) *contracts.Destination { return destinations[step.Connection()] })
		var got []string
		for _, stage := range plan.Scans(contracts.Definition{Job: file.Job, LateFiles: late}) {
			got = append(got, file.Job.Steps[stage.Steps[0]].Name)
		}
		want := map[bool]string{true: "[table path api program f]", false: "[table path api program]"}[c.early]
		if fmt.Sprint(got) != want {
			t.Errorf("%s, then %s: got %v, want %s", c.effect, c.file, got, want)
		}
		for i := range 4 {
			if !plan.Waits(file.Job.Steps, file.Job.Steps[i], late) {
				t.Errorf("%s would not wait for %s", file.Job.Steps[i].Name, c.effect)
			}
		}
	}
}
