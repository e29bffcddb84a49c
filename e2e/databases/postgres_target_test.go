package databases_test

import (
	"context"
	"crypto/rand"
	"database/sql"
	"regexp"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// emptyPostgres also defines the functions of DuckDB's that the suites call.
const emptyPostgres = `DROP SCHEMA public CASCADE; CREATE SCHEMA public;
CREATE FUNCTION hex(bytea) RETURNS text RETURN upper(encode($1, 'hex'));
CREATE FUNCTION hex(text) RETURNS text RETURN hex(convert_to($1, 'UTF8'));
CREATE FUNCTION epoch_us(timestamptz) RETURNS bigint RETURN extract(epoch FROM $1) * 1000000;
CREATE FUNCTION hour(timestamptz) RETURNS int RETURN extract(hour FROM $1)`

var (
	duckDBToPostgres = strings.NewReplacer(
		"CREATE OR REPLACE TABLE t", "DROP TABLE IF EXISTS t; CREATE TABLE t",
		"(Name ", `("Name" `, "UTINYINT", "smallint", "TINYINT", "smallint", "UHUGEINT", "numeric(39)",
		"TIMESTAMP_NS", "text", "TIMESTAMP_MS", "timestamp(3)", "TIMESTAMP_S", "timestamp(0)", "FLOAT", "real",
		"(v * 2)", "(v * 2) STORED", "(n * 2)", "(n * 2) STORED", "ORDER BY ALL", "ORDER BY t",
		"SELECT comment FROM duckdb_tables() WHERE table_name = 't'", "SELECT obj_description('t'::regclass)",
		"SELECT sql, comment FROM duckdb_tables() WHERE table_name = 't'", "SELECT oid, relnatts, obj_description(oid) FROM pg_class WHERE relname = 't'",
	)
	inlineEnum      = regexp.MustCompile(`(.*;)(.*)(ENUM\([^)]*\))`)
	notInPostgreSQL = regexp.MustCompile(`^U|TINYINT|HUGEINT|_NS`)
)

// postgresTarget empties the database, and returns the parts of a target that are PostgreSQL's own.
func postgresTarget(t *testing.T, pool *sql.DB) connectortest.Target {
	_, err := pool.ExecContext(t.Context(), emptyPostgres)
	connectortest.Must(t, err)
	query := func(ctx context.Context, duckDB string) (string, error) {
		translated := inlineEnum.ReplaceAllString(duckDBToPostgres.Replace(duckDB), "$1 DROP TYPE IF EXISTS e; CREATE TYPE e AS $3; $2 e")
		// The driver would reuse the columns that it learnt when it last ran the same text.
		return answerOf(ctx, pool, translated+" -- "+rand.Text())
	}
	isScalar := func(t contracts.Type) bool { return t.Elem == nil && t.Fields == nil }
	return connectortest.Target{
		Query: query, NestsAsJSON: true, NoNUL: true, InRows: true,
		Declares: func(duckDB string) bool { return !notInPostgreSQL.MatchString(duckDB) },
		Holds: func(t contracts.Type) bool {
			if t.Kind == contracts.Array {
				t = *t.Elem
			}
			return isScalar(t) && t.Kind != contracts.TinyInt
		},
		List: func(ctx context.Context) (string, error) {
			return query(ctx, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> '_millrace_state' ORDER BY 1")
		},
	}
}
