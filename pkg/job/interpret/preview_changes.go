package interpret

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/job/plan"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// A preview follows a statement such as MERGE if it can hold the whole target. It then numbers the rows itself, since
// those that earlier statements would have written have no ids.

// holdTarget reads all the rows of the table that a batch changes, if there is one and they are few enough. If they are
// not, and an earlier statement has written some of them, it returns the line of that.
func (p *preview) holdTarget(ctx context.Context, batch plan.Batch) (lostAt int, _ error) {
	p.held = nil
	step, found := changedRead(batch)
	if !found {
		return 0, nil
	}
	schema := batch.Sources[step.Name].Schema
	own := withoutChangeColumns(schema)
	rows, partial, err := p.rowsOf(ctx, batch, step, connector.Need{Columns: own.Names()}, keptRows)
	if err != nil || partial || rows.Rows() >= keptRows {
		return p.contentsOf(sourceOf(*step.Read)).writtenAt, err
	}
	rows.Schema = own
	numbered := compile.AllColumns("rows", schema, "")
	numbered.SQL = `SELECT *, CAST(row_number() OVER () AS ` + duck.TypeName(schema[len(own)].Type) + `) FROM "rows"`
	held, err := p.firstRows(ctx, map[string]contracts.Manifest{"rows": rows}, batch.Timezone, numbered)
	p.held = &held
	return 0, err
}

// applyChanges returns what a table holds after the changes, or that a preview cannot tell.
func (p *preview) applyChanges(
	ctx context.Context, batch plan.Batch, shown Shown, source contents,
) (contents, error) {
	read, _ := changedRead(batch)
	changes := shown.Step.Write.Changes
	usesDefaults := changes.Inserted != nil && batch.Sources[read.Name].Deferred.Defaulted != nil
	if p.held == nil || shown.Rows == nil || shown.Partial || usesDefaults {
		return contents{lostAt: batch.Line}, nil
	}
	columns := changedColumns(batch)
	values := make([]string, len(columns))
	for i, column := range columns {
		values[i] = valueAfter(column, *changes, p.held.Schema.Index(column.Name) >= 0)
	}
	after := compile.AllColumns("held", columns, "")
	after.Inputs = append(after.Inputs, "changes")
	after.SQL = fmt.Sprintf("SELECT %s FROM held t FULL JOIN changes c USING (%s) WHERE c.%s IS DISTINCT FROM %d",
		strings.Join(values, ", "), contracts.RowIDColumn, contracts.ActionColumn, contracts.DeleteRow)
	inputs := map[string]contracts.Manifest{"held": *p.held, "changes": *shown.Rows}
	rows, err := p.firstRows(ctx, inputs, batch.Timezone, after)
	known := contents{chunks: rows.Chunks, writtenAt: batch.Line, cutAt: source.cutAt}
	if rows.Rows() >= keptRows {
		known.cutAt = batch.Line
	}
	return known, err
}

// valueAfter is the SQL for a column of the row that a stored row t and its change c leave.
func valueAfter(column contracts.Column, changes contracts.RowChanges, isStored bool) string {
	name := duck.Ident(column.Name)
	value := "NULL"
	if isStored {
		value = "t." + name
	}
	value = "CAST(" + value + " AS " + duck.TypeName(column.Type) + ")"
	setBy := func(action contracts.RowAction, columns []string) {
		if slices.Contains(columns, column.Name) {
			value = fmt.Sprintf("if(c.%s = %d, c.%s, %s)", contracts.ActionColumn, action, name, value)
		}
	}
	setBy(contracts.InsertRow, changes.Inserted)
	setBy(contracts.UpdateRow, changes.Updated)
	return value
}
