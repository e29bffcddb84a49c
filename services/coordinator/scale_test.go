package coordinator

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/launch"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

// idle does a task's bookkeeping and touches no rows. Each chunk counts as one row.
func (r rig) idle(chunks int) worker.Handler {
	one := contracts.Chunk{Rows: 1}
	return func(ctx context.Context, task worker.Attempt) (result contracts.TaskResult, err error) {
		switch task.Kind() {
		case contracts.Scan:
			read := contracts.Manifest{
				Schema: contracts.Schema{{Name: "a", Type: contracts.Of(contracts.Int)}},
				Chunks: slices.Repeat([]contracts.Chunk{one}, chunks),
			}
			result.Chunks = chunks
			result.Manifest, err = artifacts.Save(ctx, r.Data, artifacts.Work(task.Run), read)
		case contracts.Transform, contracts.Insert:
			_, err = r.Data.ChunkAt(ctx, task.Record, *task.Record.Stages[task.Stage].Follows, task.Index)
			result.Chunk = &one
			result.Rows = []int64{1}
		case contracts.Prepare:
			result.Destination = &contracts.Destination{System: "none", Table: "t"}
		case contracts.Seal, contracts.Publish:
			var staged []contracts.Chunk
			staged, err = r.Data.Chunks(ctx, task.Record, task.Record.StageOf(task.Step(), contracts.Insert))
			result.Outcome = &contracts.WriteOutcome{Added: int64(len(staged))}
		case contracts.Extract, contracts.Verify, contracts.Execute, contracts.Interpret, contracts.Program, contracts.Alter, contracts.Discard,
			contracts.List, contracts.Snapshot:
		}
		return result, err
	}
}

// serve runs a coordinator and a worker of each role until stop.
func (r rig) serve(handle worker.Handler) (stop func()) {
	ctx, cancel := context.WithCancel(r.Context())
	env := r.Env
	env.Slots = 2
	env.Scratch = r.TempDir()
	var services sync.WaitGroup
	services.Go(func() { Serve(ctx, env) })
	for _, role := range []contracts.Role{contracts.ReaderRole, contracts.TransformRole, contracts.WriterRole} {
		services.Go(func() { worker.Serve(ctx, env, role, handle) })
	}
	stop = func() {
		cancel()
		services.Wait()
	}
	r.Cleanup(stop)
	return stop
}

// load runs a job to its end, calling meanwhile now and then, and wants every chunk published once.
func (r rig) load(chunks int, meanwhile func()) {
	run, err := launch.RunService{Env: r.Env}.Submit(r.Context(), contracts.Submission{Source: `name: j
steps:
  - {name: a, read: {sandbox: s/f}}
  - {name: w, write: {from: a, connection: c, table: t, mode: append}}
`})
	for r.must(err); run.Status == contracts.Running; run = r.run(run.ID) {
		meanwhile()
		if time.Since(run.Started) > time.Minute+time.Duration(chunks)*time.Second/10 {
			r.Fatalf("stalled: %+v", run.Stages)
		}
		time.Sleep(100 * time.Millisecond)
	}
	if run.Status != contracts.Succeeded || run.Steps[1].Rows != int64(chunks) || run.Stages[run.StageOf(1, contracts.Insert)].Rows != int64(chunks) {
		r.Fatalf("got %+v, %+v", run, run.Failure)
	}
}

func TestCoordinatorsAndWorkersJoinAndLeaveMidRun(t *testing.T) {
	t.Parallel()
	const chunks = 200
	r := newRig(t)
	r.serve(r.idle(chunks))
	leave := func() {}
	r.load(chunks, func() {
		leave()
		leave = r.serve(r.idle(chunks))
	})
}

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only on a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkBookkeepingPerChunk is what the queue, the records and the coordinator add to a chunk's two tasks.
func BenchmarkBookkeepingPerChunk(b *testing.B) {
	for _, chunks := range []int{2_000, 20_000} {
		b.Run(fmt.Sprint(chunks), func(b *testing.B) {
			r := newRig(b)
			before := cpuTime()
			r.serve(r.idle(chunks))
			for b.Loop() {
				r.load(chunks, func() {})
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N*chunks), "ms/chunk")
			b.ReportMetric((cpuTime()-before).Seconds()*1000/float64(b.N*chunks), "cpu-ms/chunk")
		})
	}
}
