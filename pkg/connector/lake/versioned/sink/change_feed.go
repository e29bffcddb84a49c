package sink

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Readers of a table's change feed take the files that a commit adds and removes for inserts and deletes. So a write
// that copies rows from one file to another also stores the rows that it really changes.

// These are the types of change, in SQL.
const (
	insertType    = "'insert'"
	deleteType    = "'delete'"
	preimageType  = "'update_preimage'"
	postimageType = "'update_postimage'"
)

func labelled(query, changeType string) string {
	return fmt.Sprintf("SELECT *, %s FROM (%s)", changeType, query)
}

// changedRows makes a chunk of them, or one without rows if the table needs none.
func (r byRow) changedRows(ctx context.Context, found effect, lost removal) (connector.Part, error) {
	if r.definition.ChangeFolder == "" || lost.ids.Rows == 0 {
		return connector.Part{}, nil
	}
	ids := fit.Scan(lost.ids.Name)
	files, err := r.filesOf(ctx, ids)
	if err != nil {
		return connector.Part{}, err
	}
	q := storedQuery{files: files, columns: append(r.definition.Schema(), rowID), inputs: []string{lost.ids.Name}}
	old, err := r.search(ctx, q, func(rows string) string {
		return fmt.Sprintf("FROM %s SEMI JOIN %s USING (%s)", rows, ids, rowID.Name)
	})
	if err != nil {
		return connector.Part{}, err
	}
	return r.Save(ctx, fmt.Sprintf("SELECT %s, if(%s IN (%s), %s, %s) AS %s FROM %s UNION ALL %s",
		r.allColumns(r.definition.Schema().Names()...), rowID.Name, found.updated, preimageType, deleteType,
		duck.Ident(tablelog.ChangeTypeColumn), old, found.labelled))
}

func (t *target) storeChangedRows(ctx context.Context, rows connector.Part) ([]newFile, error) {
	if rows.Rows == 0 {
		return nil, nil
	}
	feed := *t
	feed.definition.DataLocation = t.definition.ChangeFolder
	changeType := tablelog.NewField(tablelog.ChangeTypeColumn, contracts.Of(contracts.String))
	feed.definition.Fields = append(slices.Clone(t.definition.Fields), changeType)
	load := feed.asTable()
	return feed.encode(ctx, load, []connector.Part{rows}, fit.Unchanged(load.Schema), 0)
}
