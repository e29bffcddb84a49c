// Package sinks_test holds every sink to one contract, against the real systems.
package sinks_test

import (
	"context"
	"crypto/tls"
	"database/sql"
	"encoding/pem"
	"log"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/sink"
	"github.com/millrace-etl/millrace/pkg/sink/clickhouse"
	"github.com/millrace-etl/millrace/pkg/sink/warehouse"
)

var (
	server    *servers.ClickHouse
	serverTLS *tls.Config // valid for 127.0.0.1, and trusted
)

func TestMain(m *testing.M) {
	var err error
	if server, err = servers.StartClickHouse(); err != nil {
		log.Fatal(err)
	}
	defer server.Stop()
	issuer := httptest.NewTLSServer(nil)
	issuer.Close()
	serverTLS = &tls.Config{Certificates: issuer.TLS.Certificates}
	dir, err := os.MkdirTemp("", "millrace-authority-")
	if err != nil {
		log.Panic(err)
	}
	defer os.RemoveAll(dir)
	authority := filepath.Join(dir, "authority.pem")
	if err := os.WriteFile(authority, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: issuer.Certificate().Raw}), 0o600); err != nil {
		log.Panic(err)
	}
	if err := os.Setenv("SSL_CERT_FILE", authority); err != nil {
		log.Panic(err)
	}
	m.Run()
}

// tester is what *testing.T and *rapid.T share.
type tester interface {
	Helper()
	Context() context.Context
	Cleanup(func())
	Errorf(format string, args ...any)
	Fatalf(format string, args ...any)
}

func must(t tester, err error) {
	if t.Helper(); err != nil {
		t.Fatalf("%v", err)
	}
}

func mustMention(t tester, err error, words ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error; want one with %q", words)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("the error lacks %q: %v", word, err)
		}
	}
}

// target is a sink, and a way into its system that uses none of the sink's code.
type target struct {
	sink.Database
	clickHouse bool
	query      func(ctx context.Context, sql string) (string, error) // tab-separated, with \N for NULL
}

// pick chooses the text for the target's dialect.
func (tg target) pick(clickHouse, duckDB string) string {
	if tg.clickHouse {
		return clickHouse
	}
	return duckDB
}

func (tg target) ask(t tester, sql string) string {
	t.Helper()
	answer, err := tg.query(t.Context(), sql)
	must(t, err)
	return answer
}

func (tg target) expect(t tester, sql, want string) {
	if t.Helper(); tg.ask(t, sql) != want {
		t.Fatalf("%s\n got %q\nwant %q", sql, tg.ask(t, sql), want)
	}
}

func (tg target) create(t tester, clickHouse, duckDB string) {
	t.Helper()
	tg.ask(t, "CREATE OR REPLACE TABLE t "+tg.pick("("+clickHouse+") ENGINE = MergeTree ORDER BY ()", "("+duckDB+")"))
}

// expectTables takes the names of all tables, staging tables included, in order and with spaces between them.
func (tg target) expectTables(t tester, names string) {
	t.Helper()
	tg.expect(t, tg.pick("SELECT name FROM system.tables WHERE database = currentDatabase() ORDER BY name",
		"SELECT table_name FROM duckdb_tables() WHERE schema_name = 'main' ORDER BY 1"), strings.ReplaceAll(names, " ", "\n"))
}

func open(t *testing.T, address *url.URL) sink.Database {
	t.Helper()
	database, err := clickhouse.Open(address)
	must(t, err)
	t.Cleanup(func() { must(t, database.Close()) })
	return database
}

func newDatabase(t *testing.T) *servers.ClickHouse {
	t.Helper()
	database, err := server.NewDatabase(t.Context())
	must(t, err)
	return database
}

func reach(t *testing.T, database *servers.ClickHouse, address *url.URL) target {
	return target{Database: open(t, address), clickHouse: true, query: database.Query}
}

func addressOf(database *servers.ClickHouse, protocol string) *url.URL {
	if protocol == "http" {
		return database.HTTP
	}
	return database.Native
}

func newWarehouse(t *testing.T) target {
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	database, err := warehouse.Open(&url.URL{Scheme: "duckdb", Path: path})
	must(t, err)
	return target{Database: database, query: func(ctx context.Context, query string) (string, error) { return askDuckDB(ctx, path, query) }}
}

func askDuckDB(ctx context.Context, path, query string) (string, error) {
	db, err := sql.Open("duckdb", path)
	if err != nil {
		return "", err
	}
	defer db.Close()
	if !strings.HasPrefix(query, "SELECT") {
		_, err = db.ExecContext(ctx, query)
		return "", err
	}
	var answer string
	err = db.QueryRowContext(ctx, `SELECT coalesce(string_agg(concat_ws(chr(9), *COLUMNS(*)), chr(10)), '')
		FROM (SELECT coalesce(CAST(COLUMNS(*) AS VARCHAR), '\N') FROM (`+query+`))`).Scan(&answer)
	return answer, err
}

func onClickHouse(t *testing.T, test func(*testing.T, target)) {
	for _, protocol := range []string{"native", "http"} {
		t.Run(protocol, func(t *testing.T) {
			database := newDatabase(t)
			test(t, reach(t, database, addressOf(database, protocol)))
		})
	}
}

func onEverySystem(t *testing.T, test func(*testing.T, target)) {
	t.Run("warehouse", func(t *testing.T) { test(t, newWarehouse(t)) })
	onClickHouse(t, test)
}

func onEveryConnection(t *testing.T, test func(*testing.T, target)) {
	onEverySystem(t, test)
	for _, protocol := range []string{"native", "http"} {
		t.Run(protocol+"-tls", func(t *testing.T) {
			database := newDatabase(t)
			test(t, reach(t, database, withTLS(startProxy(t, addressOf(database, protocol), serverTLS).address)))
		})
	}
}

func withTLS(address *url.URL) *url.URL {
	secure := *address
	if secure.Scheme == "clickhouse" {
		secure.RawQuery = "secure=true"
	} else {
		secure.Scheme = "clickhouse+https"
	}
	return &secure
}
