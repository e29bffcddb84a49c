package sinks_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/e2e/servers"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// justBefore has another client run statements before the sink's first one that holds the words.
func justBefore(t *testing.T, tg connectortest.Target, p *proxy, words string, statements ...string) {
	p.injectOnce(delivered, func(message []byte) bool {
		if !bytes.Contains(message, []byte(words)) {
			return false
		}
		runAsOtherClient(t, tg, statements...)
		return true
	})
}

func runAsOtherClient(t *testing.T, tg connectortest.Target, statements ...string) {
	for _, statement := range statements {
		if _, err := tg.Query(t.Context(), statement); err != nil {
			t.Error(err)
		}
	}
}

// replacingLoad makes a table with the numbers 1, 2 and 3 in a partition each, and a load that gives the first two keys
// 10 and 20.
func replacingLoad(t *testing.T, tg connectortest.Target, engine string, mode contracts.WriteMode) *connectortest.Load {
	tg.Ask(t, "CREATE OR REPLACE TABLE t (k Int32, p Int32, n Int32, luck UInt64 MATERIALIZED rand64()) ENGINE = "+engine+" PARTITION BY p ORDER BY k")
	tg.Ask(t, "INSERT INTO t VALUES (1, 1, 1), (2, 2, 2), (3, 3, 3)")
	l := connectortest.NewLoad(t, tg, mode, "k int, p int, n int", "VALUES (1, 1, 10), (2, 2, 20)")
	l.Write.PartitionBy = []string{"p"}
	if mode == contracts.Upsert {
		l.Write.Key = []string{"k"}
	}
	return l
}

const allNumbers = "SELECT arraySort(groupArray(n)) FROM t"

func TestRowsInsertedAtTheExchangeAreCarriedOver(t *testing.T) {
	for _, c := range []struct {
		engine string
		mode   contracts.WriteMode
		holds  string
	}{
		{"MergeTree", contracts.Upsert, "[3,10,20,100,300,400]"},
		{"ReplacingMergeTree", contracts.Upsert, "[3,10,20,100,300,400]"},
		{"MergeTree", contracts.OverwritePartitions, "[3,10,20,100,300,400]"},
		{"MergeTree", contracts.Overwrite, "[10,20,100,300,400]"},
	} {
		t.Run(fmt.Sprint(c.engine, " ", c.mode), func(t *testing.T) {
			tg, p := behindProxy(t, "native")
			l := replacingLoad(t, tg, c.engine, c.mode)
			// The merge mixes the new rows with old ones.
			justBefore(t, tg, p, "EXCHANGE TABLES", "INSERT INTO t VALUES (7, 1, 100), (8, 3, 300), (9, 4, 400)", "OPTIMIZE TABLE t FINAL")
			l.Run()
			tg.Expect(t, allNumbers, c.holds)
			tg.ExpectTables(t, "t")
		})
	}
}

func TestRowsInsertedWhileAnUpsertCopiesAreKept(t *testing.T) {
	tg := native(t)
	for _, ddl := range []string{"k int, p int, n int", "k int, p int, n int, note string", "k int, p int, n bigint"} {
		tg.Ask(t, "DROP TABLE IF EXISTS t")
		load := func(ddl, rows string) *connectortest.Load {
			l := connectortest.Upsert(t, tg, "k", ddl, "SELECT *, NULL FROM (VALUES "+rows+")")
			l.Write.PartitionBy = []string{"p"}
			return l
		}
		load("k int, p int, n int", "(1, 1, 1), (2, 1, 2), (3, 3, 3)").Run()
		l := load(ddl, "(1, 1, 10)")
		must(t, l.UpToPublish())
		// One of the rows equals an old one.
		runAsOtherClient(t, tg, "INSERT INTO t VALUES (2, 1, 2), (7, 1, 100), (8, 3, 300)", "OPTIMIZE TABLE t FINAL")
		must(t, errors.Join(publisher(l)(), l.Discard()))
		tg.Expect(t, allNumbers, "[2,2,3,10,100,300]")
	}
}

const streamedRows = "400000"

// streamRows begins an insert of that many copies of a CSV line, and returns the function that ends it.
func streamRows(t *testing.T, database *servers.ClickHouse, line string) (finish func()) {
	body, sender := io.Pipe()
	var streaming conc.WaitGroup
	streaming.Go(func() {
		const insert = "INSERT INTO t SETTINGS async_insert = 0, input_format_parallel_parsing = 0 FORMAT CSV"
		if _, err := database.Send(t.Context(), insert, body); err != nil {
			t.Error(err)
		}
	})
	// The server begins once it has read a megabyte.
	half := strings.Repeat(line, 200000)
	_, err := io.WriteString(sender, half)
	must(t, err)
	for running := "0"; running == "0"; time.Sleep(10 * time.Millisecond) {
		running, err = database.Query(t.Context(),
			"SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND current_database = currentDatabase()")
		must(t, err)
	}
	return sync.OnceFunc(func() {
		_, err := io.WriteString(sender, half)
		sender.CloseWithError(err)
		streaming.Wait()
	})
}

func TestInsertThatStreamsThroughAnExchangeIsKept(t *testing.T) {
	for _, c := range []struct {
		name, engine, before string
		mode                 contracts.WriteMode
		sum                  string
	}{
		{"upsert", "MergeTree", "SELECT 1", contracts.Upsert, "40000033"},
		{"summing", "SummingMergeTree(n)", "SELECT 1", contracts.Overwrite, "40000030"},
		{"stuck mutation", "MergeTree", "ALTER TABLE t UPDATE n = throwIf(n = 3) WHERE true SETTINGS mutations_sync = 0", contracts.Overwrite, "40000030"},
	} {
		t.Run(c.name, func(t *testing.T) {
			database := newDatabase(t)
			p := startProxy(t, addressOf(database, "native"), nil)
			tg := newTarget(t, database, p.address)
			l := replacingLoad(t, tg, c.engine, c.mode)
			tg.Ask(t, c.before)
			finish := streamRows(t, database, "9,3,100\n")
			var polls atomic.Int32
			p.injectOnce(delivered, func(message []byte) bool {
				if !bytes.Contains(message, []byte("ATTACH TABLE")) || polls.Add(1) < 2 {
					return false
				}
				finish()
				return true
			})
			_, err := l.Try()
			finish()
			must(t, err)
			tg.Expect(t, "SELECT sum(n) FROM t", c.sum)
			tg.ExpectTables(t, "t")
		})
	}
}

func TestCarriedRowDoesNotBeatANewerOne(t *testing.T) {
	for _, engine := range []string{"ReplacingMergeTree", "ReplacingMergeTree(k)"} { // the version ties
		tg, p := behindProxy(t, "native")
		l := replacingLoad(t, tg, engine, contracts.Upsert)
		var refusal error
		var paused atomic.Bool
		p.injectOnce(delivered, func(message []byte) bool {
			switch text := string(message); {
			case strings.Contains(text, "EXCHANGE TABLES"):
				runAsOtherClient(t, tg, "INSERT INTO t VALUES (1, 1, 100), (7, 1, 700), (8, 3, 800), (9, 3, 900)", "INSERT INTO t VALUES (9, 3, 901)")
			case strings.Contains(text, "DETACH TABLE"):
				runAsOtherClient(t, tg, "INSERT INTO t VALUES (1, 1, 101)", "OPTIMIZE TABLE t FINAL")
			case strings.Contains(text, "ADD CONSTRAINT `"):
				runAsOtherClient(t, tg, "INSERT INTO t VALUES (7, 1, 701)")
				paused.Store(true)
			case paused.Load() && strings.Contains(text, "millrace is publishing"):
				_, refusal = tg.Query(t.Context(), "INSERT INTO t VALUES (8, 3, 801)")
				runAsOtherClient(t, tg, "INSERT INTO t VALUES (1, 1, 102)")
				return true
			}
			return false
		})
		l.Run()
		mustMention(t, refusal, "please_retry")
		tg.Expect(t, allNumbers+" FINAL", "[3,20,102,701,800,901]")
		tg.ExpectTables(t, "t")
		expectNoPause(t, tg)
	}
}

var attachOfLateRows = regexp.MustCompile(`^(.* ATTACH PARTITION) ALL (FROM \S+), MODIFY COMMENT .*__1\]'$`)

// The server dies when it has attached one of two partitions, and other clients go on.
func TestCarryingOverThatACrashCutShortIsCompleted(t *testing.T) {
	for _, engine := range []string{"MergeTree", "ReplacingMergeTree"} {
		var cut atomic.Bool
		tg := imitate(t, func(sql string) []string {
			if strings.HasPrefix(sql, "EXCHANGE TABLES") {
				table := sql[strings.LastIndex(sql, " "):]
				return []string{"INSERT INTO" + table + " SETTINGS async_insert = 0 VALUES (7, 1, 100), (8, 3, 300)", sql}
			}
			if found := attachOfLateRows.FindStringSubmatch(sql); found != nil && cut.CompareAndSwap(false, true) {
				return []string{found[1] + " 1 " + found[2], ""}
			}
			return []string{sql}
		})
		l := replacingLoad(t, tg, engine, contracts.Upsert)
		must(t, l.UpToPublish())
		mustMention(t, publisher(l)(), "502")
		runAsOtherClient(t, tg, "INSERT INTO t VALUES (9, 1, 900), (9, 3, 900)", "OPTIMIZE TABLE t FINAL")
		must(t, errors.Join(publisher(l)(), l.Discard()))
		tg.Expect(t, allNumbers, "[3,10,20,100,300,900,900]")
		tg.ExpectTables(t, "t")
	}
}

// TestCarryingOverSurvivesAFaultAtEveryStatement goes through the statements from the exchange on. At each, a second
// publisher overtakes the first, and in another load the connection breaks.
func TestCarryingOverSurvivesAFaultAtEveryStatement(t *testing.T) {
	t.Parallel()
	tg, p := behindProxy(t, "native")
	for nth, fired := int32(1), true; fired; nth++ {
		l := replacingLoad(t, tg, "MergeTree", contracts.OverwritePartitions)
		must(t, l.UpToPublish())
		verdict := []fault{unanswered, delivered}[nth%2]
		var seen atomic.Int32
		didFire := p.injectOnce(verdict, func(message []byte) bool {
			exchanges := bytes.Contains(message, []byte("EXCHANGE TABLES"))
			if exchanges {
				runAsOtherClient(t, tg, "INSERT INTO t VALUES (8, 3, 300)")
			}
			// After a query, a later attempt finds all as it was before it.
			changes := statementThatChanges.Match(message)
			if !changes || !exchanges && seen.Load() == 0 || seen.Add(1) != (nth+1)/2 {
				return false
			}
			if verdict == delivered {
				p.decide.Store(nil)
				if err := withRetries(publisher(l)); err != nil {
					t.Errorf("the second publisher at statement %d: %v", nth, err)
				}
			}
			return true
		})
		err := withRetries(publisher(l))
		fired = didFire()
		if err != nil || nth == 1 && !fired {
			t.Fatalf("statement %d: %v", nth, err)
		}
		scenario{holds: "4\t333"}.verify(t, l)
	}
}

func TestAbandonedWriteStillCarriesRowsOver(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := replacingLoad(t, tg, "MergeTree", contracts.Upsert)
	must(t, l.UpToPublish())
	p.injectOnce(unanswered, func(message []byte) bool {
		exchanges := bytes.Contains(message, []byte("EXCHANGE TABLES"))
		if exchanges {
			runAsOtherClient(t, tg, "INSERT INTO t VALUES (8, 3, 300)")
		}
		return exchanges
	})
	mustMention(t, publisher(l)(), "connection")
	must(t, withRetries(l.Discard))
	tg.Expect(t, allNumbers, "[3,10,20,300]")
	tg.ExpectTables(t, "t")
}

func TestDeleteAtTheExchangeIsKeptAside(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := replacingLoad(t, tg, "MergeTree", contracts.OverwritePartitions)
	justBefore(t, tg, p, "EXCHANGE TABLES", "INSERT INTO t VALUES (8, 3, 300)", "DELETE FROM t WHERE k = 3")
	must(t, l.UpToPublish())
	kept := "millrace_" + l.ID + "__displaced"
	for range 2 {
		mustMention(t, publisher(l)(), "were published", "deleted", kept)
	}
	must(t, l.Discard())
	tg.ExpectTables(t, kept+" t")
	tg.Expect(t, "SELECT n FROM "+kept+" WHERE p = 3", "300")
}

func TestRepeatedReplaceKeepsRowsInsertedSince(t *testing.T) {
	tg, p := behindProxy(t, "native")
	replacingLoad(t, tg, "MergeTree", contracts.OverwritePartitions)
	l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "k int, p int, n int", "VALUES (1, 1, 10)")
	l.Write.PartitionBy = []string{"p"}
	must(t, l.UpToPublish())
	p.injectOnce(unanswered, func(message []byte) bool { return bytes.Contains(message, []byte("REPLACE PARTITION")) })
	mustMention(t, publisher(l)(), "connection")
	for tg.Ask(t, allNumbers) != "[2,3,10]" {
		time.Sleep(10 * time.Millisecond)
	}
	tg.Ask(t, "INSERT INTO t VALUES (7, 1, 100)")
	must(t, publisher(l)())
	tg.Expect(t, allNumbers, "[2,3,10,100]")
}

func TestUpsertKeepsTombstones(t *testing.T) {
	tg := native(t)
	tg.Ask(t, "CREATE TABLE t (k Int32, version UInt32, n Int32, deleted UInt8 DEFAULT 0) ENGINE = ReplacingMergeTree(version, deleted) ORDER BY k")
	tg.Ask(t, "SYSTEM STOP MERGES t")
	tg.Ask(t, "INSERT INTO t VALUES (1, 1, 1, 0), (2, 1, 2, 0), (3, 2, 0, 1), (4, 5, 0, 1), (5, 5, 0, 1)")
	tg.Ask(t, "INSERT INTO t VALUES (2, 5, 0, 1), (3, 3, 3, 0)")
	l := connectortest.Upsert(t, tg, "k", "k int, version int, n int", "VALUES (1, 2, 10), (4, 4, 40), (5, 6, 50)")
	l.Write.LatestBy = []string{"version"}
	l.Run()
	tg.Ask(t, "INSERT INTO t VALUES (2, 2, 22, 0)") // it is older than the key's tombstone
	tg.Expect(t, allNumbers+" FINAL", "[3,10,50]")
}

func TestLightweightUpdateAfterAnExchangeChangesOnlyItsRow(t *testing.T) {
	tg := native(t)
	tg.Ask(t, "CREATE TABLE t (k Int32, p Int32, n Int32) ENGINE = MergeTree PARTITION BY p ORDER BY k "+
		"SETTINGS enable_block_number_column = 1, enable_block_offset_column = 1")
	for k := range 4 {
		tg.Ask(t, fmt.Sprintf("INSERT INTO t VALUES (%d, 1, 1)", k))
	}
	tg.Ask(t, "OPTIMIZE TABLE t FINAL")
	connectortest.Upsert(t, tg, "k", "k int, p int, n int", "VALUES (10, 2, 2)").Run()
	tg.Ask(t, "INSERT INTO t VALUES (20, 1, 3)")
	tg.Expect(t, "SELECT count() - uniqExact(_block_number, _block_offset) FROM t WHERE p = 1", "0")
	runAsOtherClient(t, tg, "UPDATE t SET n = 30 WHERE k = 20", "OPTIMIZE TABLE t FINAL")
	tg.Expect(t, allNumbers, "[1,1,1,1,2,30]")
}
