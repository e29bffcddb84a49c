package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// table is the target as one call found it. It is also the sink's State.
type table struct {
	Schema  string   `json:"schema"`
	Name    string   `json:"name"`
	Comment string   `json:"comment,omitempty"`
	Columns []column `json:"columns"` // none if the table is missing

	Blank    []string `json:"blank,omitempty"`    // as in drift.Table
	Outgrown []string `json:"outgrown,omitempty"` // by the load's values; known from Seal on
}

type column struct {
	Name       string `json:"name"`
	Type       string `json:"type"`
	Nullable   bool   `json:"nullable"`
	HasDefault bool   `json:"has_default"`
	Generated  bool   `json:"generated,omitempty"`
	Marked     bool   `json:"marked,omitempty"` // its comment says that Millrace created the table
}

func (t table) missing() bool { return len(t.Columns) == 0 }

func (t table) sql() string {
	return catalog + "." + duck.Ident(t.Schema) + "." + duck.Ident(t.Name)
}

// targetOf is a load's table as if it were missing.
func targetOf(load connector.Load) (table, error) {
	schema, name, err := connector.SplitTable(load.Write.Table)
	if err == nil && strings.EqualFold(schema, ownSchema) {
		err = fmt.Errorf("the schema %s holds Millrace's record of loads; write to another", ownSchema)
	}
	return table{Schema: cmp.Or(schema, "main"), Name: name}, err
}

// withColumnTypes adds the names and types of the columns, if the table is there. Unlike a query of the catalog, this
// costs the same however many tables the file has.
func (t table) withColumnTypes(ctx context.Context, conn *sql.Conn) (_ table, err error) {
	query := "SELECT column_name, column_type, false, false, false, false FROM (DESCRIBE " + t.sql() + ")"
	t.Columns, err = readColumns(ctx, conn, query)
	if failure, failed := errors.AsType[*duckdb.Error](err); failed && failure.Type == duckdb.ErrorTypeCatalog {
		return t, nil
	}
	return t, err
}

func describe(ctx context.Context, conn *sql.Conn, load connector.Load) (table, error) {
	target, err := targetOf(load)
	if err != nil {
		return target, err
	}
	where := " WHERE table_catalog = current_database() AND " + sameName("table_schema") + " AND " + sameName("table_name")
	var kind string
	query := "SELECT table_type, coalesce(table_comment, '') FROM information_schema.tables" + where
	err = conn.QueryRowContext(ctx, query, target.Schema, target.Name).Scan(&kind, &target.Comment)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return target, nil
	case err != nil:
		return target, err
	case kind != "BASE TABLE":
		return target, fmt.Errorf("%s is a view; write to the table behind it", load.Write.Table)
	}
	const columns = "SELECT column_name, data_type, is_nullable = 'YES', column_default IS NOT NULL, " +
		"is_generated = 'ALWAYS', " +
		"column_comment IS NOT DISTINCT FROM '" + connector.CreatedComment + "' FROM information_schema.columns"
	target.Columns, err = readColumns(ctx, conn, columns+where+" ORDER BY ordinal_position", target.Schema, target.Name)
	if err != nil {
		return target, err
	}
	target.Blank, err = target.findBlank(ctx, conn, load)
	return target, err
}

// sameName compares a column with a parameter as DuckDB compares names, ignoring the case of ASCII letters only.
func sameName(column string) string {
	const letters = "'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz'"
	return "translate(" + column + ", " + letters + ") = translate(?, " + letters + ")"
}

// describing selects from DESCRIBE what readColumns takes.
const describing = `SELECT column_name, column_type, "null" = 'YES', false, false, false FROM (DESCRIBE `

func readColumns(ctx context.Context, conn *sql.Conn, query string, arguments ...any) (columns []column, err error) {
	rows, err := conn.QueryContext(ctx, query, arguments...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c column
		if err := rows.Scan(&c.Name, &c.Type, &c.Nullable, &c.HasDefault, &c.Generated, &c.Marked); err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, rows.Err()
}

// plan matches the load with the table as it is to be. A missing table will have the load's own types.
func (t table) plan(load connector.Load, outgrown []string) (*fit.Plan, error) {
	if err := t.checkPartitionTerms(load); err != nil {
		return nil, err
	}
	if t.missing() && load.Write.Mode == contracts.ChangeRows {
		return nil, connector.RowsChanged(load.Write)
	}
	if t.missing() {
		return fit.Unchanged(load.Schema), nil
	}
	if err := t.checkPartitions(load.Write); err != nil {
		return nil, err
	}
	model := t.model()
	changes, err := model.SparkChanges(load, outgrown)
	if err != nil {
		return nil, model.Explain(load, err)
	}
	plan, err := t.match(load, changes)
	return plan, model.Explain(load, err)
}

func (t table) match(load connector.Load, changes []drift.Change) (*fit.Plan, error) {
	var columns []fit.Column
	for _, c := range t.changed(changes) {
		column := fit.Column{Name: c.Name, Type: parseType(c.Type), HasDefault: c.HasDefault, Computed: c.Generated}
		column.Type.Nullable = c.Nullable
		columns = append(columns, column)
	}
	options := fit.Options{
		Timezone: load.Timezone, Changes: load.Write.Changes, Marked: load.Marked, Mirrors: load.Write.Mirrors,
	}
	return fit.Match(load.Schema, columns, options)
}

// lacking names the stored columns that the plan does not fill.
func (t table) lacking(plan *fit.Plan) (names []string) {
	for _, c := range t.Columns {
		if !c.Generated && !slices.Contains(plan.Targets(), c.Name) {
			names = append(names, c.Name)
		}
	}
	return names
}

// created is the table as a load creates it.
func (t table) created(load connector.Load) table {
	t.Columns = make([]column, len(load.Schema))
	for i, c := range load.Schema {
		t.Columns[i] = column{
			Name: c.Name, Type: duck.TypeName(c.Type.ReplaceVoid(contracts.String)), Nullable: true, Marked: i == 0,
		}
	}
	t.Comment = connector.CreatedComment
	if len(load.Write.PartitionBy) > 0 {
		t.Comment += "; " + partitionComment(load.Write.PartitionBy)
	}
	return t
}

// create returns the statements that make the table.
func (t table) create() string {
	columns := make([]string, len(t.Columns))
	for i, c := range t.Columns {
		columns[i] = duck.Ident(c.Name) + " " + c.Type
	}
	return fmt.Sprintf("CREATE SCHEMA IF NOT EXISTS %[1]s.%[2]s; CREATE TABLE %[3]s (%[4]s); "+
		"COMMENT ON TABLE %[3]s IS %[5]s; COMMENT ON COLUMN %[3]s.%[6]s IS %[7]s",
		catalog, duck.Ident(t.Schema), t.sql(), strings.Join(columns, ", "), duck.Literal(t.Comment),
		duck.Ident(t.Columns[0].Name), duck.Literal(connector.CreatedComment))
}
