package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// target is where a workload's rows go.
type target int

const (
	clickHouse target = iota
	warehouse         // the DuckDB file out/warehouse.duckdb
	lake              // Parquet files below out/lake
	csvLake           // CSV files there
)

// result is the table of a workload that writes one.
const result = "result"

func (t *trial) prepare(ctx context.Context, into target) error {
	if into == clickHouse {
		return t.useClickHouse(ctx)
	}
	return nil
}

// writeStep takes the step's mode and any further keys.
func (into target) writeStep(from, table string, keys ...string) string {
	place := map[target]string{
		clickHouse: "connection: warehouse, table:",
		warehouse:  "connection: warehouse, table:",
		lake:       "connection: lake, path:",
		csvLake:    "connection: lake, format: csv, path:",
	}[into]
	return fmt.Sprintf("{name: write_%s, write: {from: %s, %s %[1]s, %[4]s}}", table, from, place,
		strings.Join(keys, ", "))
}

func (into target) overwrite(from string) string {
	return into.writeStep(from, result, "mode: overwrite")
}

// inDuckDB returns the start of a script after which the view "written" has the rows of a table outside ClickHouse.
func (t *trial) inDuckDB(into target, table string) string {
	const view = "CREATE VIEW written AS FROM "
	if into == warehouse {
		file := duck.Literal(t.path("out/warehouse.duckdb"))
		return "ATTACH " + file + " AS warehouse (READ_ONLY); " + view + "warehouse." + table + "; "
	}
	files := "/**/*.parquet"
	if into == csvLake {
		files = "/**/*.csv"
	}
	return view + duck.Literal(t.path("out/lake/"+table)+files) + "; "
}

func (t *trial) answerOf(query string) answerFunc {
	return func(ctx context.Context) (string, error) { return t.database.Query(ctx, query) }
}

func (t *trial) rowCount(into target, table string) answerFunc {
	if into == clickHouse {
		return t.answerOf("SELECT count() FROM " + table)
	}
	return func(ctx context.Context) (string, error) {
		return askDuckDB(ctx, t.inDuckDB(into, table)+"SELECT count(*) FROM written")
	}
}

// clickHouseChecksum compares the values of the result, whichever types its table has. A row is hashed as text, as
// the hash of a NULL would leave it out of the sum.
func (t *trial) clickHouseChecksum(columns []column) answerFunc {
	row := listed(columns, "CAST(%[1]s AS %[2]s)")
	return t.answerOf("SELECT count(), sum(cityHash64(toString(tuple(" + row + ")))) FROM " + result)
}

// comparableColumns lists the columns of "written" in types on which the engines agree. Numbers keep six decimals,
// which is what Spark's rules give an average or a quotient.
const comparableColumns = `SELECT string_agg(format('"{}"::{}', column_name, CASE
		WHEN regexp_matches(column_type, 'INT|DECIMAL|DOUBLE') THEN 'DECIMAL(38, 6)'
		WHEN column_type LIKE 'TIMESTAMP%' THEN 'TIMESTAMP'
		ELSE column_type END), ', ')
	FROM (DESCRIBE written)`

// duckDBChecksum compares the values of tables outside ClickHouse.
func (t *trial) duckDBChecksum(into target, tables ...string) answerFunc {
	return func(ctx context.Context) (string, error) {
		sums := make([]string, len(tables))
		for i, table := range tables {
			view := t.inDuckDB(into, table)
			row, err := askDuckDB(ctx, view+comparableColumns)
			if err != nil {
				return "", err
			}
			sum, err := askDuckDB(ctx, view+"SELECT concat(count(*), ' ', sum(hash("+row+"))) FROM written")
			if err != nil {
				return "", err
			}
			sums[i] = table + ": " + sum
		}
		return strings.Join(sums, ", "), nil
	}
}

// askDuckDB runs a script in a new DuckDB, and returns the one value of its last query.
func askDuckDB(ctx context.Context, script string) (value string, err error) {
	database, err := sql.Open("duckdb", "")
	if err != nil {
		return "", err
	}
	err = database.QueryRowContext(ctx, "SET TimeZone = 'UTC'; "+script).Scan(&value)
	return value, errors.Join(err, database.Close())
}
