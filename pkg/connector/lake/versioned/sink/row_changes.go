package sink

import (
	"context"
	"fmt"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
)

// changeRows finds the effect of the so many rows of a ChangeRows write.
func (r byRow) changeRows(ctx context.Context, p *plan, rows int64) (found effect, err error) {
	var inserts, updates, deletes int64
	const count = "SELECT count(*) FILTER %s, count(*) FILTER %s, count(*) FILTER %s FROM %s"
	query := fmt.Sprintf(count, fit.HasAction(contracts.InsertRow), fit.HasAction(contracts.UpdateRow),
		fit.HasAction(contracts.DeleteRow), fit.Scan(r.chunks...))
	if err := r.QueryRowContext(ctx, query).Scan(&inserts, &updates, &deletes); err != nil {
		return found, err
	}
	if counted := inserts + updates + deletes; counted != rows {
		return found, fmt.Errorf("there are %d changes where the chunks have %d; nothing was published", counted, rows)
	}
	p.Outcome = contracts.WriteOutcome{Added: inserts + updates, Updated: updates}
	if updates+deletes > 0 {
		found.lost = r.idsOf(contracts.UpdateRow, contracts.DeleteRow)
	}
	inserted := r.fit.For(contracts.InsertRow)
	found.gained = fmt.Sprintf("SELECT %s FROM (%s)",
		r.allColumns(inserted.Targets()...), r.converted(inserted, rowID.Name))
	found.updated = r.idsOf(contracts.UpdateRow)
	found.labelled = labelled(found.gained, insertType)
	if updates == 0 {
		return found, nil
	}
	updated, err := r.updatedRows(ctx)
	found.labelled = labelled(updated, postimageType) + " UNION ALL " + found.labelled
	found.gained = updated + " UNION ALL " + found.gained
	return found, err
}

func (r byRow) idsOf(actions ...contracts.RowAction) string {
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", rowID.Name, fit.Scan(r.chunks...), fit.HasAction(actions...))
}

// updatedRows is a query of the updated rows, with their stored values in the columns that the updates do not set.
func (r byRow) updatedRows(ctx context.Context) (string, error) {
	updated := r.fit.For(contracts.UpdateRow)
	carried := r.carried(updated.Targets())
	query := fmt.Sprintf("SELECT %s FROM (%s)",
		r.allColumns(slices.Concat(updated.Targets(), carried)...), r.converted(updated, rowID.Name))
	if len(carried) == 0 {
		return query, nil
	}
	ids := r.idsOf(contracts.UpdateRow)
	files, err := r.filesOf(ctx, "("+ids+")")
	if err != nil {
		return "", err
	}
	q := storedQuery{files: files, columns: append(r.columns(carried...), rowID), inputs: r.chunks}
	old, err := r.search(ctx, q, func(rows string) string {
		return fmt.Sprintf("FROM %s SEMI JOIN (%s) USING (%s)", rows, ids, rowID.Name)
	})
	return fmt.Sprintf("%s JOIN %s USING (%s)", query, old, rowID.Name), err
}

// filesAmong returns the stored files whose indexes a query gives.
func (r byRow) filesAmong(ctx context.Context, query string) (files []stored.File, err error) {
	rows, err := r.QueryContext(ctx, "FROM ("+query+") ORDER BY 1")
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var index int
		if err := rows.Scan(&index); err != nil || index < 0 || index >= len(r.files) {
			return nil, errWrongIDs
		}
		files = append(files, r.files[index])
	}
	return files, rows.Err()
}
