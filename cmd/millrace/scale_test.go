package main

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/client"
)

func TestAHundredRunsAtOnceAllSucceed(t *testing.T) {
	s := startServer(t)
	remote, err := client.New(s.address, s.token)
	if err != nil {
		t.Fatal(err)
	}
	var runs sync.WaitGroup
	for n := range 100 {
		runs.Go(func() {
			run, err := remote.Submit(t.Context(), contracts.Submission{Source: fmt.Sprintf(`name: j
steps:
  - {name: a, sql: 'SELECT %d AS n'}
  - {name: w, write: {from: a, connection: warehouse, table: t, mode: append}}
`, n)})
			for err == nil && run.Status == contracts.Running {
				time.Sleep(500 * time.Millisecond)
				run, err = remote.Run(t.Context(), run.ID)
			}
			if err != nil || run.Status != contracts.Succeeded {
				t.Errorf("run %d is %s: %v, %+v", n, run.Status, err, run.Failure)
			}
		})
	}
	runs.Wait()
	s.workdir.expectAnswer("SELECT count(*), count(DISTINCT n) FROM t", "100,100")
}

func TestAnAggregateOverFiveTimesTheMemoryLimit(t *testing.T) {
	const limit, width = 64 << 20, 100
	const rows = 5*limit/width + 1
	t.Parallel()
	d := newWorkdir(t)
	var text strings.Builder
	text.WriteString("k\n")
	for n := range rows { // each key once, so that the groups are as large as the data
		fmt.Fprintf(&text, "k%0*d\n", width-2, n)
	}
	d.write("a.csv", text.String())
	d.write("job.yaml", fmt.Sprintf(`name: j
resources: {memory: %d}
steps:
  - {name: a, read: {file: a.csv, header: true}}
  - {name: groups, sql: 'SELECT k, count(*) AS n FROM a GROUP BY k'}
  - {name: total, sql: 'SELECT count(*) AS groups, sum(n) AS n, sum(length(k)) AS bytes FROM groups'}
  - {name: w, write: {from: total, connection: warehouse, table: t, mode: append}}
`, limit))
	d.run("run", "job.yaml")
	d.expectAnswer("SELECT * FROM t", fmt.Sprintf("%d,%[1]d,%d", rows, rows*(width-1)))
}

// BenchmarkCostPerChunk loads a file cut into chunks of one row. Run it with -benchtime 1x -timeout 1h.
func BenchmarkCostPerChunk(b *testing.B) {
	for _, chunks := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(chunks), func(b *testing.B) {
			d := workdir{failer: b, dir: b.TempDir()}.with("MILLRACE_CHUNK_SIZE=512")
			d.write("job.yaml", strings.Replace(appending, "append", "overwrite", 1))
			d.write("few.csv", "n,s\n"+strings.Repeat("1,"+strings.Repeat("x", 509)+"\n", chunks))
			var cpu time.Duration
			for b.Loop() {
				command := d.command("run", "job.yaml")
				if output, err := command.CombinedOutput(); err != nil {
					b.Fatalf("%v: %s", err, output)
				}
				cpu += command.ProcessState.UserTime() + command.ProcessState.SystemTime()
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*chunks), "ms/chunk")
			b.ReportMetric(cpu.Seconds()*1000/float64(b.N*chunks), "cpu-ms/chunk")
		})
	}
}
