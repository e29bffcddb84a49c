package sinks_test

import (
	"bytes"
	"errors"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// sealedInPlace seals a replacingLoad of a table with detached parts, which cannot be exchanged.
func sealedInPlace(t *testing.T, tg connectortest.Target, mode contracts.WriteMode) *connectortest.Load {
	l := replacingLoad(t, tg, "MergeTree", mode)
	runAsOtherClient(t, tg, "INSERT INTO t VALUES (5, 5, 5)", "ALTER TABLE t DETACH PARTITION 5")
	must(t, l.UpToPublish())
	return l
}

const (
	intoTouched   = "INSERT INTO t VALUES (7, 1, 100)"
	intoUntouched = "INSERT INTO t VALUES (8, 3, 300)"
)

func expectNoPause(t *testing.T, tg connectortest.Target) {
	t.Helper()
	tg.Expect(t, "SELECT count() FROM system.tables WHERE database = currentDatabase() AND create_table_query LIKE '%CONSTRAINT%'", "0")
}

func TestUpsertInPlaceFailsAtAnEarlierInsert(t *testing.T) {
	tg, p := behindProxy(t, "native")
	for _, words := range []string{"RENAME TABLE", "ADD CONSTRAINT"} {
		l := sealedInPlace(t, tg, contracts.Upsert)
		justBefore(t, tg, p, words, intoTouched)
		if err := publisher(l)(); !errors.Is(err, connector.ErrUnchanged) {
			t.Errorf("an insert before %s: %v", words, err)
		}
		tg.Expect(t, allNumbers, "[1,2,3,100]")
		must(t, l.Discard())
		expectNoPause(t, tg)
	}

	l := sealedInPlace(t, tg, contracts.Upsert)
	interrupt(t, l, p, "REPLACE PARTITION")
	tg.Ask(t, intoTouched)
	mustMention(t, publisher(l)(), "interrupted", "another client")
	must(t, l.Discard())
	tg.Expect(t, allNumbers, "[1,2,3,100]")
}

func TestUpsertInPlaceRefusesTheInsertThatItWouldReplace(t *testing.T) {
	tg, p := behindProxy(t, "native")
	l := sealedInPlace(t, tg, contracts.Upsert)
	// Another load meets the pause in its staging table, which is made like the target.
	other := connectortest.NewLoad(t, tg, contracts.Append, "k int, p int, n int", "VALUES (9, 1, 900)")
	var refusal, staging error
	p.injectOnce(delivered, func(message []byte) bool {
		if !bytes.Contains(message, []byte("REPLACE PARTITION")) {
			return false
		}
		_, refusal = tg.Query(t.Context(), intoTouched)
		staging = other.Stage()
		runAsOtherClient(t, tg, intoUntouched)
		return true
	})
	must(t, errors.Join(publisher(l)(), l.Discard()))
	mustMention(t, refusal, "please_retry")
	if !retryable.Is(staging) {
		t.Errorf("another load's staging: %v", staging)
	}
	tg.Ask(t, intoTouched)
	other.Run()
	tg.Expect(t, allNumbers, "[3,10,20,100,300,900]")
	expectNoPause(t, tg)
}

func TestUpsertInPlaceWaitsForARunningInsert(t *testing.T) {
	database := newDatabase(t)
	p := startProxy(t, addressOf(database, "native"), nil)
	tg := newTarget(t, database, p.address)
	l := sealedInPlace(t, tg, contracts.Upsert)
	finish := streamRows(t, database, "7,1,100\n")
	var polls atomic.Int32
	p.injectOnce(delivered, func(message []byte) bool {
		if !bytes.Contains(message, []byte("system.processes")) || polls.Add(1) < 2 {
			return false
		}
		finish()
		return true
	})
	err := publisher(l)()
	finish()
	if !errors.Is(err, connector.ErrUnchanged) {
		t.Errorf("the upsert did not see the insert: %v", err)
	}
	tg.Expect(t, "SELECT countIf(n = 100) FROM t", streamedRows)
}

func TestPauseThatAnAttemptLeftIsEnded(t *testing.T) {
	tg, p := behindProxy(t, "native")
	for _, holds := range []string{"[3,10,20,100]", "[1,2,3,100]"} {
		l := sealedInPlace(t, tg, contracts.Upsert)
		var paused atomic.Bool
		p.decide.Store(new(func(message []byte) fault { // the publisher dies once it has paused the inserts
			if paused.Load() {
				return lost
			}
			if bytes.Contains(message, []byte("system.processes")) {
				paused.Store(true)
			}
			return delivered
		}))
		mustMention(t, publisher(l)(), "connection")
		p.decide.Store(nil)
		tg.Expect(t, "SELECT match(create_table_query, 'now\\\\(\\\\) > ') FROM system.tables WHERE database = currentDatabase() AND name = 't'", "1")
		if holds == "[3,10,20,100]" {
			must(t, withRetries(publisher(l)))
		}
		must(t, withRetries(l.Discard))
		tg.Ask(t, intoTouched)
		tg.Expect(t, allNumbers, holds)
	}
}

func TestPauseFindsThePartitionsOfAnyKey(t *testing.T) {
	tg, p := behindProxy(t, "native")
	for _, key := range []string{"tuple()", "(toYYYYMM(day), name)", "note"} {
		tg.Ask(t, "CREATE OR REPLACE TABLE t (k Int32, day Date DEFAULT '2024-01-01', name LowCardinality(String) DEFAULT 'it''s', note Nullable(String)) "+
			"ENGINE = MergeTree PARTITION BY "+key+" ORDER BY k SETTINGS allow_nullable_key = 1")
		runAsOtherClient(t, tg, "INSERT INTO t (k) VALUES (1)", "ALTER TABLE t DETACH PARTITION ALL")
		var refusal error
		p.injectOnce(delivered, func(message []byte) bool {
			replaces := bytes.Contains(message, []byte("REPLACE PARTITION"))
			if replaces {
				_, refusal = tg.Query(t.Context(), "INSERT INTO t (k) SETTINGS async_insert = 0 VALUES (3)")
			}
			return replaces
		})
		connectortest.Upsert(t, tg, "k", "k int", "VALUES (2)").Run()
		mustMention(t, refusal, "please_retry")
	}
}

// The server died between two partitions, or the table has replicas and so gets no marker.
func TestRepeatedOverwriteInPlaceKeepsRowsInsertedSince(t *testing.T) {
	var cut atomic.Bool
	tg := imitate(t, func(sql string) []string {
		first, _, several := strings.Cut(sql, ", REPLACE PARTITION")
		if several && cut.CompareAndSwap(false, true) {
			return []string{first, ""}
		}
		return []string{sql}
	})
	l := sealedInPlace(t, tg, contracts.OverwritePartitions)
	mustMention(t, publisher(l)(), "502")
	runAsOtherClient(t, tg, intoTouched, "OPTIMIZE TABLE t FINAL")
	must(t, publisher(l)())
	tg.Expect(t, allNumbers, "[3,10,20,100]")
}
