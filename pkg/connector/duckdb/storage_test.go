package duckdb_test

import (
	"compress/gzip"
	"database/sql"
	"encoding/binary"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// duckDB15 is the number in the header of DuckDB 1.5's files.
const duckDB15 = 68

func expectStorage(t *testing.T, path string, want uint64) {
	t.Helper()
	content, err := os.ReadFile(path)
	connectortest.Must(t, err)
	if got := binary.LittleEndian.Uint64(content[12:]); got != want {
		t.Fatalf("the file has storage version %d, want %d", got, want)
	}
}

func expectOnlyTheWarehouse(t *testing.T, path string) {
	t.Helper()
	if files, err := filepath.Glob(path + "*"); err != nil || len(files) != 1 {
		t.Errorf("the folder holds %q, %v", files, err)
	}
}

// oldWarehouse unpacks the file that testdata/storage999.sql describes.
func oldWarehouse(t *testing.T) string {
	packed, err := os.Open("testdata/storage999.duckdb.gz")
	connectortest.Must(t, err)
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	connectortest.Must(t, err)
	content, err := io.ReadAll(unpacked)
	connectortest.Must(t, err)
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	connectortest.Must(t, os.WriteFile(path, content, 0o600))
	expectStorage(t, path, 999)
	return path
}

// leaveInTheLog runs a statement whose change stays in the write-ahead log, as after a kill.
func leaveInTheLog(t *testing.T, path, statement string) {
	db, err := sql.Open("duckdb", path)
	connectortest.Must(t, err)
	_, err = db.ExecContext(t.Context(), "PRAGMA disable_checkpoint_on_shutdown; "+statement)
	connectortest.Must(t, errors.Join(err, db.Close()))
}

func TestNewFileHasAReleasedStorageVersion(t *testing.T) {
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	tg := targetAt(t, path)
	for range 2 {
		connectortest.Numbers(t, tg, contracts.Append).Run()
		expectStorage(t, path, duckDB15)
	}
}

func TestOldFileIsMigratedWhole(t *testing.T) {
	path := oldWarehouse(t)
	link := filepath.Join(t.TempDir(), "warehouse.duckdb")
	connectortest.Must(t, os.Symlink(path, link))
	tg := targetAt(t, link)
	connectortest.ExpectNotes(t, connectortest.Numbers(t, tg, contracts.Append).Run())
	expectStorage(t, path, duckDB15)
	expectOnlyTheWarehouse(t, path)
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o600 {
		t.Errorf("the file's permissions changed: %v, %v", info, err)
	}

	tg.Ask(t, "INSERT INTO crm.people (name) VALUES ('cy'); INSERT INTO qualified (n) VALUES (2)")
	for query, want := range map[string]string{
		connectortest.CountAndSum:                          "12\t345",
		"SELECT count(*) FROM _millrace.loads":             "2",
		"SELECT * FROM crm.people ORDER BY id":             "10\tann\tok\t3\t36\n15\tbob\t\\N\t4\t48\n20\tcy\t\\N\t\\N\t\\N",
		"SELECT * FROM names JOIN older(3) USING (name)":   "bob\t8",
		"SELECT * FROM tree ORDER BY id":                   "1\t\\N\n2\t1\n3\t2\n4\t1",
		"SELECT * FROM over_qualified ORDER BY id":         "1\t1\n2\t2",
		"SELECT *, nextval('unused') FROM crm.accounts":    "10\t1.50\t3",
		"SELECT index_name, comment FROM duckdb_indexes()": "by_total\tan index",
		`SELECT list(comment ORDER BY comment) FROM (SELECT comment FROM duckdb_tables() UNION SELECT comment FROM duckdb_columns()
			UNION SELECT comment FROM duckdb_views() UNION SELECT comment FROM duckdb_types() UNION SELECT comment FROM duckdb_sequences()
			UNION SELECT comment FROM duckdb_functions()) WHERE comment LIKE 'a %'`: "[a column, a macro, a sequence, a table, a type, a view, a view column]",
	} {
		tg.Expect(t, query, want)
	}
	for statement, word := range map[string]string{
		"INSERT INTO crm.people (id, name) VALUES (10, 'di')":  "primary key",
		"INSERT INTO crm.people (name) VALUES ('ann')":         "unique",
		"INSERT INTO crm.people (name, age) VALUES ('di', -1)": "CHECK",
		"INSERT INTO ant VALUES (2)":                           "foreign key",
	} {
		_, err := tg.Query(t.Context(), statement)
		connectortest.MustMention(t, err, word)
	}
}

func TestFileThatCannotBeMigratedStillTakesLoads(t *testing.T) {
	path := oldWarehouse(t)
	tg := targetAt(t, path)
	tg.Ask(t, "CREATE TRIGGER noted AFTER INSERT ON zebra FOR EACH STATEMENT INSERT INTO t VALUES (0)")
	connectortest.ExpectNotes(t, connectortest.Numbers(t, tg, contracts.Append).Run(), "cannot hold the trigger noted")
	expectStorage(t, path, 999)
	expectOnlyTheWarehouse(t, path)
	tg.Expect(t, connectortest.CountAndSum, "12\t345")
}

// TestKilledMigrationLosesNothing kills a process of its own at ever later moments. The old file starts with rows that
// are only in its write-ahead log.
func TestKilledMigrationLosesNothing(t *testing.T) {
	const variable = "WAREHOUSE_TO_MIGRATE"
	if path := os.Getenv(variable); path != "" {
		connectortest.Must(t, targetAt(t, path).Database().Exec(t.Context(), "SELECT 1", nil, ""))
		return
	}
	for _, delay := range []time.Duration{0, 40 * time.Millisecond, 200 * time.Millisecond} {
		path := oldWarehouse(t)
		tg := targetAt(t, path)
		leaveInTheLog(t, path, "INSERT INTO t FROM range(10)")
		child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), variable+"="+path)
		connectortest.Must(t, child.Start())
		ended := make(chan error, 1)
		go func() { ended <- child.Wait() }()
		for len(ended) == 0 {
			if _, err := os.Stat(path + ".migrating"); err == nil {
				time.Sleep(delay)
				_ = child.Process.Kill() // It may have ended.
			}
			time.Sleep(time.Millisecond)
		}
		connectortest.Numbers(t, tg, contracts.Append).Run()
		expectStorage(t, path, duckDB15)
		expectOnlyTheWarehouse(t, path)
		tg.Expect(t, "SELECT count(*), sum(n), (SELECT count(*) FROM tree) FROM t", "22\t390\t4")
	}
}

// DuckDB names the files that it needs beside the warehouse when it is first confined, here by a read.
func TestAReusedDuckDBWritesThroughALinkAndFreesTheFile(t *testing.T) {
	const variable = "WAREHOUSE_TO_WRITE"
	if path := os.Getenv(variable); path != "" {
		leaveInTheLog(t, path, "INSERT INTO t FROM range(10)")
		return
	}
	path, link := filepath.Join(t.TempDir(), "warehouse.duckdb"), filepath.Join(t.TempDir(), "link.duckdb")
	connectortest.Numbers(t, targetAt(t, path), contracts.Append).Run()
	connectortest.Must(t, os.Symlink(path, link))
	tg := targetAt(t, link)
	for range 2 {
		connectortest.Numbers(t, tg, contracts.Append).Run()
		expectOnlyTheWarehouse(t, path)
		other := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		other.Env = append(os.Environ(), variable+"="+path)
		if output, err := other.CombinedOutput(); err != nil {
			t.Fatalf("another process cannot write: %v\n%s", err, output)
		}
	}
	tg.Expect(t, "SELECT count(*) FROM t", "50")
}
