package sqlsink

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
)

// changeRows deletes, updates and inserts the rows that a statement such as MERGE has chosen.
func (t *transaction) changeRows(ctx context.Context) error {
	if len(t.parts) == 0 {
		return t.alter(ctx)
	}
	work, err := t.fillWork(ctx, t.withActions(), []string{contracts.RowIDColumn})
	if err != nil {
		return err
	}
	all, err := t.actionCounts(ctx, work)
	if err != nil {
		return err
	}
	named, err := t.session.NameRows(ctx, t.load, t.table, work.sql, func() error { return t.alter(ctx) })
	if err != nil {
		return err
	}
	wanted, err := t.actionCounts(ctx, work)
	if err != nil {
		return err
	}
	steps := map[contracts.RowAction]func(has string) (int64, error){
		contracts.DeleteRow: func(has string) (int64, error) {
			return t.deleteStored(ctx, work.has(has+" AND "+named))
		},
		contracts.UpdateRow: func(has string) (int64, error) {
			return t.updateFrom(ctx, work, t.plan.For(contracts.UpdateRow).Targets(), nil, has+" AND "+named)
		},
		contracts.InsertRow: func(has string) (int64, error) {
			return t.insertFrom(ctx, work, t.plan.For(contracts.InsertRow).Targets(), has)
		},
	}
	for _, action := range inOrder(t.table, contracts.DeleteRow, contracts.UpdateRow, contracts.InsertRow) {
		if wanted[action] == 0 {
			continue
		}
		done, err := steps[action](fit.HasAction(action))
		if err != nil {
			return err
		}
		if done != wanted[action] {
			return fmt.Errorf("of %d rows, the database changed %d; see whether a trigger leaves rows out, or else %w",
				wanted[action], done, connector.RowsChanged(t.load.Write))
		}
	}
	t.outcome.Updated = all[contracts.UpdateRow]
	t.outcome.Added = t.outcome.Updated + all[contracts.InsertRow]
	t.outcome.Removed = t.outcome.Updated + all[contracts.DeleteRow]
	return nil
}

// withActions returns the plan for all rows, with their ids and actions, and NULL for each value that means nothing.
func (t *transaction) withActions() *fit.Plan {
	all := &fit.Plan{Options: t.plan.Options}
	for _, m := range t.plan.Columns {
		setting := slices.DeleteFunc([]contracts.RowAction{contracts.InsertRow, contracts.UpdateRow},
			func(action contracts.RowAction) bool { return !t.plan.Changes.Sets(action, m.Source) })
		m.SQL = "CASE WHEN " + fit.HasAction(setting...) + " THEN " + m.SQL + " END"
		all.Columns = append(all.Columns, m)
	}
	for _, name := range []string{contracts.RowIDColumn, contracts.ActionColumn} {
		all.Columns = append(all.Columns, fit.Mapping{
			Source: name, Target: name, SQL: name, Type: t.schema[t.schema.Index(name)].Type,
		})
	}
	return all
}

// actionCounts counts the rows of a ChangeRows write by what they do.
func (t *transaction) actionCounts(ctx context.Context, work workTable) (map[contracts.RowAction]int64, error) {
	const action = contracts.ActionColumn
	rows, err := t.texts(ctx, "SELECT "+action+", count(*) FROM "+work.sql+" GROUP BY "+action)
	if err != nil {
		return nil, err
	}
	counts := map[contracts.RowAction]int64{}
	for _, row := range rows {
		var action contracts.RowAction
		var count int64
		if _, err := fmt.Sscan(strings.Join(row, " "), &action, &count); err != nil {
			return nil, err
		}
		counts[action] = count
	}
	return counts, nil
}
