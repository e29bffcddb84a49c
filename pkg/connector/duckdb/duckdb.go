// Package duckdb loads, reads and queries a DuckDB file, the warehouse that needs no server.
package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	catalog  = "warehouse"
	lockWait = 5 * time.Second
	lockPoll = 50 * time.Millisecond
)

// Warehouse is one DuckDB file. DuckDB locks it against other processes, so it is open only during a call or a
// Hold.
type Warehouse struct {
	path string
	// notMigrated is why the call that holds fileLock could not migrate the file.
	notMigrated error
}

var _ connector.Database = (*Warehouse)(nil)

// Open takes duckdb:///path/file.duckdb. It does not touch the file.
func Open(address *url.URL) (connector.Database, error) {
	if address.Host != "" || address.Path == "" || address.RawQuery != "" {
		return nil, errors.New("a DuckDB connection is an absolute path after three slashes, " +
			"as in duckdb:///data/warehouse.duckdb")
	}
	return &Warehouse{path: filepath.Clean(address.Path)}, nil
}

// Close has nothing to release.
func (*Warehouse) Close() error { return nil }

type access int

const (
	reading access = iota // a missing file reads as an empty one
	writing               // a missing file is created
)

func (w *Warehouse) missing() bool {
	_, err := os.Stat(w.path)
	return errors.Is(err, fs.ErrNotExist)
}

// open starts a session on the file, which no other session of this process may have open.
func (w *Warehouse) open(ctx context.Context, mode access, config duck.Config) (*duck.Session, error) {
	if mode == writing {
		// A file that cannot be migrated must still take loads. Publish notes that in its outcome.
		err := w.migrate(ctx)
		if err != nil && !errors.Is(err, errNotMigrated) {
			return nil, err
		}
		w.notMigrated = err
	}
	config.Database = w.database(mode)
	return duck.Open(ctx, config)
}

func (w *Warehouse) database(mode access) duck.Database {
	missing := w.missing()
	if mode == reading && missing {
		return duck.Database{Name: catalog}
	}
	return duck.Database{Name: catalog, Path: w.path, Attach: func(ctx context.Context, conn *sql.Conn) error {
		switch {
		case mode == reading:
			return w.attachAs(ctx, conn, catalog, ", READ_ONLY")
		case missing:
			if err := os.MkdirAll(filepath.Dir(w.path), 0o750); err != nil {
				return fmt.Errorf("create the warehouse's folder: %w", err)
			}
			return w.attachAs(ctx, conn, catalog, ", "+storageOption)
		default: // An existing file keeps its storage version.
			return w.attachAs(ctx, conn, catalog, "")
		}
	}}
}

// attachAs waits a little for the file's lock. Each of the further options follows a comma.
func (w *Warehouse) attachAs(ctx context.Context, conn *sql.Conn, name, options string) error {
	// Naming the type keeps DuckDB from opening, say, a CSV file as a database that lives in memory.
	statement := "ATTACH " + duck.Literal(w.path) + " AS " + name + " (TYPE duckdb" + options + ")"
	for deadline := time.Now().Add(lockWait); ; time.Sleep(lockPoll) {
		before, _ := os.Stat(w.path) // nil if the file is missing
		_, err := conn.ExecContext(ctx, statement)
		switch {
		case err == nil && !w.replacedSince(before):
			return nil
		case err == nil: // A migration replaced the file between DuckDB's opening it and locking it.
			if _, err := conn.ExecContext(ctx, "DETACH "+name); err != nil {
				return err
			}
		case !strings.Contains(err.Error(), "Could not set lock"): // DuckDB has one code for all I/O errors
			return fmt.Errorf("open the warehouse %s: %w", w.path, err)
		case time.Now().After(deadline):
			return retryable.Mark(fmt.Errorf("another program has the warehouse %s open; close it there: %w", w.path, err))
		}
	}
}

func (w *Warehouse) replacedSince(before fs.FileInfo) bool {
	now, err := os.Stat(w.path)
	return before != nil && err == nil && !os.SameFile(before, now)
}
