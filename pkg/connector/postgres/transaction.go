package postgres

import (
	"context"
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

const (
	// These bound each wait for a lock, unless the URL, the role or the server sets lock_timeout. All readers queue
	// behind a transaction that waits to change the columns, so that one gives up sooner.
	lockWait          = "60s"
	exclusiveLockWait = "10s"
	// silence is how long a session must have waited for its client before another attempt ends it.
	silence      = 3 * time.Second
	displacePoll = 100 * time.Millisecond
)

// writer is a session of the sink.
type writer struct {
	*session
	hasLockTimeout bool
	// looksUp has, for each work table, the columns that conditions test.
	looksUp map[string][]string
}

// waitingFor returns the statement that bounds waits for locks, or an empty one.
func (w *writer) waitingFor(limit string) string {
	if w.hasLockTimeout {
		return ""
	}
	return "SET LOCAL lock_timeout = '" + limit + "'"
}

// bounded runs statements, in a transaction of their own if none is open.
func (w *writer) bounded(ctx context.Context, statements ...string) error {
	return w.exec(ctx, append([]string{w.waitingFor(lockWait)}, statements...)...)
}

func (w *writer) Change(ctx context.Context, statement rdbms.SQL) (int64, error) {
	if len(statement.Values) == 0 && w.conn.TxStatus() == 'I' {
		results, err := w.conn.Exec(ctx, w.waitingFor(lockWait)+"; "+statement.Text).ReadAll()
		if err != nil {
			return 0, w.explain(ctx, err)
		}
		return results[len(results)-1].CommandTag.RowsAffected(), nil
	}
	done, err := w.conn.ExecParams(ctx, statement.Text, arguments(statement), nil, nil, nil).Close()
	return done.RowsAffected(), w.explain(ctx, err)
}

// Reset relies on claims and work tables ending with their transaction.
func (w *writer) Reset(context.Context) bool {
	clear(w.looksUp)
	return w.conn.TxStatus() == 'I'
}

var lockModes = map[sqlsink.Lock]string{
	sqlsink.RowsOnly: "ROW EXCLUSIVE", sqlsink.NoWriters: "SHARE ROW EXCLUSIVE", sqlsink.NoOne: "ACCESS EXCLUSIVE",
}

// writeSettings also end the transaction of a client that has vanished, and let rows swap their unique values.
const writeSettings = settings + "; SET LOCAL idle_in_transaction_session_timeout = '30min'; SET LOCAL jit = off; " +
	"SET LOCAL synchronize_seqscans = off; SET LOCAL array_nulls = on; SET CONSTRAINTS ALL DEFERRED"

// BeginWrite uses REPEATABLE READ, in which the server refuses to change a row that another client has changed since
// the snapshot. The first query takes that, so the table is locked before. The claim is a shared advisory lock, which
// keeps no one waiting, and only shows in pg_locks.
func (w *writer) BeginWrite(ctx context.Context, claim sqlsink.Claim, table string, lock sqlsink.Lock) error {
	statements := []string{"BEGIN ISOLATION LEVEL REPEATABLE READ", writeSettings, w.waitingFor(lockWait)}
	if lock == sqlsink.NoOne {
		statements = append(statements, w.waitingFor(exclusiveLockWait))
	}
	if table != "" {
		statements = append(statements, "LOCK TABLE "+table+" IN "+lockModes[lock]+" MODE")
	}
	return w.exec(ctx, append(statements,
		fmt.Sprintf("SELECT pg_catalog.pg_advisory_xact_lock_shared(%d, %d)", claimKey(claim), claim.Part),
		// A crash must not take back a load that has been reported as done.
		"SELECT set_config('synchronous_commit', 'on', true) WHERE current_setting('synchronous_commit') = 'off'")...)
}

func claimKey(claim sqlsink.Claim) uint32 {
	return crc32.ChecksumIEEE([]byte("millrace "+claim.Load)) >> 1
}

const (
	claimantsQuery = `SELECT pid FROM pg_catalog.pg_locks WHERE locktype = 'advisory' AND objsubid = 2
	AND classid = $1::oid AND ($2::integer < 0 OR objid::integer = $2::integer) AND pid <> pg_backend_pid()
	AND database = (SELECT oid FROM pg_catalog.pg_database WHERE datname = current_database())`
	// waitingQuery has a row if a process waits for its client. The row changes when the client is heard from.
	waitingQuery = `SELECT concat(state_change) FROM pg_catalog.pg_stat_activity
	WHERE pid = $1::integer AND (wait_event_type = 'Client' OR state IS NULL)`
)

func (w *writer) Displace(ctx context.Context, claim sqlsink.Claim) error {
	type wait struct {
		sign  string
		since time.Time
	}
	waits := map[string]wait{}
	for {
		claimants, err := w.texts(ctx, claimantsQuery, fmt.Sprint(claimKey(claim)), strconv.Itoa(claim.Part))
		if err != nil || len(claimants) == 0 {
			return err
		}
		for _, process := range slices.Concat(claimants...) {
			signs, err := w.texts(ctx, waitingQuery, process)
			known, wasWaiting := waits[process]
			switch {
			case len(signs) == 0:
				delete(waits, process)
			case !wasWaiting || known.sign != signs[0][0]:
				waits[process] = wait{signs[0][0], time.Now()}
			case time.Since(known.since) > silence:
				_, err = w.texts(ctx, "SELECT pg_catalog.pg_terminate_backend($1::integer)", process)
			}
			if err != nil {
				return err
			}
		}
		time.Sleep(displacePoll) // The next query notices a cancelled context.
	}
}

func (w *writer) DeleteRepeats(ctx context.Context, target sqlsink.Table, key []string, condition string) error {
	const repeats = "DELETE FROM %[1]s WHERE (tableoid, ctid) IN (SELECT part, place FROM " +
		"(SELECT tableoid, ctid, row_number() OVER (PARTITION BY %[2]s) FROM %[1]s AS %[3]s WHERE %[4]s) " +
		"AS numbered(part, place, number) WHERE number > 1)"
	return w.exec(ctx, fmt.Sprintf(repeats, nameOf(target), list(key), sqlsink.Stored, condition))
}
