package databases_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const accounts = 10000

func (f fixture) openAccounts(t *testing.T) *sql.DB {
	f.run(t, "CREATE TABLE accounts (id bigint PRIMARY KEY, balance bigint); INSERT INTO accounts SELECT n, 100 FROM "+numbers(4))
	pool := must(f.server.Open())
	t.Cleanup(func() { _ = pool.Close() })
	return pool
}

// transfer moves money and rows between the ends of the table, so only a snapshot sees the totals hold.
// Each writer has rows of its own.
func transfer(ctx context.Context, pool *sql.DB, writer uint64) (commits int) {
	random := rand.New(rand.NewPCG(writer, 0))
	for ; ; commits++ {
		low, high := 2*random.Uint64N(100)+writer, accounts-2-2*random.Uint64N(100)+writer
		_, err := pool.ExecContext(ctx, fmt.Sprintf("BEGIN; UPDATE accounts SET balance = balance + 7 WHERE id IN (%[1]d, %[1]d + 1000000); "+
			"UPDATE accounts SET balance = balance - 7 WHERE id = %[2]d; "+
			"UPDATE accounts SET id = 2 * %[1]d + 1000000 - id WHERE id IN (%[1]d, %[1]d + 1000000); COMMIT", low, high))
		if ctx.Err() != nil {
			return commits
		} else if err != nil && !strings.Contains(err.Error(), "Deadlock") {
			return 0
		}
	}
}

func (o outcome) wantBalanced(t *testing.T) {
	t.Helper()
	total := 0
	for _, balance := range o.rows {
		total += must(strconv.Atoi(balance))
	}
	if len(o.rows) != accounts || total != accounts*100 {
		t.Errorf("%d rows with a total of %d (%s)", len(o.rows), total, o.note)
	}
}

func TestOneSnapshotUnderConcurrentWrites(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		pool := f.openAccounts(t)
		plain := f.as(t, "GRANT SELECT ON "+f.either(f.server.Name()+".*", "accounts")+" TO READER")
		ctx, stop := context.WithCancel(t.Context())
		var writers sync.WaitGroup
		defer writers.Wait()
		defer stop()
		for writer := range uint64(2) {
			writers.Go(func() {
				if transfer(ctx, pool, writer) == 0 {
					t.Error("a writer failed")
				}
			})
		}
		shared := 0
		for range 8 {
			for _, read := range []contracts.Read{{Table: "accounts"}, {Query: "SELECT a.* FROM accounts a", SplitBy: "id"}} {
				got := f.read(t, request(t, read), "balance")
				got.wantBalanced(t)
				shared += strings.Count(got.note, "from one snapshot")
			}
		}
		if shared < 8 { // a busy machine may keep a lock waiting now and then
			t.Errorf("only %d of 16 reads were parallel", shared)
		}
		got := plain.read(t, request(t, contracts.Read{Table: "accounts"}), "balance")
		got.wantBalanced(t)
		got.wantNote(t, f.either("grant it LOCK TABLES", "from one snapshot"))
	})
}

func TestAnOpenWriteIsNeitherSeenNorWaitedFor(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		open := must(f.openAccounts(t).BeginTx(t.Context(), nil))
		must(open.ExecContext(t.Context(), "UPDATE accounts SET balance = 0 WHERE id = 5"))
		got := f.read(t, request(t, contracts.Read{Table: "accounts"}), "balance")
		got.wantBalanced(t)
		got.wantNote(t, f.either("a write kept the tables from being locked", "from one snapshot"))
		if err := open.Commit(); err != nil {
			t.Error(err)
		}
	})
}

// TRUNCATE hides the old rows even from snapshots that are older than it.
func TestATableThatIsBeingRefilledDoesNotLookEmpty(t *testing.T) {
	on(t, []string{postgreSQL}, func(t *testing.T, f fixture) {
		pool := f.openAccounts(t)
		for _, key := range []string{"", "id"} {
			reading := request(t, contracts.Read{Query: "SELECT * FROM accounts AS refilled", SplitBy: key})
			described := must(f.Describe(t.Context(), reading))
			refill := must(pool.BeginTx(t.Context(), nil))
			must(refill.ExecContext(t.Context(), "TRUNCATE accounts; INSERT INTO accounts SELECT n, 100 FROM "+numbers(4)))
			committed := make(chan error)
			go func() {
				f.awaitRunning(t, "refilled", "1")
				committed <- refill.Commit()
			}()
			got, err := f.Extract(t.Context(), reading, described, connector.Need{Columns: []string{"id"}})
			if err := errors.Join(err, <-committed); err != nil || got.Rows() != accounts {
				t.Errorf("got %d rows, %v", got.Rows(), err)
			}
		}
	})
}

func TestWritesGoOnDuringARead(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		pool := f.openAccounts(t)
		reading := request(t, contracts.Read{Table: "accounts"})
		keep := reading.Keep
		reading.Parallelism, reading.ChunkBytes = 2, 8<<10
		reading.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
			if _, err := pool.ExecContext(ctx, "DELETE FROM accounts WHERE id > 5000"); err != nil {
				return contracts.Object{}, err
			}
			return keep(ctx, path)
		}
		got := f.read(t, reading, "balance")
		got.wantBalanced(t)
		got.wantNote(t, "from one snapshot")
	})
}

func TestALimitOnConnectionsOnlySlowsARead(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.openAccounts(t)
		limited := f.as(t, f.either("GRANT ALL ON "+f.server.Name()+".* TO READER; ALTER USER READER WITH MAX_USER_CONNECTIONS 4",
			"GRANT SELECT ON accounts TO READER; ALTER USER READER CONNECTION LIMIT 4"))
		reading := request(t, contracts.Read{Table: "accounts", SplitBy: "id"})
		reading.Parallelism = 8
		limited.read(t, reading, "balance").wantBalanced(t)
	})
}

func TestAConnectionLostMidwayFailsTheRead(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		reading := request(t, contracts.Read{Query: "SELECT repeat('x', 1000) AS endless, n FROM " + numbers(5)})
		keep, cut := reading.Keep, sync.OnceFunc(func() {
			id := must(f.server.Value(t.Context(), f.activity("endless", "max(id)", "max(pid)")))
			f.run(t, f.either("KILL "+id, "SELECT pg_terminate_backend("+id+")"))
		})
		reading.Keep = func(ctx context.Context, path string) (contracts.Object, error) {
			cut()
			return keep(ctx, path)
		}
		if _, err := connectortest.Read(t.Context(), f, reading); !retryable.Is(err) {
			t.Errorf("got %v", err)
		}
	})
}

// activity selects from the other statements that are running and hold a word.
func (f fixture) activity(word, forMySQL, forPostgreSQL string) string {
	return f.either("SELECT "+forMySQL+" FROM information_schema.processlist WHERE id <> connection_id() AND info",
		"SELECT "+forPostgreSQL+" FROM pg_stat_activity WHERE pid <> pg_backend_pid() AND state = 'active' AND query") + " LIKE '%" + word + "%'"
}
