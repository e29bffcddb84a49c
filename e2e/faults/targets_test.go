package faults_test

import (
	"bytes"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/millrace-etl/millrace/e2e/faults/wire"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// target reads what a system holds, past the proxies and without Millrace's readers.
type target interface {
	checksum(ctx context.Context, table string) (checksum, error)
	// leftovers names all that a write has put there for its own use.
	leftovers(ctx context.Context) ([]string, error)
	// folder is where publishing changes files on this machine, or "".
	folder(table string) string
}

type clickHouseTarget struct{ *servers.ClickHouse }

// viewSuffix names the table that a view fills.
const viewSuffix = "_copy"

func openNative(c *cluster) (target, *url.URL) {
	database := openClickHouse(c)
	address := database.As(servers.Loader).Native
	address.Host = c.proxy(clickHouseServer, address.Host, wire.Native, nil).Address()
	return database, address
}

func openHTTP(c *cluster) (target, *url.URL) {
	database := openClickHouse(c)
	address := database.As(servers.Loader).HTTP
	address.Host = c.proxy(clickHouseServer, address.Host, wire.HTTP, nil).Address()
	return database, address
}

func openClickHouse(c *cluster) clickHouseTarget {
	server := clickHouses.borrow(c.t)
	database := must(server.NewDatabase(c.t.Context()))
	c.processes[clickHouseServer] = &killable{Process: server.Process}
	// A database that is left behind would slow down each restart of the server.
	c.t.Cleanup(func() { must(server.Query(context.Background(), "DROP DATABASE "+database.HTTP.Path[1:]+" SYNC")) })
	return clickHouseTarget{database}
}

func (t clickHouseTarget) create(ctx context.Context, table string, v variant, rows contents) error {
	engine := "MergeTree"
	if v == replacing {
		engine = "ReplacingMergeTree"
	}
	statements := []string{"CREATE TABLE %[1]s (id Int64, part Int32, note String, batch Int32) ENGINE = " + engine + " PARTITION BY part ORDER BY id"}
	if v == detached {
		statements = append(statements, "INSERT INTO %[1]s SETTINGS async_insert = 0 VALUES (0, 7, '', 0)", "ALTER TABLE %[1]s DETACH PARTITION 7")
	}
	if v == withView {
		statements = append(statements, "CREATE TABLE %[1]s"+viewSuffix+" AS %[1]s",
			"CREATE MATERIALIZED VIEW %[1]s_view TO %[1]s"+viewSuffix+" AS SELECT * FROM %[1]s")
	}
	for _, statement := range statements {
		if _, err := t.Query(ctx, fmt.Sprintf(statement, table)); err != nil {
			return err
		}
	}
	var text bytes.Buffer
	for _, r := range rows {
		fmt.Fprintf(&text, "%d,%d,%s,%d\n", r.id, r.part, r.note, r.batch)
	}
	_, err := t.Send(ctx, "INSERT INTO "+table+" SETTINGS async_insert = 0, throw_if_no_data_to_insert = 0 FORMAT CSV", &text)
	return err
}

func (t clickHouseTarget) checksum(ctx context.Context, table string) (checksum, error) {
	if exists, err := t.Query(ctx, "EXISTS TABLE "+table); err != nil || exists == "0" {
		return checksum{}, err
	}
	return t.read(ctx, table)
}

func (t clickHouseTarget) read(ctx context.Context, table string) (c checksum, err error) {
	answer, err := t.Query(ctx, clickHouseChecksum+table)
	if err == nil {
		_, err = fmt.Sscan(answer, &c.rows, &c.sum)
	}
	return c, err
}

func (t clickHouseTarget) leftovers(ctx context.Context) ([]string, error) {
	names, err := t.Query(ctx, "SELECT name FROM system.tables WHERE database = currentDatabase() "+
		"AND name != '_millrace_cursors' AND (NOT startsWith(name, '"+tablePrefix+"') OR create_table_query LIKE '%publishing%')")
	return strings.Fields(names), err
}

// losePart takes a part from each staging table, as a power cut can take what was not yet on the disk.
func (t clickHouseTarget) losePart(ctx context.Context) error {
	statements, err := t.Query(ctx, "SELECT concat('ALTER TABLE ', table, ' DROP PART \\'', min(name), '\\'') FROM system.parts "+
		"WHERE active AND database = currentDatabase() AND startsWith(table, '_millrace_2') GROUP BY table FORMAT TSVRaw")
	if err == nil && statements == "" {
		return errors.New("no rows are staged")
	}
	for statement := range strings.Lines(statements) {
		if err == nil {
			_, err = t.Query(ctx, statement)
		}
	}
	return err
}

func (clickHouseTarget) folder(string) string { return "" }

const duckDBOptions = "?threads=1&autoinstall_known_extensions=false"

// inMemory is for the many small queries of a pollingReader.
var inMemory = sync.OnceValue(func() *sql.DB { return must(sql.Open("duckdb", duckDBOptions)) })

func askDuckDB(ctx context.Context, file, query string, into ...any) error {
	db, err := sql.Open("duckdb", file+duckDBOptions)
	if err != nil {
		return err
	}
	defer db.Close()
	return db.QueryRowContext(ctx, query).Scan(into...)
}

type warehouseTarget struct{ file string }

func openWarehouse(c *cluster) (target, *url.URL) {
	file := filepath.Join(c.dir, "warehouse", "warehouse.duckdb")
	check(os.Mkdir(filepath.Dir(file), 0o700))
	return warehouseTarget{file}, &url.URL{Scheme: "duckdb", Path: file}
}

func (t warehouseTarget) checksum(ctx context.Context, table string) (c checksum, err error) {
	var exists bool
	// A worker that has just woken may have the file open.
	err = eventually(ctx, waitLimit, func() error {
		err := askDuckDB(ctx, t.file, "SELECT count(*) > 0 FROM duckdb_tables() WHERE table_name = "+duck.Literal(table), &exists)
		if err == nil && exists {
			err = askDuckDB(ctx, t.file, duckDBChecksum+table, &c.rows, &c.sum)
		}
		return err
	})
	return c, err
}

func (t warehouseTarget) leftovers(context.Context) ([]string, error) {
	return filepath.Glob(t.file + ".tmp*")
}

func (t warehouseTarget) folder(string) string { return filepath.Dir(t.file) }

type lakeTarget struct {
	files objectstore.Store
	root  string // on this machine, or ""
}

func openFolderLake(c *cluster) (target, *url.URL) {
	root := filepath.Join(c.dir, "lake")
	check(os.Mkdir(root, 0o700))
	return lakeTarget{objectstore.NewFolder(root), root}, &url.URL{Scheme: "file", Path: root}
}

func openS3Lake(c *cluster) (target, *url.URL) {
	bucket, files := c.newBucket()
	c.processes[lakeBucket] = c.processes[objectStore]
	return lakeTarget{files: files}, c.proxyBucket(lakeBucket, *bucket, nil)
}

// checksum reads every Parquet file of the table, as another program would.
func (t lakeTarget) checksum(ctx context.Context, table string) (c checksum, err error) {
	entries, err := t.files.List(ctx, table+"/", objectstore.AnyDepth)
	if err != nil || len(entries) == 0 {
		return c, err
	}
	copies := must(os.MkdirTemp("", "millrace-lake-"))
	defer os.RemoveAll(copies)
	for _, entry := range entries {
		content, err := t.files.Open(ctx, entry, 0, entry.Size)
		if err != nil {
			return c, err
		}
		must(objectstore.NewFolder(copies).Put(ctx, entry.Key, content, entry.Size))
		_ = content.Close()
	}
	files := "read_parquet(" + duck.Literal(copies+"/**/*.parquet") + ", hive_partitioning = true)"
	err = askDuckDB(ctx, "", duckDBChecksum+files, &c.rows, &c.sum)
	return c, err
}

// lastingFile matches a table's data, its definition, Spark's marker, and a turn that has ended.
var lastingFile = regexp.MustCompile(`(\.parquet|/_SUCCESS|/_millrace\.table|/_millrace\.turn\.\d*[02468])$`)

func isBookkeeping(key string) bool {
	return strings.HasPrefix(key, "_millrace-cursors") || strings.HasPrefix(key, "_millrace-catalog")
}

func (t lakeTarget) leftovers(ctx context.Context) ([]string, error) {
	keys, err := t.allKeys(ctx)
	return slices.DeleteFunc(keys, func(key string) bool {
		return strings.HasPrefix(key, tablePrefix) && lastingFile.MatchString(key) || isBookkeeping(key)
	}), err
}

// allKeys lists the lake's files, and its folders outside the tables.
func (t lakeTarget) allKeys(ctx context.Context) (keys []string, err error) {
	if t.root != "" { // the store would hide files that were cut short
		err = fs.WalkDir(os.DirFS(t.root), ".", func(key string, entry fs.DirEntry, err error) error {
			if err == nil && key != "." && (!entry.IsDir() || !strings.HasPrefix(key, tablePrefix)) {
				keys = append(keys, key)
			}
			return err
		})
		return keys, err
	}
	entries, err := t.files.List(ctx, "", objectstore.AnyDepth)
	for _, entry := range entries {
		keys = append(keys, entry.Key)
	}
	return keys, err
}

func (t lakeTarget) folder(table string) string {
	if t.root == "" {
		return ""
	}
	return filepath.Join(t.root, table)
}
