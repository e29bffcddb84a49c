package sinks_test

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"regexp"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// withRetries repeats a call as the worker does.
func withRetries(call func() error) (err error) {
	for range 5 {
		if err = call(); !retryable.Is(err) {
			break
		}
	}
	return err
}

func publisher(l *connectortest.Load) func() error {
	return func() error {
		_, err := l.Publish()
		return err
	}
}

// scenario is a way of publishing the numbers 0 to 9.
type scenario struct {
	mode      contracts.WriteMode
	exists    bool // with the number 1, which the load has too
	view      bool
	more      string // further columns of the load, which has NULL in them
	narrow    bool   // the table has Int32
	partition string // its key, if not n
	detached  bool   // it has a detached part, and so cannot be exchanged
	holds     string
}

var (
	everyStatement       = flag.Bool("everystatement", false, "interrupt every publish at every statement, on both protocols")
	statementThatChanges = regexp.MustCompile(`(ALTER|CREATE|RENAME|DROP|DETACH|ATTACH|EXCHANGE) TABLE|INSERT INTO`)
)

// exhaustive is true of the scenarios with few statements. The others are interrupted only at those that change
// something, since a query leaves the server as the statement before it did.
func (s scenario) exhaustive() bool {
	return *everyStatement || s.mode == contracts.Append && !s.narrow
}

func (s scenario) counts(message []byte) bool {
	return s.exhaustive() || statementThatChanges.Match(message)
}

var scenarios = map[string]scenario{
	"create":               {mode: contracts.Append, holds: "10\t45"},
	"append":               {mode: contracts.Append, exists: true, holds: "11\t46"},
	"view":                 {mode: contracts.Append, exists: true, view: true, holds: "11\t46"},
	"partitions":           {mode: contracts.OverwritePartitions, exists: true, holds: "10\t45"},
	"overwrite":            {mode: contracts.Overwrite, exists: true, holds: "10\t45"},
	"upsert":               {mode: contracts.Upsert, exists: true, partition: "n % 2", holds: "10\t45"},
	"upsert in place":      {mode: contracts.Upsert, exists: true, partition: "n % 2", detached: true, holds: "10\t45"},
	"upsert, new column":   {mode: contracts.Upsert, exists: true, partition: "tuple()", more: ", note string", holds: "10\t45"},
	"where, in place":      {mode: contracts.ReplaceWhere, exists: true, partition: "n % 2", detached: true, holds: "10\t45"},
	"append, wider column": {mode: contracts.Append, exists: true, narrow: true, holds: "11\t46"},
}

func (s scenario) seal(t *testing.T, tg connectortest.Target) *connectortest.Load {
	tg.Ask(t, "DROP TABLE IF EXISTS summing, totals, t")
	if s.exists {
		column, partition := "Int64", cmp.Or(s.partition, "n")
		if s.narrow {
			column = "Int32 COMMENT '" + connector.CreatedComment + "'"
		}
		tg.Ask(t, "CREATE TABLE t (n "+column+") ENGINE = MergeTree PARTITION BY "+partition+" ORDER BY n AS SELECT 1")
	}
	if s.detached {
		runAsOtherClient(t, tg, "INSERT INTO t VALUES (0)", "ALTER TABLE t DETACH PARTITION 0")
	}
	if s.view {
		addView(t, tg)
	}
	l := connectortest.NewLoad(t, tg, s.mode, "n bigint"+s.more, "SELECT range, NULL FROM range(10)")
	l.Write.PartitionBy = []string{"n"}
	l.Write.OnSchemaChange = contracts.Evolve
	if s.mode == contracts.ReplaceWhere {
		l.Write.Where = "n < 10"
	}
	if s.mode == contracts.Upsert {
		l.Write.Key = []string{"n"}
	}
	must(t, l.UpToPublish())
	return l
}

func (s scenario) verify(t *testing.T, l *connectortest.Load) {
	t.Helper()
	must(t, l.Discard())
	l.Target.Expect(t, connectortest.CountAndSum, s.holds)
	l.Target.Expect(t, "SELECT count() FROM system.tables WHERE database = currentDatabase() AND (name LIKE '%millrace%' OR comment LIKE '%[%')", "0")
	if s.view {
		l.Target.Expect(t, viewTotal, "45")
	}
}

func behindProxy(t *testing.T, protocol string) (connectortest.Target, *proxy) {
	database := newDatabase(t)
	p := startProxy(t, addressOf(database, protocol), nil)
	return newTarget(t, database, p.address), p
}

func TestPublishSurvivesABreakAtEveryStatement(t *testing.T) {
	for name, s := range scenarios {
		// Both protocols send the same statements.
		for protocol, verdict := range map[string]fault{"native": unanswered, "http": lost} {
			if verdict == lost && !s.exhaustive() { // that is as if the statement before went unanswered
				continue
			}
			t.Run(name+"/"+protocol, func(t *testing.T) {
				tg, p := behindProxy(t, protocol)
				for nth, fired := int32(1), true; fired; nth++ {
					l := s.seal(t, tg)
					var seen atomic.Int32
					didFire := p.injectOnce(verdict, func(message []byte) bool { return s.counts(message) && seen.Add(1) == nth })
					err := withRetries(publisher(l))
					fired = didFire()
					if err != nil || nth == 1 && !fired {
						t.Fatalf("statement %d, fired %v: %v", nth, fired, err)
					}
					s.verify(t, l)
				}
			})
		}
	}
}

func TestOverlappingPublishersPublishOnce(t *testing.T) {
	for name, s := range scenarios {
		t.Run(name, func(t *testing.T) {
			tg, p := behindProxy(t, "native")
			// The first publisher sleeps before each of its statements in turn, while a second does everything.
			for nth, overtaken := int32(1), true; overtaken; nth++ {
				l := s.seal(t, tg)
				var seen atomic.Int32
				var second error
				wasOvertaken := p.injectOnce(delivered, func(message []byte) bool {
					if !s.counts(message) || seen.Add(1) != nth {
						return false
					}
					second = withRetries(publisher(l))
					return true
				})
				first := publisher(l)()
				overtaken = wasOvertaken()
				if second != nil || !overtaken && first != nil {
					t.Fatalf("statement %d: %v", nth, errors.Join(first, second))
				}
				s.verify(t, l)
			}
		})
	}
}

// interrupt loses the statement of a publish that holds the words.
func interrupt(t *testing.T, l *connectortest.Load, p *proxy, words string) {
	fired := p.injectOnce(lost, func(message []byte) bool { return bytes.Contains(message, []byte(words)) })
	if err := publisher(l)(); !fired() || !retryable.Is(err) {
		t.Fatalf("the publish was not interrupted: %v", err)
	}
}

func TestAppendThatACrashCutShortIsCompleted(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.Ask(t, "CREATE TABLE t ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n AS SELECT toInt64(2) AS n")
	l := connectortest.NewLoad(t, tg, contracts.Append, "n bigint", "VALUES (1), (1), (1), (2), (4)")
	must(t, l.UpToPublish())
	interrupt(t, l, p, "ATTACH PARTITION")
	tg.Ask(t, "INSERT INTO t VALUES (1), (1)") // what the server kept
	must(t, publisher(l)())
	tg.Expect(t, "SELECT arraySort(groupArray(n)) FROM t", "[1,1,1,2,2,4]")
}

func TestAppendInDoubtFails(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := scenarios["view"].seal(t, tg)
	interrupt(t, l, p, "INSERT INTO")
	tg.Ask(t, "INSERT INTO t VALUES (3)")
	err := publisher(l)()
	mustMention(t, err, "some or all of the 10 rows", "summing", "gained 1 rows")
	if retryable.Is(err) {
		t.Errorf("would be tried again: %v", err)
	}
	tg.Expect(t, connectortest.CountAndSum, "2\t4")
}

func TestOldEqualRowsAreNotTakenForAnInterruptedAppend(t *testing.T) {
	for engine, words := range map[string]string{"MergeTree ORDER BY n": "ATTACH PARTITION", "Log": "INSERT INTO"} {
		tg, p := behindProxy(t, "native")
		tg.Ask(t, "CREATE TABLE t ENGINE = "+engine+" AS SELECT toInt64(number) AS n FROM numbers(10)")
		l := connectortest.Numbers(t, tg, contracts.Append)
		must(t, l.UpToPublish())
		interrupt(t, l, p, words)
		tg.Ask(t, "INSERT INTO t SELECT number FROM numbers(100, 20)")
		if engine == "Log" {
			mustMention(t, publisher(l)(), "some or all of the 10 rows")
			continue
		}
		tg.Ask(t, "OPTIMIZE TABLE t FINAL")
		must(t, publisher(l)())
		tg.Expect(t, connectortest.CountAndSum, "40\t2280")
	}
}

func TestAppendIsInDoubtIfNeitherRowsNorPartsTell(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.Ask(t, "CREATE TABLE t (n Int64) ENGINE = SummingMergeTree ORDER BY n")
	l := connectortest.Numbers(t, tg, contracts.Append)
	must(t, l.UpToPublish())
	interrupt(t, l, p, "ATTACH PARTITION")
	chunk := tg.Ask(t, "SELECT min(name) FROM system.tables WHERE database = currentDatabase() AND name LIKE '%chunk%'")
	tg.Ask(t, "ALTER TABLE t ATTACH PARTITION ALL FROM "+chunk) // what a server that crashed kept
	mustMention(t, publisher(l)(), "some or all of the 10 rows")
}

func TestAppendThatArrivedAmongOtherRowsIsNotRepeated(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.Ask(t, "CREATE TABLE t ENGINE = MergeTree ORDER BY n AS SELECT toInt64(1) AS n")
	tg.Ask(t, "SYSTEM STOP MERGES t")
	l := connectortest.Numbers(t, tg, contracts.Append)
	must(t, l.UpToPublish())
	interrupt(t, l, p, "ATTACH PARTITION")
	tg.Ask(t, "INSERT INTO t SELECT number FROM numbers(12)") // what the server kept, and two rows of another client
	must(t, publisher(l)())
	tg.Expect(t, connectortest.CountAndSum, "13\t67")
}

func TestSlowInsertOutlivesItsClient(t *testing.T) {
	for _, protocol := range []string{"native", "http"} {
		tg, p := behindProxy(t, protocol)
		l := scenarios["view"].seal(t, tg)
		tg.Ask(t, "CREATE MATERIALIZED VIEW slow TO totals AS SELECT toInt64(sleep(0.3)) AS total FROM t")
		fired := p.injectOnce(unanswered, func(message []byte) bool { return bytes.Contains(message, []byte("INSERT INTO")) })
		must(t, withRetries(publisher(l)))
		if !fired() {
			t.Fatal("the insert was not interrupted")
		}
		scenarios["view"].verify(t, l)
	}
}

func TestViewThatFailsUnseenIsInDoubt(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.Create(t, "n Int64", "")
	addView(t, tg)
	tg.Ask(t, "CREATE MATERIALIZED VIEW failing TO totals AS SELECT toInt64(throwIf(n = 3)) AS total FROM t")
	l := connectortest.Numbers(t, tg, contracts.Append)
	must(t, l.UpToPublish())
	p.injectOnce(unanswered, func(message []byte) bool { return bytes.Contains(message, []byte("INSERT INTO")) })
	mustMention(t, withRetries(publisher(l)), "some or all")
}

func TestLostStagingIsRebuilt(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		l := connectortest.Numbers(t, tg, contracts.Append)
		must(t, errors.Join(l.Prepare(), l.Stage()))
		const first = "SELECT min(name) FROM system.tables WHERE database = currentDatabase()"
		tg.Ask(t, "DROP TABLE "+tg.Ask(t, first))
		tg.Ask(t, "TRUNCATE TABLE "+tg.Ask(t, first))
		must(t, l.Seal())
		must(t, publisher(l)())
		tg.Expect(t, connectortest.CountAndSum, "10\t45")
	})
}

func TestCancelStopsTheServer(t *testing.T) {
	for _, protocol := range []string{"native", "http"} {
		database := newDatabase(t)
		tg := newTarget(t, database, addressOf(database, protocol))
		tg.Create(t, "n Int64, slow UInt8 DEFAULT sleepEachRow(0.4)", "")
		l := connectortest.Numbers(t, tg, contracts.Append)
		ctx, cancel := context.WithCancel(t.Context())
		var staging sync.WaitGroup
		var err error
		staging.Go(func() {
			err = tg.Sink.Stage(ctx, l.Call(), nil, l.Parts[0])
			cancel()
		})
		const inserts = "SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND current_database = currentDatabase()"
		for ctx.Err() == nil {
			if tg.Ask(t, inserts) != "0" {
				cancel()
			}
		}
		staging.Wait()
		if !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: the stage ended with %v", protocol, err)
		}
		tg.Expect(t, inserts, "0")
		must(t, l.Discard())
		tg.ExpectTables(t, "t")
	}
}
