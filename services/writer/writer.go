// Package writer does the steps that change a target system. It takes a write step through the phases of its
// sink (prepare, insert, seal, publish, discard), and runs an exec step's statements or program.
package writer

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/platform/stall"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/published"
	"github.com/millrace-etl/millrace/pkg/run/worker"
)

type task struct {
	worker.Attempt
	data        *artifacts.Data
	ledger      published.Ledger
	load        connector.Load
	target      connector.Sink
	destination *contracts.Destination
	// inFiles says that the target is a folder, whose files the writer encodes itself.
	inFiles bool
}

// Serve does the tasks of write and exec steps until ctx ends. allowCommands lets jobs run programs on this machine.
func Serve(ctx context.Context, env worker.Env, connections *registry.Registry, allowCommands bool) {
	s := service{
		data: env.Data, ledger: published.New(env.State, env.Data), connections: connections,
		programs: programs{env: env, allowed: allowCommands},
	}
	worker.Serve(ctx, env, contracts.WriterRole, worker.ByKind(worker.Handlers{
		contracts.Execute: s.exec,
		contracts.Alter:   s.alter,
		contracts.Prepare: s.phase((*task).prepare),
		contracts.Insert:  s.phase((*task).insert),
		contracts.Seal:    s.phase((*task).seal),
		contracts.Publish: warnOfPartialPublish(s.phase((*task).publish)),
		contracts.Discard: s.phase((*task).discard),
	}))
}

type service struct {
	ledger      published.Ledger
	data        *artifacts.Data
	connections *registry.Registry
	programs    programs
}

// destination returns where the step takes effect. It refuses any other place than the one that the step began on.
func (s service) destination(attempt worker.Attempt) (*contracts.Destination, error) {
	step := attempt.Job.Steps[attempt.Step()]
	destination, err := s.connections.Destination(step)
	begun := attempt.Record.Steps[attempt.Step()].Destination
	if begun != nil && (err != nil || *begun != *destination) {
		// This is retryable because another writer, or this one after a restart, may have the right setting.
		return nil, retryable.Mark(fmt.Errorf(
			"this step began on %s, which %s does not name here; give all writers the same value",
			begun.Address, registry.Variable(step.Connection())))
	}
	return destination, err
}

func (s service) exec(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
	destination, err := s.destination(attempt)
	if err != nil {
		return contracts.TaskResult{}, err
	}
	job := attempt.Job
	step := job.Steps[attempt.Step()]
	outcome, err := s.execWithReceipt(ctx, attempt, func(ctx context.Context) error {
		if step.RunsCommand() {
			return s.programs.run(ctx, attempt)
		}
		executor, err := s.connections.Executor(step.Connection())
		if err != nil {
			return err
		}
		return executor.Exec(ctx, step.Exec.SQL, job.Params, job.Timezone)
	})
	return contracts.TaskResult{Destination: destination, Outcome: &outcome}, err
}

// phase returns a handler that opens a write step's sink and does one phase of the write.
func (s service) phase(do func(*task, context.Context) (contracts.TaskResult, error)) worker.Handler {
	return func(ctx context.Context, attempt worker.Attempt) (result contracts.TaskResult, err error) {
		t, err := s.openSink(ctx, attempt)
		if err != nil {
			return result, err
		}
		planned, err := s.data.Plan(ctx, t.Record)
		if err != nil {
			return result, err
		}
		t.load.Schema = planned.Stage(t.Stage).Schema
		t.load.Declared = planned.Stage(t.Stage).Declared
		if t.worksInProcess() {
			return do(t, ctx)
		}
		err = stall.Watch(ctx, t.peer(), func(ctx context.Context) (err error) {
			result, err = do(t, ctx)
			return err
		})
		return result, err
	}
}

// worksInProcess reports whether the phase takes this worker's memory for as long as it lasts, so that it must keep
// its slot. Any other phase mostly waits for its target.
func (t *task) worksInProcess() bool {
	sealsInProcess := t.destination.File || t.load.Write.Mode == contracts.SCD2
	return t.destination.System == "duckdb" || t.inFiles && t.Kind() == contracts.Insert ||
		sealsInProcess && t.Kind() == contracts.Seal
}

// peer is the target as stall.Watch knows it. A large write is silent for long, so the limits are generous.
func (t *task) peer() stall.Peer {
	return stall.Peer{
		Name:        "the connection " + t.destination.Connection,
		LikelyCause: "the write may be large, or another writer may hold " + t.destination.Table,
		IdleAfter:   3 * time.Second,
		WarnAfter:   5 * time.Minute,
	}
}

func (s service) openSink(ctx context.Context, attempt worker.Attempt) (t *task, err error) {
	t = &task{Attempt: attempt, data: s.data, ledger: s.ledger}
	if t.destination, err = s.destination(attempt); err != nil {
		return nil, err
	}
	t.load = t.newLoad()
	if t.target, err = t.sinkOf(ctx, s.connections, t.load.Write); err != nil {
		return nil, err
	}
	t.inFiles = writesFiles(s.connections, t.load.Write)
	state := t.Record.Steps[t.Step()]
	t.load.Continues = t.bookmarks().Continues(t.Step())
	if state.Replaces != "" {
		t.load.Write.Mode = contracts.Overwrite
	}
	return t, nil
}

func writesFiles(connections *registry.Registry, write contracts.Write) bool {
	return write.LakePath() != "" || connections.InFiles(write.Connection, write.Files())
}

// warnOfPartialPublish adds to a failure that the target may have changed, unless the sink says that it has not.
func warnOfPartialPublish(publish worker.Handler) worker.Handler {
	return func(ctx context.Context, attempt worker.Attempt) (contracts.TaskResult, error) {
		result, err := publish(ctx, attempt)
		if err != nil && !errors.Is(err, connector.ErrUnchanged) {
			table := attempt.Record.Steps[attempt.Step()].Destination.Table
			err = fmt.Errorf("publishing had begun, so check what %s holds before running again: %w", table, err)
		}
		return result, err
	}
}

// loadID is unique to a run and a step.
func loadID(attempt worker.Attempt) string {
	return fmt.Sprintf("%s_%d", strings.ReplaceAll(attempt.Run, "-", "_"), attempt.Step())
}

// newLoad describes the write to its sink, all but its columns.
func (t *task) newLoad() connector.Load {
	return connector.Load{
		ID:         loadID(t.Attempt),
		Write:      *t.Job.Steps[t.Step()].Write,
		Timezone:   t.Job.Timezone,
		Evaluation: t.evaluation(),
		Resources:  t.Job.Resources,
		Attempt:    t.ID,
		Scratch:    t.Scratch,
	}
}

func (t *task) prepare(ctx context.Context) (contracts.TaskResult, error) {
	prepared, err := t.target.Prepare(ctx, t.load)
	return contracts.TaskResult{Destination: t.destination, SinkState: prepared}, err
}

// resultOf returns what an earlier phase noted.
func (t *task) resultOf(ctx context.Context, phase contracts.StageKind) (*contracts.TaskResult, error) {
	record, err := t.data.Winner(ctx, t.Record, t.Record.StageOf(t.Step(), phase), 0)
	return record.Result, err
}

func (t *task) part(index int, attempt string, chunk contracts.Chunk) connector.Part {
	fetch := func(ctx context.Context) (string, error) { return t.data.Objects.Fetch(ctx, chunk.Object, t.Scratch) }
	return connector.Part{
		Index: index, Attempt: attempt, Rows: chunk.Rows, Bytes: chunk.Object.Size, Name: chunk.Object.Key, Fetch: fetch,
	}
}

func (t *task) otherPart(ctx context.Context, index int) (_ connector.Part, isMade bool, _ error) {
	chunks, err := t.data.ChunkAt(ctx, t.Record, *t.Record.Stages[t.Stage].Follows, index)
	if errors.Is(err, artifacts.ErrNoResult) {
		return connector.Part{}, false, nil
	}
	if err != nil || len(chunks) == 0 {
		return connector.Part{Index: index}, true, err
	}
	return t.part(index, "", chunks[0]), true, nil
}

func (t *task) insert(ctx context.Context) (result contracts.TaskResult, err error) {
	chunks, err := t.data.ChunkAt(ctx, t.Record, *t.Record.Stages[t.Stage].Follows, t.Index)
	if err != nil || len(chunks) == 0 {
		return result, err
	}
	prepared, err := t.resultOf(ctx, contracts.Prepare)
	if err != nil {
		return result, err
	}
	result = contracts.TaskResult{Chunk: &chunks[0], Rows: []int64{chunks[0].Rows}}
	part := t.part(t.Index, t.ID, chunks[0])
	part.Other = t.otherPart
	part.Of = t.Record.Stages[t.Stage].Tasks
	if part, err = t.checkWhere(ctx, part); err != nil {
		return result, err
	}
	if part, result.Partitions, err = t.partitionsIn(ctx, part); err != nil {
		return result, err
	}
	return result, t.target.Stage(ctx, t.load, prepared.SinkState, part)
}

// parts are the winning attempts of the insert stage. Together they must hold every row of the source.
func (t *task) parts(ctx context.Context) ([]connector.Part, error) {
	at := t.Record.StageOf(t.Step(), contracts.Insert)
	stage := t.Record.Stages[at]
	var parts []connector.Part
	var rows int64
	for index := range stage.Tasks {
		record, err := t.data.Winner(ctx, t.Record, at, index)
		if err != nil {
			return nil, err
		}
		if chunk := record.Result.Chunk; chunk != nil {
			part := t.part(index, record.Attempt, *chunk)
			part.Of = stage.Tasks
			parts = append(parts, part)
			rows += chunk.Rows
		}
	}
	planned, err := t.data.Plan(ctx, t.Record)
	if err != nil {
		return nil, err
	}
	if planned.Stage(*stage.Follows).Removal != nil {
		rows -= t.Record.Stages[*stage.Follows].Rows
	}
	for _, step := range t.Record.Steps {
		if strings.EqualFold(step.Name, t.load.Write.From) && step.Rows != rows {
			return nil, fmt.Errorf("step %q has %d rows but %d were staged; "+
				"this is a fault in Millrace, please report it", step.Name, step.Rows, rows)
		}
	}
	return parts, nil
}

func (t *task) seal(ctx context.Context) (result contracts.TaskResult, err error) {
	parts, err := t.parts(ctx)
	if err != nil {
		return result, err
	}
	if len(parts) == 0 && t.load.Write.Mode.Clears() {
		if err := t.checkMayEmpty(ctx); err != nil {
			return result, err
		}
	}
	prepared, err := t.resultOf(ctx, contracts.Prepare)
	if err != nil {
		return result, err
	}
	if len(parts) == 0 && t.isIdle(prepared.SinkState) {
		return contracts.TaskResult{Outcome: &contracts.WriteOutcome{}}, nil
	}
	if result.Extent, err = t.extentOf(ctx, parts); err != nil {
		return result, err
	}
	result.SinkState, err = t.target.Seal(ctx, t.load, prepared.SinkState, parts)
	return result, err
}

func (t *task) publish(ctx context.Context) (result contracts.TaskResult, err error) {
	parts, err := t.parts(ctx)
	if err != nil {
		return result, err
	}
	sealed, err := t.resultOf(ctx, contracts.Seal)
	if err != nil {
		return result, err
	}
	if sealed.Outcome != nil { // The write is idle.
		return contracts.TaskResult{Outcome: sealed.Outcome}, nil
	}
	var outcome contracts.WriteOutcome
	err = connector.Hold(ctx, t.target, func(ctx context.Context) (err error) {
		outcome, err = t.publishWithReceipt(ctx, sealed, parts)
		return err
	})
	return contracts.TaskResult{Outcome: &outcome}, err
}

func (t *task) discard(ctx context.Context) (contracts.TaskResult, error) {
	if t.wasIdle(ctx) {
		return contracts.TaskResult{}, nil
	}
	return contracts.TaskResult{}, t.target.Discard(ctx, t.load)
}
