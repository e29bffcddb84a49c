package mysql

import (
	"context"
	"database/sql/driver"
	"fmt"
	"strconv"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// lockSeconds is how long a writer waits for a lock before its attempt fails.
const lockSeconds = 120

// writerSettings undo what a server's defaults could do to a write. The sql_mode makes a value that does not fit an
// error, stores a 0 in an AUTO_INCREMENT column, and has backslash escapes. Notes are left out of the warnings, since
// the fit has ruled out all those that are about a load's own values. MariaDB's cache would give a subquery about 'A'
// the answer that it has for 'a'.
var writerSettings = fmt.Sprintf("SET sql_mode = 'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION', "+
	"sql_notes = 0, foreign_key_checks = 1, unique_checks = 1, sql_safe_updates = 0, "+
	"sql_big_selects = 1, sql_auto_is_null = 0, completion_type = 0, sql_quote_show_create = 1, net_read_timeout = 60, "+
	"lock_wait_timeout = %[1]d, innodb_lock_wait_timeout = %[1]d /*M! , optimizer_switch = 'subquery_cache=off' */",
	lockSeconds)

// writer is the session of a sink.
type writer struct {
	*session
	dialect  dialect
	timezone string // the job's

	packet     int  // max_allowed_packet
	loadsLocal bool // local_infile
	needsKey   bool // sql_require_primary_key
	// claims says that it may hold user locks.
	claims bool
	// hasWork says that it has temporary tables, which last as long as the session.
	hasWork bool
	// unfinished is a statement that Finish must run, or "".
	unfinished string
}

var _ sqlsink.Session = (*writer)(nil)

func (d dialect) openWriter(ctx context.Context, timezone string) (sqlsink.Session, error) {
	opened, err := d.connect(ctx)
	if err != nil {
		return nil, err
	}
	w := &writer{session: opened, dialect: d, timezone: timezone}
	if err := w.setUpWrites(ctx); err != nil {
		w.Close()
		return nil, err
	}
	return w, nil
}

func (w *writer) setUpWrites(ctx context.Context) error {
	if err := w.exec(ctx, writerSettings); err != nil {
		return err
	}
	found, err := w.texts(ctx, "SELECT @@max_allowed_packet, @@local_infile, 0 /*!80013 + @@sql_require_primary_key */")
	if err != nil {
		return err
	}
	w.loadsLocal = found[0][1] == "1"
	w.needsKey = found[0][2] == "1"
	w.packet, err = strconv.Atoi(found[0][0])
	return err
}

func (w *writer) Reset(ctx context.Context) bool { return !w.hasWork && w.release(ctx) == nil }

func (w *writer) Change(ctx context.Context, statement rdbms.SQL) (int64, error) {
	if len(statement.Values) == 0 {
		result, err := w.conn.ExecContext(ctx, statement.Text, nil)
		return w.matched(ctx, result, err)
	}
	values, err := arguments(statement.Values)
	if err != nil {
		return 0, err
	}
	prepared, err := w.conn.PrepareContext(ctx, statement.Text)
	if err != nil {
		return 0, w.failed(ctx, err)
	}
	defer prepared.Close()
	result, err := prepared.(driver.StmtExecContext).ExecContext(ctx, values)
	return w.matched(ctx, result, err)
}

func (w *writer) matched(ctx context.Context, result driver.Result, err error) (int64, error) {
	if err != nil {
		return 0, w.failed(ctx, err)
	}
	return result.RowsAffected()
}

// CheckAccess has the server prepare a statement of each kind that the load needs, which checks the privileges.
func (w *writer) CheckAccess(ctx context.Context, load connector.Load, target sqlsink.Table) error {
	if target.Missing() { // Making its staging table is the test.
		return nil
	}
	table := syntax.Name(target.Schema, target.Name)
	needed := []string{"SELECT * FROM " + table, "INSERT INTO " + table + " () VALUES ()"}
	mode := load.Write.Mode
	if mode != contracts.Append && mode != contracts.ChangeRows && (mode != contracts.Upsert || load.Marked != nil) {
		needed = append(needed, "DELETE FROM "+table)
	}
	for _, statement := range needed {
		prepared, err := w.conn.PrepareContext(ctx, statement)
		if err != nil {
			return w.failed(ctx, err)
		}
		_ = prepared.Close() // The next statement notices a lost connection.
	}
	return nil
}

// BeginWrite needs no lock on the whole table. Under SERIALIZABLE, InnoDB locks each row and gap that any statement
// reads, so no other client can change what the transaction has gone by. Displace has taken the claim.
func (w *writer) BeginWrite(ctx context.Context, _ sqlsink.Claim, table string, _ sqlsink.Lock) error {
	w.unfinished = ""
	statements := []string{"SET TRANSACTION ISOLATION LEVEL SERIALIZABLE", "START TRANSACTION"}
	if table != "" { // This keeps ALTER, RENAME and DROP waiting.
		statements = append(statements, "SELECT 1 FROM "+table+" LIMIT 0 FOR UPDATE")
	}
	return w.exec(ctx, statements...)
}

// Analyze does nothing, since ANALYZE TABLE would commit. InnoDB samples a temporary table as it grows.
func (*writer) Analyze(context.Context, string) error { return nil }

func (w *writer) Finish(ctx context.Context, _ sqlsink.Table, _ []string) ([]string, error) {
	if w.unfinished == "" {
		return nil, nil
	}
	return nil, w.exec(ctx, w.unfinished)
}
