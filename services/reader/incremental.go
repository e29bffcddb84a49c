package reader

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/format/scan"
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
		table.Report.Notes = append(table.Report.Notes, note)
		return table, t.increment.RememberFiles(ctx, table.Schema)
	case table.Deferred != nil:
		return table, t.increment.CheckColumns(table.Schema)
	default:
		return t.keepNewRows(ctx, table, nil)
	}
}

// extractNew is locate.Extract for a read by cursor.
func (t task) extractNew(ctx context.Context, described contracts.Manifest, need connector.Need) (scan.Table, error) {
	request := t.request()
	request.Since = t.increment.Since(described.Schema)
	table, err := locate.Extract(ctx, t.options.Connections, request, described, need)
	if err != nil {
		return table, err
	}
	return t.keepNewRows(ctx, table, described.Deferred.Key)
}

func (t task) keepNewRows(ctx context.Context, table scan.Table, key []string) (scan.Table, error) {
	fresh, note, err := t.increment.NewRows(ctx, table.Manifest, key)
	table.Manifest = fresh
	table.Report.Notes = append(table.Report.Notes, note)
	return table, err
}
