package databases_test

import (
	"context"
	"database/sql"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// likeDuckDB makes a session read names, strings and instants as DuckDB does.
const likeDuckDB = "SET sql_mode = 'ANSI_QUOTES,PIPES_AS_CONCAT,NO_BACKSLASH_ESCAPES,STRICT_ALL_TABLES', time_zone = '+00:00'; "

var (
	duckDBToMySQL = strings.NewReplacer(
		"CREATE OR REPLACE TABLE t", "DROP TABLE IF EXISTS t; CREATE TABLE t",
		"UTINYINT", "TINYINT UNSIGNED", "USMALLINT", "SMALLINT UNSIGNED", "UINTEGER", "INT UNSIGNED", "UBIGINT", "BIGINT UNSIGNED",
		"UHUGEINT", "DECIMAL(39)", "HUGEINT", "DECIMAL(39)", "AS VARCHAR", "AS CHAR", "VARCHAR(", "VARCHAR(", "VARCHAR", "VARCHAR(100)", "AS INTEGER", "AS SIGNED",
		"TIMESTAMP_NS", "VARCHAR(100)", "TIMESTAMP_MS", "DATETIME(3)", "TIMESTAMP_S", "DATETIME", "TIMESTAMPTZ", "TIMESTAMP(6)", "TIMESTAMP", "DATETIME(6)",
		"ORDER BY ALL", "ORDER BY 1, 2, 3", "ORDER BY id NULLS FIRST", "ORDER BY id",
		"ORDER BY id, p, v", "ORDER BY id IS NULL, id, p, v", "ORDER BY id", "ORDER BY id IS NULL, id",
		"COMMENT ON TABLE t IS", "ALTER TABLE t COMMENT",
		"SELECT comment FROM duckdb_tables() WHERE table_name = 't'", "SELECT table_comment FROM information_schema.tables"+ofTableT,
		"SELECT sql, comment FROM duckdb_tables() WHERE table_name = 't'", "SHOW CREATE TABLE t",
	)
	epochOfColumn = regexp.MustCompile(`epoch_us\((\w+)\)`)
	notInMySQL    = regexp.MustCompile(`\[\]|_NS|,37`)
)

const ofTableT = " WHERE table_schema = DATABASE() AND table_name = 't'"

// mySQLTarget empties the database, and returns the parts of a target that are MySQL's and MariaDB's own.
func mySQLTarget(t *testing.T, pool *sql.DB) connectortest.Target {
	pool.SetMaxOpenConns(1) // It keeps the settings.
	name := must(answerOf(t.Context(), pool, "SELECT DATABASE()"))
	must(pool.ExecContext(t.Context(), likeDuckDB+fmt.Sprintf("DROP DATABASE %[1]s; CREATE DATABASE %[1]s; USE %[1]s", name)))
	return connectortest.Target{
		NestsAsJSON: true, NoNaN: true, MostDecimals: 30, InRows: true,
		Query: func(ctx context.Context, duckDB string) (string, error) {
			return answerOf(ctx, pool, epochOfColumn.ReplaceAllString(duckDBToMySQL.Replace(duckDB), "TIMESTAMPDIFF(MICROSECOND, '1970-01-01', $1)"))
		},
		Declares: func(duckDB string) bool { return !notInMySQL.MatchString(duckDB) },
		Holds:    func(t contracts.Type) bool { return t.Elem == nil && t.Fields == nil },
		List: func(ctx context.Context) (string, error) {
			return answerOf(ctx, pool, "SELECT table_name FROM information_schema.tables "+
				"WHERE table_schema = DATABASE() AND table_name <> '_millrace_state' ORDER BY 1")
		},
	}
}
