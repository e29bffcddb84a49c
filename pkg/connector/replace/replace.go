// Package replace evaluates the `where` of a replace_where write, in Spark's meaning and on DuckDB, for all sinks.
//
// A sink stages the new rows as for an append. The writer has by then called CheckPart on each. While the sink holds
// its target, it calls CheckAsStored, learns which stored rows go, and removes those in the step that adds the new
// ones. A database learns it from Find. A sink whose rows DuckDB can read runs a Filter over them.
package replace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/spark"
)

// IDColumn tells apart the rows that a Filter judges. It is a sink's own choice, of any type.
const IDColumn = "_millrace_judged"

const oneRowOnly = "`where` may test only the columns of one row; use a parameter in place of a subquery"

// Filter is a load's `where`, for rows with certain columns.
type Filter struct {
	// Columns are those that it names, in the rows' order and types. There may be none.
	Columns contracts.Schema
	// Condition holds for every row that meets it, and perhaps for others. It may be nil.
	Condition *contracts.Condition
	// Exact says that no other row passes Condition.
	Exact bool

	table    string
	compiled compile.Compiled
}

// Check finds the faults in a load's `where`. Without a Schema, it finds those that need no columns. A *compile.Error
// has its place within the text of `where`.
func Check(ctx context.Context, load connector.Load) error {
	_, err := compile.Inputs(ctx, selecting("*", "VALUES (1)", load.Write.Where), nil, settingsOf(load))
	unknown, isRefusal := errors.AsType[*compile.Error](err)
	if isRefusal && unknown.Class == "TABLE_OR_VIEW_NOT_FOUND" {
		unknown.Message = oneRowOnly
	}
	if err != nil || load.Schema == nil {
		return placed(err)
	}
	_, err = newFilter(ctx, load, load.Schema, settingsOf(load))
	return err
}

// For returns the filter for stored rows with these columns, in the types that a read of the target gives. Where the
// condition names a column that only the new rows have, the stored rows count as having NULL.
func For(ctx context.Context, load connector.Load, stored contracts.Schema) (*Filter, error) {
	settings := settingsOf(load)
	settings.Databases = []string{tableOf(load)}
	filter, err := newFilter(ctx, load, stored, settings)
	if err != nil {
		return nil, fmt.Errorf("`where` cannot be applied to the columns of the target: %w", err)
	}
	return filter, nil
}

// Others returns the opposite of For. Its Select needs no IDColumn, and gives the whole rows that stay.
func Others(ctx context.Context, load connector.Load, stored contracts.Schema) (*Filter, error) {
	names := stored.Names()
	for i, name := range names {
		names[i] = quoted(name)
	}
	stays := "NOT coalesce(CAST((" + load.Write.Where + "\n) AS BOOLEAN), false)"
	query := selecting(strings.Join(names, ", "), withNewColumns(load, stored), stays)
	compiled, err := compile.Compile(ctx, query, map[string]contracts.Schema{tableOf(load): stored}, settingsOf(load))
	return &Filter{Columns: stored, table: tableOf(load), compiled: compiled}, err
}

func settingsOf(load connector.Load) compile.Settings {
	return compile.Settings{
		Dialect: contracts.Spark, Timezone: load.Timezone,
		Params: load.Evaluation.Params, ANSI: load.Evaluation.ANSI, Now: load.Evaluation.Now,
	}
}

// tableOf is the name by which the condition may qualify its columns.
func tableOf(load connector.Load) string {
	if load.Write.From == "" {
		return "rows"
	}
	return load.Write.From
}

func quoted(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// selecting gives the condition lines of its own, so that a place in it is off by exactly one line.
func selecting(selected, from, condition string) string {
	return "SELECT " + selected + " FROM " + from + " WHERE (\n" + condition + "\n)"
}

func placed(err error) error {
	refusal, isRefusal := errors.AsType[*compile.Error](err)
	if isRefusal {
		refusal.Line--
	}
	return err
}

func refusal(message string) error { return &compile.Error{Line: 1, Column: 1, Message: message} }

// withNewColumns is a FROM clause for rows with the columns, and with NULL in those that only the load has.
func withNewColumns(load connector.Load, columns contracts.Schema) string {
	var nulls []string
	for _, column := range load.Schema {
		if columns.Index(column.Name) < 0 {
			nulls = append(nulls, fmt.Sprintf("CAST(NULL AS %s) AS %s", column.Type.DDL(), quoted(column.Name)))
		}
	}
	if len(nulls) == 0 {
		return quoted(tableOf(load))
	}
	return fmt.Sprintf("(SELECT *, %s FROM %s) AS %[2]s", strings.Join(nulls, ", "), quoted(tableOf(load)))
}

func newFilter(
	ctx context.Context, load connector.Load, columns contracts.Schema, settings compile.Settings,
) (*Filter, error) {
	f := &Filter{table: tableOf(load)}
	query := selecting(IDColumn, withNewColumns(load, columns), load.Write.Where)
	id := contracts.Column{Name: IDColumn, Type: contracts.Of(contracts.BigInt)}
	tables := map[string]contracts.Schema{f.table: append(slices.Clone(columns), id)}
	var err error
	if f.compiled, err = compile.Compile(ctx, query, tables, settings); err != nil {
		return nil, placed(err)
	}
	if !f.compiled.Repeatable {
		return nil, refusal("`where` draws random values, so it names no definite rows; test the rows' own columns")
	}
	if !f.compiled.OnePass {
		return nil, refusal(oneRowOnly)
	}
	for _, column := range columns {
		if slices.Contains(f.compiled.Uses[f.table], column.Name) {
			f.Columns = append(f.Columns, column)
		}
	}
	f.Condition = f.compiled.Conditions[f.table]
	f.Exact = f.Condition != nil && f.compiled.ExactConditions
	return f, nil
}

// Select returns a DuckDB query for the IDColumn of the rows that meet the condition. Rows is a query with that column
// and with Columns, in the types of duck.TypeName. The session must have the job's time zone, and have been prepared.
func (f *Filter) Select(rows string) string {
	return fmt.Sprintf("WITH %s AS NOT MATERIALIZED (%s\n) %s",
		duck.Ident(f.table), rows, duck.Named(f.compiled.SQL, f.compiled.Schema.Names()))
}

// Prepare gives a session the functions that Select calls.
func (f *Filter) Prepare(conn *sql.Conn) error { return f.compiled.Prepare(conn) }

// Explain words an error from running Select.
func (f *Filter) Explain(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("apply `where`: %w", f.compiled.Explain(err))
}

// ConditionOn returns a DuckDB condition on some of the columns that all rows pass which meet the filter, or "".
func (f *Filter) ConditionOn(columns []string) string {
	return spark.ConditionOn(f.compiled.Filters[f.table], columns)
}

// Open returns a session for Select that can read the files.
func (f *Filter) Open(ctx context.Context, load connector.Load, files []string, threads int) (*duck.Session, error) {
	session, err := duck.Open(ctx, duck.Config{
		Scratch: load.Scratch, Inputs: files, Threads: threads, Memory: int64(load.Resources.Memory),
		Timezone: load.Timezone,
	})
	if err != nil {
		return nil, err
	}
	if err := f.Prepare(session.Conn); err != nil {
		return nil, errors.Join(err, session.Close())
	}
	return session, nil
}
