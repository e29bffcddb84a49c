package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/replace"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// deleteWhere removes the table's rows that meet the load's `where`.
func deleteWhere(
	ctx context.Context, conn *sql.Conn, load connector.Load, target table, plan *fit.Plan, parts []connector.Part,
) (removed int64, err error) {
	if err := replace.CheckAsStored(ctx, load, plan, parts); err != nil {
		return 0, err
	}
	var stored contracts.Schema
	for _, c := range target.Columns {
		stored = append(stored, contracts.Column{Name: c.Name, Type: parseType(asSource(c.Type)).Holder()})
	}
	filter, err := replace.For(ctx, load, stored)
	if err != nil {
		return 0, err
	}
	if err := filter.Prepare(conn); err != nil {
		return 0, err
	}
	rows := func(id string) string {
		values := []string{id + " AS " + replace.IDColumn}
		for _, column := range filter.Columns {
			values = append(values, asRead(column)+" AS "+duck.Ident(column.Name))
		}
		return "SELECT " + strings.Join(values, ", ") + " FROM " + target.sql()
	}
	if !target.hidesRowID() {
		statement := "DELETE FROM " + target.sql() + " WHERE rowid IN (" + filter.Select(rows("rowid")) + ")"
		removed, err = execCounting(ctx, conn, statement)
		return removed, filter.Explain(err)
	}
	positions := filter.Select(rows("row_number() OVER ()"))
	_, err = conn.ExecContext(ctx, fmt.Sprintf("CREATE TEMP TABLE %s (position) AS %s", named, positions))
	if err != nil {
		return 0, filter.Explain(err)
	}
	return target.deleteNamed(ctx, conn)
}

// asRead is a column's value in the type that a read gives it, without the collation that the table may have for it.
func asRead(column contracts.Column) string {
	value := "CAST(" + duck.Ident(column.Name) + " AS " + duck.TypeName(column.Type) + ")"
	if column.Type.Kind == contracts.String {
		return "decode(encode(" + value + "))"
	}
	return value
}

// hidesRowID reports whether a column of the table's own has the name of DuckDB's.
func (t table) hidesRowID() bool {
	return slices.ContainsFunc(t.Columns, func(c column) bool { return strings.EqualFold(c.Name, "rowid") })
}
