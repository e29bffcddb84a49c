package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// copyDatabase copies all that the database `previous` holds into the empty warehouse, or fails. DuckDB's own command
// copies only the definitions here, because it cannot fill a table whose rows refer to each other.
func copyDatabase(ctx context.Context, conn *sql.Conn) error {
	// Tables are copied before macros, so a CHECK that calls one must find it in the old file.
	const copyDefinitions = "SET search_path = '" + catalog + "," + previous + "'; " +
		"COPY FROM DATABASE " + previous + " TO " + catalog + " (SCHEMA); USE memory"
	if _, err := conn.ExecContext(ctx, copyDefinitions); err != nil {
		return err
	}
	if err := compareDefinitions(ctx, conn); err != nil {
		return err
	}
	// A CHECK may call one of the file's macros. They can stand in for any function, so they are in reach only from here.
	if _, err := conn.ExecContext(ctx, "USE "+catalog); err != nil {
		return err
	}
	tables, err := tablesToCopy(ctx, conn)
	if err != nil {
		return err
	}
	for _, t := range tables {
		if err := t.copyRows(ctx, conn); err != nil {
			return fmt.Errorf("table %s: %w", t.name, err)
		}
	}
	return nil
}

// lostDefinitions names the objects that the copy lacks, or has with another definition or comment.
const lostDefinitions = `WITH objects(database, schema, kind, name, definition, comment) AS (
	SELECT database_name, schema_name, 'table', table_name, sql, comment FROM duckdb_tables() UNION ALL
	SELECT database_name, schema_name, 'view', view_name, sql, comment FROM duckdb_views() UNION ALL
	SELECT database_name, schema_name, 'index', index_name, sql, comment FROM duckdb_indexes() UNION ALL
	SELECT database_name, schema_name, 'sequence', sequence_name, sql, comment FROM duckdb_sequences() UNION ALL
	SELECT database_name, schema_name, 'trigger', trigger_name, sql, comment FROM duckdb_triggers() UNION ALL
	SELECT database_name, schema_name, 'type', type_name, logical_type, comment FROM duckdb_types() UNION ALL
	SELECT database_name, schema_name, 'macro', function_name, macro_definition, comment FROM duckdb_functions())
SELECT coalesce(string_agg('the ' || kind || ' ' || name, ', '), '') FROM (
	SELECT * EXCLUDE (database) FROM objects WHERE database = '` + previous + `' EXCEPT
	SELECT * EXCLUDE (database) FROM objects WHERE database = '` + catalog + `')`

// compareDefinitions is needed because DuckDB silently leaves out what the older storage cannot hold, such as triggers.
func compareDefinitions(ctx context.Context, conn *sql.Conn) error {
	var lost string
	if err := conn.QueryRowContext(ctx, lostDefinitions).Scan(&lost); err != nil || lost == "" {
		return err
	}
	return fmt.Errorf("a file of DuckDB %s cannot hold %s", storageVersion, lost)
}

type copiedTable struct {
	name    string   // quoted, with its schema
	columns []string // those that are not generated
	ownKeys []selfReference
}

// selfReference is a foreign key from a table to itself.
type selfReference struct{ From, To []string }

// tablesToCopy lists the tables in the order in which the copy got them, which has each after those that it refers to.
func tablesToCopy(ctx context.Context, conn *sql.Conn) (tables []copiedTable, err error) {
	rows, err := conn.QueryContext(ctx, `SELECT schema_name, table_name,
		(SELECT system.main.list(column_name) FROM information_schema.columns c
			WHERE c.table_catalog = t.database_name AND c.table_schema = t.schema_name AND c.table_name = t.table_name
			AND is_generated IS DISTINCT FROM 'ALWAYS'),
		(SELECT list({'From': constraint_column_names, 'To': referenced_column_names}) FROM duckdb_constraints() k
			WHERE k.table_oid = t.table_oid AND lower(referenced_table) = lower(t.table_name))
		FROM duckdb_tables() t WHERE database_name = ? ORDER BY table_oid`, catalog)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var schema, name string
		var columns duckdb.Composite[[]string]
		var ownKeys duckdb.Composite[[]selfReference]
		if err := rows.Scan(&schema, &name, &columns, &ownKeys); err != nil {
			return nil, err
		}
		tables = append(tables, copiedTable{duck.Ident(schema) + "." + duck.Ident(name), columns.Get(), ownKeys.Get()})
	}
	return tables, rows.Err()
}

// copyRows fills the table. If its rows refer to each other, each round adds those whose parents are there.
func (t copiedTable) copyRows(ctx context.Context, conn *sql.Conn) error {
	from, to := previous+"."+t.name, catalog+"."+t.name
	var missing int64
	if err := conn.QueryRowContext(ctx, "SELECT system.main.count(*) FROM "+from).Scan(&missing); err != nil {
		return err
	}
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s", to, list(t.columns), from)
	if len(t.ownKeys) > 0 {
		insert += " AS child WHERE " + t.parentsAreIn(to) + " EXCEPT ALL SELECT " + list(t.columns) + " FROM " + to
	}
	for missing != 0 {
		added, err := execCounting(ctx, conn, insert)
		if err != nil {
			return err
		}
		missing -= added
		if missing != 0 && (added == 0 || len(t.ownKeys) == 0) {
			return fmt.Errorf("%d of its rows could not be copied", missing)
		}
	}
	return nil
}

// parentsAreIn is the condition that the table has every row to which the row `child` refers.
func (t copiedTable) parentsAreIn(table string) string {
	var conditions []string
	for _, key := range t.ownKeys {
		matches := slices.Clone(key.From)
		for i := range matches {
			matches[i] = "parent." + duck.Ident(key.To[i]) + " = child." + duck.Ident(key.From[i])
		}
		conditions = append(conditions, fmt.Sprintf("(%s OR EXISTS (FROM %s AS parent WHERE %s))",
			formatNames(key.From, "child.%s IS NULL", " OR "), table, strings.Join(matches, " AND ")))
	}
	return strings.Join(conditions, " AND ")
}
