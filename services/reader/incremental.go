package reader

import (
	"context"
	"slices"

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
	if t.increment.ByFile() {
		if found, note, err = t.increment.NewFiles(ctx, found); err != nil {
			return table, err
		}
	}
	request.Evidence = t.increment.Evidence()
	emptyTable, known := t.increment.EmptyTable()
	if empty := !t.read.FromDatabase() && contracts.TotalSize(found) == 0; !empty || !known {
		if table, err = locate.Scan(ctx, t.options.Connections, request, found); err != nil {
			return table, err
		}
	}
	if known && table.Deferred == nil && table.Rows() == 0 { // Types cannot be inferred from no rows.
		table.Manifest = emptyTable
	}
	switch {
	case t.increment.ByFile():
		table.Report.Notes = slices.Concat(table.Report.Notes, t.increment.Start.Notes, []string{note})
		return table, t.increment.RememberFiles(ctx, table.Schema)
	case table.Deferred != nil:
		return table, t.increment.CheckColumns(table.Schema)
	default:
		return t.keepNewRows(ctx, table, nil)
	}
}

// extractNew is locate.Extract for a read by cursor.
func (t task) extractNew(ctx context.Context, described contracts.Manifest, need connector.Need) (scan.Table, error) {
	var table scan.Table
	extract := func(
		ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
	) (_ contracts.Manifest, err error) {
		table, err = locate.Extract(ctx, t.options.Connections, request, described, need)
		return table.Manifest, err
	}
	if _, err := t.increment.Fetch(ctx, described, need, extract); err != nil {
		return table, err
	}
	return t.keepNewRows(ctx, table, described.Deferred.Key)
}

func (t task) keepNewRows(ctx context.Context, table scan.Table, key []string) (scan.Table, error) {
	fresh, notes, err := t.increment.NewRows(ctx, table.Manifest, key)
	table.Manifest = fresh
	table.Report.Notes = slices.Concat(table.Report.Notes, t.increment.Start.Notes, notes)
	return table, err
}

// openIncrement returns nil unless the step reads incrementally.
func (t task) openIncrement(ctx context.Context) (*increment.Read, error) {
	run := bookmark.Run{Record: t.Record, Job: t.Job, Data: t.data}
	return increment.Open(ctx, run, t.options.Connections, t.Step(), t.request())
}
