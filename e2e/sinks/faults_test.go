package sinks_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/fault"
)

// persist repeats a call as the worker does.
func persist(call func() error) (err error) {
	for range 5 {
		if err = call(); !fault.IsPassing(err) {
			break
		}
	}
	return err
}

func (l *load) justPublish() error {
	_, err := l.publish()
	return err
}

// scenario is a way of publishing the numbers 0 to 9.
type scenario struct {
	mode   contracts.WriteMode
	exists bool // with the number 1, which the load has too
	view   bool
	holds  string
}

var scenarios = map[string]scenario{
	"create":    {mode: contracts.Append, holds: "10\t45"},
	"append":    {mode: contracts.Append, exists: true, holds: "11\t46"},
	"view":      {mode: contracts.Append, exists: true, view: true, holds: "11\t46"},
	"overwrite": {mode: contracts.Overwrite, exists: true, holds: "10\t45"},
}

func (s scenario) seal(t *testing.T, tg target) *load {
	tg.ask(t, "DROP TABLE IF EXISTS summing, totals, t")
	if s.exists {
		tg.ask(t, "CREATE TABLE t ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n AS SELECT toInt64(1) AS n")
	}
	if s.view {
		addView(t, tg)
	}
	l := newLoad(t, tg, s.mode, "n bigint", "FROM range(10)")
	must(t, l.upToPublish())
	return l
}

func (s scenario) verify(t *testing.T, l *load) {
	t.Helper()
	must(t, l.discard())
	l.target.expect(t, countAndSum, s.holds)
	l.target.expect(t, "SELECT count() FROM system.tables WHERE database = currentDatabase() AND (name LIKE '%millrace%' OR comment LIKE '%[%')", "0")
	if s.view {
		l.target.expect(t, viewTotal, "45")
	}
}

func behindProxy(t *testing.T, protocol string) (target, *proxy) {
	database := newDatabase(t)
	p := startProxy(t, addressOf(database, protocol), nil)
	return reach(t, database, p.address), p
}

func TestPublishSurvivesABreakAtEveryStatement(t *testing.T) {
	for name, s := range scenarios {
		for _, c := range []struct {
			protocol string
			fate     fate
		}{{"native", lost}, {"native", unanswered}, {"http", unanswered}} {
			t.Run(fmt.Sprint(name, "/", c.protocol, "/", c.fate), func(t *testing.T) {
				tg, p := behindProxy(t, c.protocol)
				for nth, struck := int32(1), true; struck; nth++ {
					l := s.seal(t, tg)
					var seen atomic.Int32
					wasStruck := p.strike(c.fate, func([]byte) bool { return seen.Add(1) == nth })
					err := persist(l.justPublish)
					if struck = wasStruck(); err != nil || nth == 1 && !struck {
						t.Fatalf("statement %d, struck %v: %v", nth, struck, err)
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
				wasOvertaken := p.strike(delivered, func([]byte) bool {
					if seen.Add(1) != nth {
						return false
					}
					second = persist(l.justPublish)
					return true
				})
				first := l.justPublish()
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
func interrupt(t *testing.T, l *load, p *proxy, words string) {
	struck := p.strike(lost, func(message []byte) bool { return bytes.Contains(message, []byte(words)) })
	if err := l.justPublish(); !struck() || !fault.IsPassing(err) {
		t.Fatalf("the publish was not interrupted: %v", err)
	}
}

func TestAppendThatACrashCutShortIsCompleted(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.ask(t, "CREATE TABLE t ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n AS SELECT toInt64(2) AS n")
	l := newLoad(t, tg, contracts.Append, "n bigint", "VALUES (1), (1), (1), (2), (4)")
	must(t, l.upToPublish())
	interrupt(t, l, p, "ATTACH PARTITION")
	tg.ask(t, "INSERT INTO t VALUES (1), (1)") // what the server kept
	must(t, l.justPublish())
	tg.expect(t, "SELECT arraySort(groupArray(n)) FROM t", "[1,1,1,2,2,4]")
}

func TestAppendInDoubtFails(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := scenarios["view"].seal(t, tg)
	interrupt(t, l, p, "INSERT INTO")
	tg.ask(t, "INSERT INTO t VALUES (3)")
	err := l.justPublish()
	if mustMention(t, err, "some or all of the 10 rows", "summing", "gained 1 rows"); fault.IsPassing(err) {
		t.Errorf("would be tried again: %v", err)
	}
	tg.expect(t, countAndSum, "2\t4")
}

func TestSlowInsertOutlivesItsClient(t *testing.T) {
	for _, protocol := range []string{"native", "http"} {
		tg, p := behindProxy(t, protocol)
		l := scenarios["view"].seal(t, tg)
		tg.ask(t, "CREATE MATERIALIZED VIEW slow TO totals AS SELECT toInt64(sleep(0.3)) AS total FROM t")
		struck := p.strike(unanswered, func(message []byte) bool { return bytes.Contains(message, []byte("INSERT INTO")) })
		if must(t, persist(l.justPublish)); !struck() {
			t.Fatal("the insert was not interrupted")
		}
		scenarios["view"].verify(t, l)
	}
}

func TestViewThatFailsUnseenIsInDoubt(t *testing.T) {
	tg, p := behindProxy(t, "native")
	tg.create(t, "n Int64", "")
	addView(t, tg)
	tg.ask(t, "CREATE MATERIALIZED VIEW failing TO totals AS SELECT toInt64(throwIf(n = 3)) AS total FROM t")
	l := numbers(t, tg, contracts.Append)
	must(t, l.upToPublish())
	p.strike(unanswered, func(message []byte) bool { return bytes.Contains(message, []byte("INSERT INTO")) })
	mustMention(t, persist(l.justPublish), "some or all")
}

func TestLostStagingIsRebuilt(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		l := numbers(t, tg, contracts.Append)
		must(t, errors.Join(l.prepare(), l.stage()))
		const first = "SELECT min(name) FROM system.tables WHERE database = currentDatabase()"
		tg.ask(t, "DROP TABLE "+tg.ask(t, first))
		tg.ask(t, "TRUNCATE TABLE "+tg.ask(t, first))
		must(t, l.seal())
		must(t, l.justPublish())
		tg.expect(t, countAndSum, "10\t45")
	})
}

func TestCancelStopsTheServer(t *testing.T) {
	for _, protocol := range []string{"native", "http"} {
		database := newDatabase(t)
		tg := reach(t, database, addressOf(database, protocol))
		tg.create(t, "n Int64, slow UInt8 DEFAULT sleepEachRow(0.4)", "")
		l := numbers(t, tg, contracts.Append)
		ctx, cancel := context.WithCancel(t.Context())
		var staging sync.WaitGroup
		var err error
		staging.Go(func() {
			err = tg.Stage(ctx, l.attempt(), nil, l.parts[0])
			cancel()
		})
		const inserts = "SELECT count() FROM system.processes WHERE query_kind = 'Insert' AND current_database = currentDatabase()"
		for ctx.Err() == nil {
			if tg.ask(t, inserts) != "0" {
				cancel()
			}
		}
		if staging.Wait(); !errors.Is(err, context.Canceled) {
			t.Fatalf("%s: the stage ended with %v", protocol, err)
		}
		tg.expect(t, inserts, "0")
		must(t, l.discard())
		tg.expectTables(t, "t")
	}
}
