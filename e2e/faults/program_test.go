package faults_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
)

// program is a job whose program runs one statement.
func (c *cluster) program(insert statement) contracts.Submission {
	text := strings.Replace(insert.sql, "$t", c.nameInScript()+" BY NAME", 1)
	source := fmt.Sprintf("from pyspark.sql import SparkSession\nSparkSession.builder.getOrCreate().sql(%q)\n", text)
	upload := must(c.api.Upload(c.t.Context(), strings.NewReader(source), int64(len(source))))
	return contracts.Submission{
		FileName: "job.yaml", Source: "{name: faults, steps: [{name: load, pyspark: {file: load.py}}]}",
		Files: map[string][]contracts.NamedObject{"load": {{Name: "load.py", Object: upload}}},
	}
}

// TestProgramWrites loses a program's service while its append is staged, while that is published, and as it is added
// to the run. The next attempt runs the program again, and the table must get the rows once.
func TestProgramWrites(t *testing.T) {
	t.Parallel()
	writer := func(stage contracts.StageKind) trigger {
		return trigger{after, point{operation{stage, contracts.WriterRole, natsServer, claim}, 1}}
	}
	// The first save begins the attempt.
	adding := point{operation{contracts.Program, contracts.ConnectRole, natsServer, saveRun}, 2}
	lanes := newLanes(t)
	for i, f := range []fault{
		{kind: cutCall, at: trigger{after, adding}},
		{kind: killOther, victim: contracts.ConnectRole, at: writer(contracts.Publish)},
		{kind: freezeCaller, at: trigger{before, adding}, until: writer(contracts.Publish)},
		{kind: killOther, victim: contracts.ConnectRole, at: writer(contracts.Insert)},
		{kind: killCaller, at: trigger{before, adding}},
	} {
		if i >= 3 && !*everyCall {
			break
		}
		lanes.run(f.String(), func(t *testing.T) {
			s := scenario{clickHouseNative, contracts.Append, byProgram}
			c := startCluster(t, setup{scenario: s, shape: smallest, binary: millrace, rows: smallFile})
			got, err := c.tryNext([]fault{f})
			if err != nil || got.outcome != exact || len(got.missed) > 0 {
				t.Fatalf("the run %s %s, and missed %s: %v", got.outcome, got.failure, got.missed, err)
			}
		})
	}
	lanes.Wait()
}
