package lake_test

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/locate"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const nAndK = "n int, k string"

// nested returns a connection in which the table is t, and one a level up in which it is inner/t.
func nested(t *testing.T) (inner laketest.Lake, outerLoad func(contracts.WriteMode, string) *connectortest.Load) {
	outer := newLake(t)
	inner = laketest.Lake{Tester: t, Store: objectstore.NewFolder(local(outer, "inner"))}
	return inner, func(mode contracts.WriteMode, rows string) *connectortest.Load {
		load := outer.Load(mode, nAndK, "k", rows)
		load.Write.Path = "inner/t"
		return load
	}
}

func TestConnectionsWithDifferentRootsTakeTurns(t *testing.T) {
	inner, outerLoad := nested(t)
	inner.Load(contracts.Append, nAndK, "k", "SELECT 1, 'a'").Run()
	killed := inner.Sealed(contracts.Overwrite, "SELECT 2, 'b'")
	inner.Interrupt(killed)
	outerLoad(contracts.Append, "SELECT 3, 'c'").Run()
	inner.Expect("t", nAndK, "2|b", "3|c")

	// The inner connection cannot reach the outer one's staging, so its load waits, and in the end stops.
	killed = outerLoad(contracts.Overwrite, "SELECT 4, 'd'")
	connectortest.Must(t, killed.UpToPublish())
	laketest.Lake{Tester: t, Store: objectstore.NewFolder(local(inner, ".") + "/..")}.Interrupt(killed)
	waiting := inner.Sealed(contracts.Overwrite, "SELECT 5, 'e'")
	before := inner.Keys("t/")
	for _, age := range []time.Duration{0, time.Hour} {
		connectortest.Must(t, os.Chtimes(local(inner, "t/_millrace.turn.7"), time.Time{}, time.Now().Add(-age)))
		_, err := waiting.Publish()
		connectortest.MustMention(t, err, "unchanged", "outside this connection", "inner/t")
		if retryable.Is(err) != (age == 0) || !slices.Equal(inner.Keys("t/"), before) {
			t.Errorf("after %s: %v left %q", age, err, inner.Keys("t/"))
		}
	}
	_, err := killed.Publish()
	connectortest.Must(t, err)
	_, err = waiting.Publish()
	connectortest.Must(t, err)
	inner.Expect("t", nAndK, "5|e")
}

// testdata/interrupted is a lake in which release 5210145 stopped while it overwrote (1, a) with (2, b) and (3, c).
func TestPublishOfAnEarlierReleaseIsFinished(t *testing.T) {
	inner, outerLoad := nested(t)
	connectortest.Must(t, os.CopyFS(local(inner, "."), os.DirFS("testdata/interrupted")))
	_, err := inner.Read(inner.Request(contracts.Read{Path: "t"}), "")
	connectortest.MustMention(t, err, "part of a write")

	staging, err := filepath.Glob(local(inner, "_millrace-staging-*"))
	connectortest.Must(t, err)
	connectortest.Must(t, os.Rename(staging[0], local(inner, "away")))
	before := inner.Keys("t/")
	_, err = inner.Load(contracts.Append, nAndK, "k", "SELECT 4, 'd'").Try()
	connectortest.MustMention(t, err, "unchanged", "delete t/_millrace.publishing")
	if retryable.Is(err) || !slices.Equal(inner.Keys("t/"), before) {
		t.Errorf("%v left %q", err, inner.Keys("t/"))
	}

	connectortest.Must(t, os.Rename(local(inner, "away"), staging[0]))
	connectortest.ExpectOutcome(t, outerLoad(contracts.OverwritePartitions, "SELECT 4, 'c'").Run(), contracts.WriteOutcome{Added: 1, Removed: 1})
	inner.Expect("t", nAndK, "2|b", "4|c")
	if _, err := os.Stat(staging[0] + "/receipt"); err != nil {
		t.Errorf("the interrupted run would publish again: %v", err)
	}
}

func TestSidecarFinishesAPublishBeforeItAnswers(t *testing.T) {
	l := newLake(t)
	l.Load(contracts.Append, nAndK, "k", "SELECT 1, 'a'").Run()
	killed := l.Sealed(contracts.Overwrite, "SELECT 2, 'b'")
	l.Interrupt(killed)
	next := l.Load(contracts.Append, nAndK, "k")
	if got, err := next.Target.Sink.Sidecar(next.Call()).Published(t.Context(), killed.ID); err != nil || got != connector.Published {
		t.Errorf("got %v, %v", got, err)
	}
	l.Expect("t", nAndK, "2|b")
}

func TestAppendThatEndsDuringAListingIsNotReadInPart(t *testing.T) {
	l := newLake(t)
	l.Load(contracts.Append, nAndK, "k", "VALUES (1, 'a'), (2, 'b')").Run()
	request := l.Request(contracts.Read{Path: "t"})
	found, err := locate.Stored(t.Context(), request.Objects, request.Read)
	connectortest.Must(t, err)
	if _, err := locate.Scan(t.Context(), nil, request, found[:1]); !retryable.Is(err) {
		t.Errorf("a listing with one of the two files gave %v", err)
	}
}
