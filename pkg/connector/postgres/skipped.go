package postgres

import (
	"context"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

var _ sqlsink.Skipper = (*writer)(nil)

// skippingTriggersQuery has a row if one of a table's family has a trigger that runs for each row (1),
// before (2) a DELETE (8) or an UPDATE (16).
const skippingTriggersQuery = withFamily + `SELECT 1 FROM family JOIN pg_catalog.pg_trigger ON tgrelid = member
WHERE tgtype & 3 = 3 AND tgtype & 24 <> 0 AND tgenabled <> 'D' LIMIT 1`

// maySkip takes a row of tableQuery.
func (w *writer) maySkip(ctx context.Context, table []string) (bool, error) {
	if table[rowSecurityAt] == "true" || table[hasRulesAt] == "true" {
		return true, nil
	}
	if table[hasTriggersAt] != "true" && table[hasChildrenAt] != "true" {
		return false, nil
	}
	triggers, err := w.texts(ctx, skippingTriggersQuery, table[oidAt])
	return len(triggers) > 0, err
}

// NotUpdated compares text, since not every type has an equality. A row of this transaction has the age 0.
func (*writer) NotUpdated(columns []sqlsink.Column) string {
	row := func(alias string) string {
		values := make([]string, len(columns))
		for i, column := range columns {
			values[i] = alias + "." + syntax.Name(column.Name) + "::" + column.Base
		}
		return "ROW(" + strings.Join(values, ", ") + `)::text COLLATE "C"`
	}
	return "pg_catalog.age(" + sqlsink.Stored + ".xmin) <> 0 AND " + row(sqlsink.Stored) + " <> " + row(sqlsink.Fresh)
}
