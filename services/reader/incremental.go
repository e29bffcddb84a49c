package reader

import (
	"context"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// scanNew is source.Scan for an incremental read.
func (t task) scanNew(ctx context.Context, request connector.Request, found []contracts.NamedObject) (table scan.Table, err error) {
	var note string
	if t.increment.ByFile() {
		if found, note, err = t.increment.NewFiles(ctx, found); err != nil {
			return table, err
		}
	}
	request.Evidence = t.increment.Evidence()
	nothing, known := t.increment.Nothing()
	if empty := !t.read.FromDatabase() && contracts.TotalSize(found) == 0; !empty || !known {
		if table, err = locate.Scan(ctx, t.options.Connections, request, found); err != nil {
			return table, err
		}
	}
	if known && table.Deferred == nil && table.Rows() == 0 { // whose types would be guesses
		table.Manifest = nothing
	}
	switch {
	case t.increment.ByFile():
		table.Report.Notes = append(table.Report.Notes, note)
		return table, t.increment.RememberFiles(ctx, table.Schema)
	case table.Deferred != nil:
		return table, t.increment.CheckColumns(table.Schema)
	default:
		return t.sift(ctx, table, nil)
	}
}

// extractNew is source.Extract for a read by cursor.
func (t task) extractNew(ctx context.Context, described contracts.Manifest, need connector.Need) (scan.Table, error) {
	request := t.request()
	request.Since = t.increment.Since(described.Schema)
	table, err := locate.Extract(ctx, t.options.Connections, request, described, need)
	if err != nil {
		return table, err
	}
	return t.sift(ctx, table, described.Deferred.Key)
}

func (t task) sift(ctx context.Context, table scan.Table, key []string) (scan.Table, error) {
	fresh, note, err := t.increment.NewRows(ctx, table.Manifest, key)
	table.Manifest, table.Report.Notes = fresh, append(table.Report.Notes, note)
	return table, err
}
