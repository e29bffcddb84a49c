package laketest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/sourcegraph/conc"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

var errInjected = retryable.Mark(errors.New("an injected fault"))

// faultyStore is a store whose process dies at a chosen point: before a call, in the middle of a rename, or
// after a call and before its reply. Nothing that it is asked later has any effect.
type faultyStore struct {
	objectstore.Store
	diesAt  int64 // the number of the point, from 1
	points  atomic.Int64
	refuses func(key string) bool
	// At the point freezesAt the process calls freeze, and then goes on.
	freezesAt int64
	freeze    func()
}

// Dying returns the store as a process has it that dies at a point. The points lie before and after each call.
func Dying(store objectstore.Store, point int64) objectstore.Store {
	return &faultyStore{Store: store, diesAt: point}
}

// Freezing is like Dying, but the process calls freeze at that point, and then goes on.
func Freezing(store objectstore.Store, point int64, freeze func()) objectstore.Store {
	return &faultyStore{Store: store, freezesAt: point, freeze: freeze}
}

func (f *faultyStore) dies() bool {
	point := f.points.Add(1)
	if point == f.freezesAt {
		f.freeze()
	}
	return point >= f.diesAt && f.diesAt > 0
}

func through[T any](f *faultyStore, key string, call func() (T, error)) (result T, err error) {
	if f.dies() || f.refuses != nil && f.refuses(key) {
		return result, errInjected
	}
	result, err = call()
	if f.dies() {
		return result, errInjected
	}
	return result, err
}

func (f *faultyStore) Stat(ctx context.Context, key string) (objectstore.Entry, error) {
	return through(f, key, func() (objectstore.Entry, error) { return f.Store.Stat(ctx, key) })
}

func (f *faultyStore) Open(ctx context.Context, entry objectstore.Entry, offset, length int64) (io.ReadCloser, error) {
	return through(f, entry.Key, func() (io.ReadCloser, error) { return f.Store.Open(ctx, entry, offset, length) })
}

func (f *faultyStore) List(ctx context.Context, folder string, depth int) ([]objectstore.Entry, error) {
	return through(f, folder, func() ([]objectstore.Entry, error) { return f.Store.List(ctx, folder, depth) })
}

func (f *faultyStore) ListAfter(ctx context.Context, folder, after string) ([]objectstore.Entry, error) {
	return through(f, folder, func() ([]objectstore.Entry, error) { return f.Store.ListAfter(ctx, folder, after) })
}

func (f *faultyStore) Names(ctx context.Context, folder, prefix string) ([]string, error) {
	return through(f, folder, func() ([]string, error) { return f.Store.Names(ctx, folder, prefix) })
}

func (f *faultyStore) Create(ctx context.Context, key string, content []byte) error {
	_, err := through(f, key, func() (bool, error) { return true, f.Store.Create(ctx, key, content) })
	return err
}

func (f *faultyStore) Move(ctx context.Context, key, path string) (objectstore.Entry, error) {
	return through(f, key, func() (objectstore.Entry, error) { return f.Store.Move(ctx, key, path) })
}

func (f *faultyStore) Delete(ctx context.Context, key string) error {
	_, err := through(f, key, func() (bool, error) { return true, f.Store.Delete(ctx, key) })
	return err
}

func (f *faultyStore) Rename(ctx context.Context, from, to string) error {
	_, err := through(f, from, func() (entry objectstore.Entry, err error) {
		if !f.dies() {
			return entry, f.Store.Rename(ctx, from, to)
		}
		if entry, err = f.Store.Stat(ctx, from); err != nil {
			return entry, err
		}
		content, err := f.Store.Open(ctx, entry, 0, entry.Size)
		if err != nil {
			return entry, err
		}
		entry, err = f.Put(ctx, to, content, entry.Size) // as on S3: copied, but not yet deleted
		return entry, errors.Join(err, content.Close())
	})
	return err
}

const faultColumns = "n int, k string"

func eachCallFailsInTurn(t *testing.T, l Lake) {
	for _, c := range []struct {
		mode    contracts.WriteMode
		outcome contracts.WriteOutcome
		want    []string
	}{
		{contracts.Append, contracts.WriteOutcome{Created: true, Added: 2}, []string{"3|b", "4|c"}},
		{contracts.Append, contracts.WriteOutcome{Added: 2}, []string{"1|a", "2|b", "3|b", "4|c"}},
		{contracts.OverwritePartitions, contracts.WriteOutcome{Added: 2, Removed: 1}, []string{"1|a", "3|b", "4|c"}},
	} {
		l.must(l.Store.DeleteFolder(t.Context(), "t"))
		if !c.outcome.Created {
			l.Load(contracts.Append, faultColumns, "k", "VALUES (1, 'a'), (2, 'b')").Run()
		}
		old := l.DataKeys()
		load := l.Load(c.mode, faultColumns, "k", "VALUES (3, 'b'), (4, 'c')")
		sealWhileDying(l, load)
		sealed := contents(l)
		// Many points leave the same files, which need reading only once.
		checked := map[string]bool{}
		isNew := func(stage string) bool {
			state := fmt.Sprint(stage, l.Keys("t/"))
			defer func() { checked[state] = true }()
			return !checked[state]
		}
		for point := int64(1); ; point++ {
			restore(l, sealed)
			err := whileDying(l, load, point, func() error { _, err := load.Publish(); return err })
			if isNew("interrupted") {
				checkHalfPublished(l, old, c.want)
			}
			outcome, repeatErr := load.Publish()
			l.must(repeatErr)
			connectortest.ExpectOutcome(t, outcome, c.outcome)
			if isNew("repeated") {
				l.Expect("t", faultColumns, c.want...)
			}
			if err == nil {
				if point < 10 {
					t.Fatalf("publishing passed only %d points", point)
				}
				break
			}
		}
		l.must(load.Discard())
		load.Target.ExpectTables(t, "t")
	}
}

func whileDying(l Lake, load *connectortest.Load, point int64, call func() error) error {
	load.Target.Sink = lake.NewSink(Dying(l.Store, point), nil)
	err := call()
	load.Target.Sink = lake.NewSink(l.Store, nil)
	if err != nil && !retryable.Is(err) {
		l.Fatalf("a fault at point %d would end the run: %v", point, err)
	}
	return err
}

// sealWhileDying seals until an attempt gets through. None may touch the table.
func sealWhileDying(l Lake, load *connectortest.Load) {
	before := l.Keys("t/")
	for point, done := int64(1), false; !done; point += 3 {
		l.must(load.Discard())
		done = whileDying(l, load, point, load.UpToPublish) == nil
		if !slices.Equal(l.Keys("t/"), before) {
			l.Fatalf("sealing changed the table to %q", l.Keys("t/"))
		}
	}
}

func contents(l Lake) map[string]string {
	all := map[string]string{}
	for _, key := range l.Keys("") {
		all[key] = l.Get(key)
	}
	return all
}

func restore(l Lake, contents map[string]string) {
	present := l.Keys("")
	for _, key := range present {
		if _, wanted := contents[key]; !wanted {
			l.must(l.Store.Delete(l.Context(), key))
		}
	}
	for key, content := range contents {
		if !slices.Contains(present, key) {
			l.Put(key, content)
		}
	}
}

// checkHalfPublished wants no old file gone before both new ones are there, and no mixture read.
func checkHalfPublished(l Lake, old, whole []string) {
	var kept, added int
	for _, key := range l.DataKeys() {
		if slices.Contains(old, key) {
			kept++
		} else {
			added++
		}
	}
	if kept < len(old) && added < 2 {
		l.Fatalf("an old file was deleted too early: %q", l.Keys("t/"))
	}
	table, err := l.Read(l.Request(contracts.Read{Path: "t"}), "")
	if err == nil && !slices.Equal(table.Lines, whole) && !slices.Equal(table.Lines, []string{"1|a", "2|b"}) {
		l.Fatalf("read part of a write: %q", table.Lines)
	}
}

func publishersOverlap(t *testing.T, l Lake) {
	l.Load(contracts.Append, faultColumns, "k", "SELECT 0, range FROM range(20)").Run()
	load := l.Load(contracts.Overwrite, faultColumns, "k", "SELECT 1, range FROM range(10, 40)")
	l.must(load.UpToPublish())
	var publishers conc.WaitGroup
	for range 3 {
		publishers.Go(func() {
			outcome, err := load.Publish()
			if err != nil {
				t.Error(err)
			}
			connectortest.ExpectOutcome(t, outcome, contracts.WriteOutcome{Added: 30, Removed: 20})
		})
	}
	publishers.Wait()
	load.Target.Expect(t, connectortest.CountAndSum, "30\t30")
	l.Load(contracts.Overwrite, faultColumns, "k", "SELECT 2, 'later'").Run()
	_, err := load.Publish() // a straggler
	l.must(err)
	l.Expect("t", faultColumns, "2|later")
}
