package duckdb

import (
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

const (
	// storageVersion is the oldest DuckDB that opens the files which Millrace creates.
	storageVersion = "v1.5.0"
	// unreleasedStorage is the number of the embedded DuckDB's own storage version, which released programs refuse.
	unreleasedStorage = 999
	// previous is the name under which a file is attached while it is migrated.
	previous = "previous"
)

// hasUnreleasedStorage reads the file's header: a checksum, the letters DUCK and the version. Closing a file drops the
// process's locks on it, so this must not be called while the file is attached.
func hasUnreleasedStorage(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	var header struct {
		Checksum uint64
		Magic    [4]byte
		Version  uint64
	}
	err = binary.Read(file, binary.LittleEndian, &header)
	return err == nil && string(header.Magic[:]) == "DUCK" && header.Version == unreleasedStorage
}

// errNotMigrated marks a failed migration that left the file as it was, and fit for use.
var errNotMigrated = errors.New("the warehouse keeps storage version 999, which DuckDB 1.5 cannot open")

// migrate rewrites a file of the unreleased storage version. The copy is made beside the file and renamed over it, so
// a kill leaves one or the other whole. Both stay locked until after the rename, so that no other process writes to
// the old file, or starts a write-ahead log that closing the old file would remove.
func (w *Warehouse) migrate(ctx context.Context) error {
	seen, err := os.Stat(w.path)
	if err != nil || !hasUnreleasedStorage(w.path) {
		return nil //nolint:nilerr // Attaching the file reports what is wrong with it.
	}
	path, err := filepath.EvalSymlinks(w.path)
	if err != nil {
		return err
	}
	return unconfined(ctx, func(conn *sql.Conn) error {
		if err := w.attachAs(ctx, conn, previous, ""); err != nil {
			return err
		}
		now, err := os.Stat(path)
		if err != nil || !os.SameFile(seen, now) { // Another process has migrated it meanwhile.
			return err
		}
		copyPath := path + ".migrating"
		if err := writeCopy(ctx, conn, copyPath, now.Mode()); err != nil {
			return errors.Join(fmt.Errorf("%w: %w", errNotMigrated, err), removeDatabase(copyPath))
		}
		if err := os.Rename(copyPath, path); err != nil {
			return errors.Join(fmt.Errorf("%w: %w", errNotMigrated, err), removeDatabase(copyPath))
		}
		if err := objectstore.SyncToDisk(filepath.Dir(path)); err != nil {
			return err
		}
		_, err = conn.ExecContext(ctx, "DETACH "+previous)
		return err
	})
}

// unconfined runs work on a DuckDB of its own, which may attach any file.
func unconfined(ctx context.Context, work func(*sql.Conn) error) (err error) {
	db, err := sql.Open("duckdb", duck.Options)
	if err != nil {
		return fmt.Errorf("start DuckDB: %w", err)
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	conn, err := db.Conn(ctx)
	if err != nil {
		return fmt.Errorf("start DuckDB: %w", err)
	}
	defer conn.Close()
	if _, err := conn.ExecContext(ctx, "RESET threads"); err != nil {
		return err
	}
	return work(conn)
}

// writeCopy leaves the copy attached, and neither file with a write-ahead log. The copy has the warehouse's usual
// name, which the definitions in the file may mention.
func writeCopy(ctx context.Context, conn *sql.Conn, path string, mode os.FileMode) error {
	if err := removeDatabase(path); err != nil {
		return err
	}
	_, err := conn.ExecContext(ctx, fmt.Sprintf("SET temp_directory = %s; CHECKPOINT %s; ATTACH %s AS %s (%s)",
		duck.Literal(path+".tmp"), previous, duck.Literal(path), catalog, storageOption))
	if err != nil {
		return err
	}
	if err := os.Chmod(path, mode); err != nil {
		return err
	}
	if err := copyDatabase(ctx, conn); err != nil {
		return err
	}
	_, err = conn.ExecContext(ctx, "CHECKPOINT "+catalog)
	return err
}

const storageOption = "STORAGE_VERSION '" + storageVersion + "'"

func removeDatabase(path string) error {
	return errors.Join(os.RemoveAll(path), os.RemoveAll(path+".wal"), os.RemoveAll(path+".tmp"))
}
