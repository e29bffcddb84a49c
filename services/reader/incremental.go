package reader

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/run/bookmark"
	"github.com/millrace-etl/millrace/services/reader/increment"
)

// scanNew is locate.Scan for an incremental read.
func (t task) scanNew(
	ctx context.Context, request connector.Request, found []contracts.NamedObject,
) (table scan.Table, err error) {
	var note string
	if t.increment.ByFile() && t.children == nil {
		if found, note, err = t.increment.NewFiles(ctx, found); err != nil {
			return table, err
		}
	}
	request.Evidence = t.increment.Evidence()
	emptyTable, known := t.increment.EmptyTable()
	if empty := !t.read.FromDatabase() && contracts.TotalSize(found) == 0; !empty || !known {
		if table, err = t.scanFound(ctx, request, found); err != nil {
			return table, err
		}
	}
	if known && table.Deferred == nil && table.Rows() == 0 { // Types cannot be inferred from no rows.
		table.Manifest = emptyTable
	}
	if t.children != nil { // The remembered columns lack any that `keep` has gained since.
		table.Schema = t.read.HTTP.WithKept(table.Schema, t.children.parents.Schema)
	}
	switch {
	case t.read.Incremental == nil: // A child of new rows remembers only its columns.
		return table, t.increment.RememberFiles(ctx, table.Schema)
	case t.increment.ByFile():
		table.Report.Notes = slices.Concat(table.Report.Notes, t.increment.Start.Notes, []string{note})
		return table, t.increment.RememberFiles(ctx, table.Schema)
	case table.Deferred != nil:
		return table, t.increment.CheckColumns(table.Schema)
	case t.read.Incremental.Deletes: // The rows are compared in the next stage, when the writes' keys are known.
		return table, nil
	default:
		return t.keepNewRows(ctx, table, nil)
	}
}

// extractNew is locate.Extract for a read by cursor.
func (t task) extractNew(ctx context.Context, described contracts.Manifest, need connector.Need) (scan.Table, error) {
	if err := t.increment.UseKeys(ctx, described.Schema, need); err != nil {
		return scan.Table{}, err
	}
	if err := t.increment.GatherFormerKeys(ctx, t.readTarget); err != nil {
		return scan.Table{}, err
	}
	if scanned := described.Deferred.Scanned; scanned != nil {
		t.increment.Resume(scanned.Evidence)
		return t.keepNewRows(ctx, scan.Table{Manifest: scanned.Rows, Report: scanned.Report}, nil)
	}
	table, err := t.fetchNew(ctx, described, need)
	if errors.Is(err, increment.ErrNeedsAllRows) {
		return t.fetchNew(ctx, described, need)
	}
	return table, err
}

func (t task) fetchNew(ctx context.Context, described contracts.Manifest, need connector.Need) (scan.Table, error) {
	var table scan.Table
	extract := func(
		ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
	) (contracts.Manifest, error) {
		read, err := locate.Extract(ctx, t.options.Connections, request, described, need)
		if request.Ranges == nil || !request.Ranges.Tally {
			table = read
		}
		return read.Manifest, err
	}
	fetched, err := t.increment.Fetch(ctx, described, need, extract)
	if err != nil {
		return table, err
	}
	table.Manifest = fetched
	return t.keepNewRows(ctx, table, described.Deferred.Key)
}

func (t task) keepNewRows(ctx context.Context, table scan.Table, key []string) (scan.Table, error) {
	fresh, notes, err := t.increment.NewRows(ctx, table.Manifest, key)
	table.Manifest = fresh
	table.Report.Notes = slices.Concat(table.Report.Notes, t.increment.Start.Notes, notes)
	return table, err
}

// deferRows leaves the rows that a read with `deletes` has scanned to its extract stage.
func (t task) deferRows(table scan.Table) scan.Table {
	if table.Deferred != nil || t.increment == nil || !t.read.Wanted().Deletes {
		return table
	}
	scanned := &contracts.Scanned{Rows: table.Manifest, Report: table.Report, Evidence: *t.increment.Evidence()}
	return scan.Table{Manifest: contracts.Manifest{Schema: table.Schema, Deferred: &contracts.Deferred{Scanned: scanned}}}
}

// readTarget implements increment.ReadTarget.
func (t task) readTarget(
	ctx context.Context, write contracts.Write, columns []string,
) (_ contracts.Manifest, err error) {
	request := t.Request(t.data, t.options.ChunkSize)
	request.Read = contracts.Read{Connection: write.Connection, Table: write.Table, Path: write.Path}
	request.Progress = func(float64) {}
	var found []contracts.NamedObject
	if write.Path != "" {
		if found, err = locate.Stored(ctx, t.data.Objects, request.Read); err != nil {
			return contracts.Manifest{}, err
		}
	}
	table, err := locate.Scan(ctx, t.options.Connections, request, found)
	needed := slices.DeleteFunc(table.Schema.Names(), func(name string) bool {
		return !slices.ContainsFunc(columns, func(column string) bool { return strings.EqualFold(column, name) })
	})
	if err != nil || len(needed) < len(columns) {
		return contracts.Manifest{}, err
	}
	if table.Deferred != nil {
		table, err = locate.Extract(ctx, t.options.Connections, request, table.Manifest, connector.Need{Columns: needed})
	}
	return table.Manifest, err
}

// openIncrement returns nil unless the step reads incrementally.
func (t task) openIncrement(ctx context.Context) (*increment.Read, error) {
	run := bookmark.Run{Record: t.Record, Job: t.Job, Data: t.data}
	return increment.Open(ctx, run, t.options.Connections, t.Step(), t.request())
}
