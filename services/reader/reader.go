// Package reader scans a run's sources and describes their rows as chunks.
package reader

import (
	"context"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/connector/registry"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/run/artifacts"
	"github.com/millrace-etl/millrace/pkg/run/worker"
	"github.com/millrace-etl/millrace/pkg/secret"
	"github.com/millrace-etl/millrace/services/reader/increment"
)

// Options are a reader's own settings.
type Options struct {
	Connections *registry.Registry
	Secrets     secret.Store
	// ChunkSize, unless 0, applies to jobs that set none.
	ChunkSize int64
	// AllowCommands lets jobs run programs on this machine.
	AllowCommands bool
}

type task struct {
	worker.Attempt
	data    *artifacts.Data
	options Options
	read    contracts.Read
	// limit is the number of rows that a preview asks for, and 0 in a run.
	limit int64
	// increment is nil unless the read is incremental. A preview never reads incrementally.
	increment *increment.Read
	// previewParents is the stored manifest of the rows for which a preview reads a step with `for_each`.
	previewParents *contracts.Object
	// children is nil unless the step has `for_each` and is being scanned.
	children *childRead
	// snapshot is set for a table of a copy whose source has snapshots.
	snapshot connector.Source
}

// Serve does scan and extract tasks until ctx ends.
func Serve(ctx context.Context, env worker.Env, options Options) {
	worker.Serve(ctx, env, contracts.ReaderRole, worker.ByKind(worker.Handlers{
		contracts.Scan:      handler(env, options, task.scan),
		contracts.Extract:   handler(env, options, task.extract),
		contracts.Interpret: interpreter(env, options),
		contracts.List:      extender(env, options, task.list),
		contracts.Snapshot:  extender(env, options, task.readTables),
	}))
}

// handler opens a step's cursor if it has one, reads the source, and stores what was read.
func handler(env worker.Env, options Options, read func(task, context.Context) (scan.Table, error)) worker.Handler {
	return func(ctx context.Context, attempt worker.Attempt) (result contracts.TaskResult, err error) {
		t := task{Attempt: attempt, data: env.Data, options: options, read: *attempt.Job.Steps[attempt.Step()].Read}
		if t.increment, err = t.openIncrement(ctx); err != nil {
			return result, err
		}
		if t.increment != nil && t.read.HTTP != nil {
			t.read.HTTP = t.increment.WithCursorParam(*t.read.HTTP)
		}
		table, err := read(t, ctx)
		if err != nil {
			return result, err
		}
		return t.save(ctx, table)
	}
}

func (t task) request() connector.Request {
	request := t.Request(t.data, t.options.ChunkSize)
	request.Read = t.read
	request.Written = slices.ContainsFunc(t.Job.Steps, t.isWrittenBy)
	request.Limit = t.limit
	request.Snapshot = t.snapshot
	return request
}

func (t task) isWrittenBy(step contracts.Step) bool {
	return t.limit == 0 && step.Write != nil && strings.EqualFold(step.Write.From, t.Job.Steps[t.Step()].Name)
}

// scan reads files, an API or a program to the end. It only describes a database or a lake table.
func (t task) scan(ctx context.Context) (table scan.Table, err error) {
	if t.children, err = t.openChildren(ctx); err != nil {
		return table, err
	}
	request := t.request()
	var found []contracts.NamedObject
	var notes []string
	var morePages atomic.Bool
	switch {
	case t.read.HTTP != nil:
		found, request.Read.FileOptions, notes, err = t.fetchHTTP(ctx, func(records int64) bool {
			enough := t.limit > 0 && records >= t.limit
			morePages.CompareAndSwap(false, enough)
			return enough
		})
		request.Limit = 0
	case t.read.Command != nil:
		found, request.Read.FileOptions, notes, err = t.runCommand(ctx)
		request.Limit = 0 // so that a preview need not run it again
	case t.read.File != "":
		found, err = t.localFiles(ctx)
	case !t.read.FromDatabase():
		found, err = locate.Stored(ctx, t.data.Objects, t.read)
	}
	if err != nil {
		return table, err
	}
	if t.increment != nil {
		table, err = t.scanNew(ctx, request, found)
	} else {
		table, err = t.scanFound(ctx, request, found)
	}
	table.Report.Notes = append(notes, table.Report.Notes...)
	table.Partial = table.Partial || morePages.Load()
	if err == nil && (t.read.HTTP != nil || t.read.Command != nil || table.Report.Rejects != nil) {
		err = t.maskReport(ctx, &table.Report)
	}
	return t.deferRows(table), err
}

// scanFound is locate.Scan, with the columns that `keep` adds.
func (t task) scanFound(
	ctx context.Context, request connector.Request, found []contracts.NamedObject,
) (scan.Table, error) {
	if t.children != nil && t.read.Schema == "" && contracts.TotalSize(found) == 0 {
		return scan.Table{}, t.children.noColumnsError()
	}
	table, err := locate.Scan(ctx, t.options.Connections, request, found)
	if err == nil && t.children != nil && len(t.read.HTTP.Keep) > 0 {
		table.Manifest, err = t.children.addKept(ctx, table)
	}
	return table, err
}

func (t task) extract(ctx context.Context) (scan.Table, error) {
	planned, err := t.data.Plan(ctx, t.Record)
	if err != nil {
		return scan.Table{}, err
	}
	described, err := t.data.Manifest(ctx, t.Record, t.Record.StageOf(t.Step(), contracts.Scan))
	if err != nil {
		return scan.Table{}, err
	}
	return t.extractDescribed(ctx, described, *planned.Stage(t.Stage).Need)
}

func (t task) extractDescribed(
	ctx context.Context, described contracts.Manifest, need connector.Need,
) (scan.Table, error) {
	if t.increment != nil && !t.increment.ByFile() {
		return t.extractNew(ctx, described, need)
	}
	return locate.Extract(ctx, t.options.Connections, t.request(), described, need)
}

func (t task) save(ctx context.Context, table scan.Table) (result contracts.TaskResult, err error) {
	result = contracts.TaskResult{
		Rows:     []int64{table.Rows()},
		Chunks:   len(table.Chunks),
		Rejected: table.Report.Rejected,
		ReadFrom: t.address(),
	}
	if t.increment != nil {
		result.Start = t.increment.Start
		result.Reached = t.increment.Reached
	}
	if table.Deferred == nil {
		if result.Report, err = t.keepReport(ctx, table.Report); err != nil {
			return result, err
		}
	}
	result.Manifest, err = artifacts.Save(ctx, t.data, artifacts.Work(t.Run), table.Manifest)
	return result, err
}

// keepReport stores the report and its rejected rows where they outlive the run.
func (t task) keepReport(ctx context.Context, report contracts.ReadReport) (*contracts.Object, error) {
	if report.Rejects != nil {
		path, err := t.data.Objects.Fetch(ctx, *report.Rejects, t.Scratch)
		if err != nil {
			return nil, err
		}
		kept, err := t.data.Keep(ctx, artifacts.Kept(t.Run), path)
		if err != nil {
			return nil, err
		}
		report.Rejects = &kept
	}
	return artifacts.Save(ctx, t.data, artifacts.Kept(t.Run),
		contracts.StoredReport{Format: contracts.Format, ReadReport: report})
}
