package laketest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const allRows = "SELECT string_agg(n || k, ' ' ORDER BY n, k) FROM t"

func (v Versioned) upsert(rows string) *connectortest.Load {
	load := v.Load(contracts.Upsert, faultColumns, "", rows)
	load.Write.Key = []string{"n"}
	return load
}

// repeating calls a phase as a worker does.
func repeating(phase func() error) (err error) {
	for range 10 {
		if err = phase(); !retryable.Is(err) {
			break
		}
	}
	return err
}

// manyWritersLoseNothing has appends and upserts create one table at once. All the upserts have the key 0 too.
func manyWritersLoseNothing(t *testing.T, v Versioned) {
	const writers = 8
	var running conc.WaitGroup
	for i := 1; i <= writers; i++ {
		load := v.Load(contracts.Append, faultColumns, "", fmt.Sprintf("SELECT %d, 'a'", i))
		if i%2 == 0 {
			load = v.upsert(fmt.Sprintf("VALUES (0, 'u'), (%d, 'u')", i))
		}
		running.Go(func() {
			publish := func() error { _, err := load.Publish(); return err }
			if err := errors.Join(repeating(load.UpToPublish), repeating(publish), repeating(load.Discard)); err != nil {
				t.Error(err)
			}
		})
	}
	running.Wait()
	v.Target().Expect(t, allRows, "0u 1a 2u 3a 4u 5a 6u 7a 8u")
	if versions := v.Versions(); versions != writers {
		t.Errorf("%d writers made %d versions", writers, versions)
	}
	v.ExpectNoLitter()
}

// readerSeesOldRowsOrNew reads the table whenever a write has changed a file.
func readerSeesOldRowsOrNew(t *testing.T, v Versioned) {
	v.Load(contracts.Append, faultColumns, "k", "VALUES (1, 'a'), (2, 'b')").Run()
	old := "1a 2b"
	for _, c := range []struct {
		load *connectortest.Load
		want string
	}{
		{v.upsert("VALUES (1, 'c'), (3, 'b')"), "1c 2b 3b"},
		{v.Load(contracts.OverwritePartitions, faultColumns, "k", "VALUES (4, 'b'), (5, 'd')"), "1c 4b 5d"},
		{v.Load(contracts.Overwrite, "n decimal(20,0), k string", "k", "VALUES (6, 'a'), (7, 'e')"), "6a 7e"},
	} {
		var seen []string
		var files string
		watched := &faultyStore{Store: v.Store, freezesAt: 1}
		watched.freeze = func() {
			defer watched.points.Store(0) // It freezes again at the next point.
			if now := fmt.Sprint(v.Keys("t/")); now != files {
				files = now
				seen = append(seen, v.Target().Ask(t, allRows))
			}
		}
		c.load.Target.Sink = lake.NewSink(watched, nil)
		c.load.Run()
		if !slices.Equal(slices.Compact(slices.Clone(seen)), []string{old, c.want}) {
			t.Errorf("during the %s the reader saw %q", c.load.Write.Mode, seen)
		}
		old = c.want
	}
}

// lostRacesAreSerializable seals a load, lets another commit, and then publishes it.
func lostRacesAreSerializable(t *testing.T, v Versioned) {
	load := func(mode contracts.WriteMode, rows string) func() *connectortest.Load {
		return func() *connectortest.Load { return v.Load(mode, faultColumns, "k", rows) }
	}
	add := func(rows string) func() *connectortest.Load { return load(contracts.Append, rows) }
	upsert := func(rows string) func() *connectortest.Load {
		return func() *connectortest.Load { return v.upsert(rows) }
	}
	deleteFromA := func() *connectortest.Load {
		l := v.Changing().Change(t, "", "SELECT "+connectortest.Deleting+" FROM t WHERE k = 'a'")
		l.Write.Changes.Depends = &contracts.Condition{Operator: contracts.Equal, Column: "k", Value: "a"}
		return l
	}
	widen := func() *connectortest.Load {
		return v.Load(contracts.Append, "n decimal(20,0), k string", "k", "SELECT 9, 'b'")
	}
	for name, c := range map[string]struct {
		late, first func() *connectortest.Load
		want        string
		removed     int64
		fails       bool
	}{
		"overwrite": {
			load(contracts.Overwrite, "SELECT 3, 'c'"), add("SELECT 4, 'd'"), "3c", 3, false,
		},
		"overwrite of partitions": {
			load(contracts.OverwritePartitions, "SELECT 3, 'a'"), add("VALUES (4, 'a'), (5, 'b')"), "2b 3a 5b", 2, false,
		},
		"upsert of an appended key": {upsert("SELECT 3, 'x'"), add("SELECT 3, 'c'"), "1a 2b 3x", 1, false},
		"upsert of other keys":      {upsert("SELECT 1, 'x'"), upsert("SELECT 2, 'y'"), "1x 2y", 1, false},
		"append after a widening":   {add("SELECT 3, 'c'"), widen, "1a 2b 3c 9b", 0, false},
		"widening after an append":  {widen, add("SELECT 3, 'c'"), "1a 2b 3c 9b", 0, false},
		"delete elsewhere":          {deleteFromA, load(contracts.OverwritePartitions, "SELECT 3, 'b'"), "3b", 1, false},
		"delete of appended rows":   {deleteFromA, add("SELECT 3, 'a'"), "1a 2b 3a", 0, true},
		"delete of rewritten rows":  {deleteFromA, upsert("SELECT 1, 'x'"), "1x 2b", 0, true},
	} {
		v.must(v.Store.DeleteFolder(t.Context(), "t"))
		v.Load(contracts.Append, faultColumns, "k", "VALUES (1, 'a'), (2, 'b')").Run()
		late := c.late()
		v.must(late.UpToPublish())
		c.first().Run()
		outcome, err := late.Publish()
		refused := errors.Is(err, connector.ErrUnchanged) && strings.Contains(err.Error(), "run the statement again")
		if refused != c.fails || err != nil && !refused || outcome.Removed != c.removed {
			t.Errorf("%s: %+v, %v", name, outcome, err)
		}
		v.must(late.Discard())
		if got := v.Target().Ask(t, allRows); got != c.want {
			t.Errorf("%s: the table has %s, want %s", name, got, c.want)
		}
		v.ExpectNoLitter()
	}
}

// publishesOfOneLoadCommitOnce freezes a publish at each point, while another load commits and then a second attempt.
func publishesOfOneLoadCommitOnce(_ *testing.T, v Versioned) {
	v.Load(contracts.Append, faultColumns, "k", "SELECT 1, 'a'").Run()
	other := v.Load(contracts.Append, faultColumns, "k", "SELECT 2, 'b'")
	s := sweep{
		Versioned: v, load: v.Load(contracts.Append, faultColumns, "k", "SELECT 3, 'c'"),
		outcome: contracts.WriteOutcome{Added: 1}, before: contents(v.Lake), versions: 2, want: "1a 2b 3c",
	}
	s.eachPoint(func(point int64) (froze bool) {
		s.must(s.load.UpToPublish())
		second := s
		second.load = new(*s.load)
		meanwhile := func() {
			other.Run()
			s.must(second.publish())
		}
		s.load.Target.Sink = lake.NewSink(Freezing(s.Store, point, func() {
			froze = true
			meanwhile()
		}), nil)
		s.must(s.publish())
		s.load.Target.Sink = second.load.Target.Sink
		if !froze {
			meanwhile()
		}
		s.must(s.load.Discard())
		s.must(s.publish()) // A straggler finds the commit without the journal.
		s.expectEnd(true)
		return froze
	})
}
