package reader

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"sync/atomic"

	"github.com/sourcegraph/conc/pool"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/job/jobfile"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/bookmark"
	"github.com/millrace-etl/millrace/pkg/secret"
)

// One task reads all the tables of a copy, so that its process can hold their snapshot. No write begins before it has
// ended. If it is killed, the next attempt reads them all from a new snapshot, and two are never mixed.

const (
	// patientAttempts is how many attempts start over after a retryable error of one table. A later one lets that table
	// fail alone.
	patientAttempts = 2
	// leastTableMemory bounds the share of the job's memory that each table gets while it is read.
	leastTableMemory = 64 << 20
)

// copiedTable is one table's part in the task.
type copiedTable struct {
	// read is the position of its read step. Its write follows that.
	read  int
	bytes int64
	err   error
	// rows is nil unless the table has to be written.
	rows    *contracts.Output
	planned plan.Table
}

// readTables reads the tables of a copy step, and plans their writes.
func (t task) readTables(ctx context.Context) (extension plan.Extension, err error) {
	listed, err := t.data.Extension(ctx, *t.Record.Stages[t.Stage-1].Extension)
	if err != nil {
		return extension, err
	}
	t.Record = new(t.Record.Clone()) // Each table notes what it has read in its own steps.
	first := len(t.Record.Steps) - len(listed.Steps)
	var tables []*copiedTable
	for i, bytes := range listed.Sizes {
		read := first + 2*i
		if write := t.Record.Steps[read+1]; write.Failure == nil && write.Outcome == nil {
			tables = append(tables, &copiedTable{read: read, bytes: bytes})
		}
	}
	// The largest go first, so that none of them is left to the end.
	slices.SortStableFunc(tables, func(a, b *copiedTable) int { return cmp.Compare(b.bytes, a.bytes) })
	if err := t.recallAll(ctx, tables); err != nil {
		return extension, err
	}
	if err := t.readAll(ctx, withoutFailed(tables)); err != nil {
		return extension, err
	}
	extension.FirstStage = len(t.Record.Stages)
	for _, table := range tables {
		switch {
		case table.err != nil:
			t.Record.Steps[table.read+1].FailTable(*contracts.NewFailure("", t.shown(ctx, table.err)))
		case table.rows != nil:
			at := plan.Position{Steps: table.read, Stages: extension.FirstStage + len(extension.Stages)}
			extension.Stages = append(extension.Stages, table.planned.WriteStages(*table.rows, at)...)
		}
	}
	extension.States = t.Record.Steps[first:]
	extension.Report = t.Record.Steps[t.Step()].Report
	return extension, nil
}

func withoutFailed(tables []*copiedTable) []*copiedTable {
	return slices.DeleteFunc(slices.Clone(tables), func(table *copiedTable) bool { return table.err != nil })
}

// shown is a table's error as its step may have it.
func (t task) shown(ctx context.Context, err error) error {
	if fault, isFault := errors.AsType[*jobfile.Error](err); isFault { // A table's steps have no place in the job file.
		err = errors.New(fault.Message)
	}
	return secret.NewKeeper(ctx, t.options.Secrets).HideFor(t.Job).Error(err)
}

// lanes is how many tables are read at once. That bounds the source's connections.
func (t task) lanes() int { return min(t.Job.Resources.Parallelism, t.Job.Resources.CPU) }

// each does some work for the tables side by side. An error is kept with its table, unless the task should start over.
func (t task) each(
	ctx context.Context, tables []*copiedTable, lanes int, work func(context.Context, *copiedTable) error,
) error {
	workers := pool.New().WithMaxGoroutines(lanes).WithContext(ctx).WithCancelOnError().WithFirstError()
	for _, table := range tables {
		workers.Go(func(ctx context.Context) error {
			if ctx.Err() == nil {
				table.err = work(ctx, table)
			}
			if retryable.IsOutage(table.err) || retryable.Is(table.err) && t.Number <= patientAttempts {
				return table.err
			}
			return context.Cause(ctx)
		})
	}
	return workers.Wait()
}

// recallAll asks the targets where the incremental reads begin. It comes first, so that the snapshot is held briefly.
func (t task) recallAll(ctx context.Context, tables []*copiedTable) error {
	steps := t.Record.Steps
	tables = slices.DeleteFunc(slices.Clone(tables), func(table *copiedTable) bool {
		return steps[table.read].Increment == nil
	})
	if len(tables) == 0 {
		return nil
	}
	sink, err := t.options.Connections.Sink(*t.Job.Steps[tables[0].read+1].Write)
	if err != nil {
		return err
	}
	lanes := t.lanes()
	if _, isHolder := sink.(connector.Holder); isHolder { // It is opened once, for one call after another.
		lanes = 1
	}
	run := bookmark.Run{Record: t.Record, Job: t.Job, Data: t.data}
	return connector.Hold(ctx, sink, func(ctx context.Context) error {
		return t.each(ctx, tables, lanes, func(ctx context.Context, table *copiedTable) (err error) {
			steps[table.read].Increment.Start, err = run.Recall(ctx, t.options.Connections, table.read)
			return err
		})
	})
}

// readAll reads the tables from one snapshot, if their database has any.
func (t task) readAll(ctx context.Context, tables []*copiedTable) error {
	if len(tables) == 0 {
		return nil
	}
	request := connector.SnapshotRequest{Connections: t.lanes(), Timezone: t.Job.Timezone}
	for _, table := range tables {
		request.Tables = append(request.Tables, t.Job.Steps[table.read].Read.Table)
	}
	snapshot, err := t.options.Connections.Snapshot(ctx, t.Job.Steps[t.Step()].Copy.From, request)
	if err != nil {
		return err
	}
	if snapshot != nil {
		defer snapshot.Close()
		t.snapshot = snapshot.Source
		report := contracts.ReadReport{Notes: []string{snapshot.Note}}
		if t.Record.Steps[t.Step()].Report, err = t.keepReport(ctx, report); err != nil {
			return err
		}
	}
	resources := &t.Job.Resources
	resources.Memory = max(resources.Memory/contracts.ByteSize(min(t.lanes(), len(tables))), leastTableMemory)
	var ended atomic.Int64
	return t.each(ctx, tables, t.lanes(), func(ctx context.Context, table *copiedTable) error {
		defer func() { t.Progress(float64(ended.Add(1)) / float64(len(tables))) }()
		own, err := t.forStep(table.read)
		if err != nil {
			return err
		}
		defer os.RemoveAll(own.Scratch)
		return own.readTable(ctx, table)
	})
}

// forStep returns the task that a read step would have in a stage of its own.
func (t task) forStep(read int) (_ task, err error) {
	view := *t.Record
	view.Stages = []contracts.Stage{{Kind: contracts.Extract, Steps: []int{read}}}
	t.Record = &view
	t.Stage = 0
	t.read = *t.Job.Steps[read].Read
	t.Progress = func(float64) {}
	t.Scratch, err = os.MkdirTemp(t.Scratch, "table-")
	return t, err
}

// readTable scans, plans and extracts one table.
func (t task) readTable(ctx context.Context, table *copiedTable) (err error) {
	if t.increment, err = t.openIncrement(ctx); err != nil {
		return err
	}
	described, err := t.scan(ctx)
	if err != nil {
		return err
	}
	read := t.Job.Steps[table.read]
	write := t.Job.Steps[table.read+1]
	table.planned, err = plan.ResolveTable(ctx, t.Job, read, write, described.Manifest, t.Record.Started)
	if err != nil {
		return err
	}
	need, _ := table.planned.NeedOf(read.Name)
	extracted, err := t.extractDescribed(ctx, described.Manifest, need)
	if err != nil {
		return err
	}
	state := &t.Record.Steps[table.read]
	if t.increment != nil {
		state.Increment.Reached = t.increment.Reached
		if extracted.Rows() == 0 && state.Increment.Unchanged() {
			t.Record.Steps[table.read+1].Outcome = &contracts.WriteOutcome{}
			return nil
		}
	}
	state.Rows = extracted.Rows()
	state.ReadFrom = t.address()
	if len(extracted.Report.Notes) > 0 {
		if state.Report, err = t.keepReport(ctx, extracted.Report); err != nil {
			return err
		}
	}
	stored, err := artifacts.Save(ctx, t.data, artifacts.Work(t.Run), extracted.Manifest)
	if err != nil {
		return err
	}
	table.rows = new(plan.OutputOf(extracted.Manifest, *stored))
	return nil
}
