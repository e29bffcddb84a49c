package delta

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

func TestCommitsAddAndRemoveFilesAndEveryVersionStays(t *testing.T) {
	f := newFixture(t)
	equal(t, errors.Is(f.openError(tablelog.At{}), tablelog.ErrNoTable), true)
	f.create("id bigint, k string", nil, "k")
	f.append(f.newFile("k=a%3Ab c+d/one", new("a:b c+d")), f.newFile("two", nil))
	f.commitHas(1, `"path":"k=a%253Ab%20c%2Bd/one"`, `"partitionValues":{"k":null}`, `"mode":"Append"`)
	equal(t, f.files()[0].Location, f.location+"/k=a%3Ab c+d/one")
	equal(t, f.files()[0].Values, []tablelog.Value{new("a:b c+d")})
	f.must(f.try(tablelog.Change{Operation: tablelog.Overwrite, Remove: f.files()[:1], Add: []tablelog.File{f.newFile("three", new("b"))}}))

	for version, want := range []string{"", "one two", "three two"} {
		opened := f.at(tablelog.At{Version: fmt.Sprint(version)})
		equal(t, names(f.filesOf(opened)), want)
		equal(t, names(f.filesOf(f.at(tablelog.At{Pin: opened.Pin()}))), want)
	}
	onlyNull := func(_ []contracts.PartitionField, ranges []tablelog.Range) bool { return ranges[0].Nulls != 0 }
	filtered, err := f.latest().Files(t.Context(), onlyNull)
	f.must(err)
	equal(t, names(filtered), "two")
	history, err := f.History(t.Context(), 2)
	f.must(err)
	equal(t, []string{history[0].Load, history[1].Operation, history[1].Metrics["numOutputRows"]}, []string{"load-3", "WRITE", "20"})
	f.refuses(f.openError(tablelog.At{Version: "3"}), "no version 3; the newest is 2")
	f.refuses(f.openError(tablelog.At{Version: "main"}), "whole number")
	f.refuses(f.try(tablelog.Change{Operation: tablelog.Append, Add: []tablelog.File{{Location: "file:///elsewhere"}}}), "outside")
	f.must(f.try(deleteAll(f)))
	f.commitHas(3, `"partitionValues":{"k":"b"}`, `"extendedFileMetadata":false`)
	equal(t, strings.Contains(f.content(commitName(3)), "null"), false)
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	f := newFixture(t)
	f.create("id bigint", nil)
	var writers sync.WaitGroup
	for writer := range 4 {
		writers.Go(func() {
			for i := 0; i < 6; {
				name := fmt.Sprint(writer, "-", i)
				err := f.try(tablelog.Change{Load: name, Operation: tablelog.Append, Add: []tablelog.File{f.newFile(name)}})
				if err == nil {
					i++
				} else if !errors.Is(err, tablelog.ErrLostRace) {
					t.Error(err)
					return
				}
			}
		})
	}
	writers.Wait()
	equal(t, len(f.files()), 24)
	equal(t, f.latest().version.ID, 24)
}

func TestAStaleWriterLosesEvenIfTheNextVersionsNameIsFree(t *testing.T) {
	f := newFixture(t)
	f.create("id bigint", nil)
	stale := f.latest()
	late := tablelog.Change{Load: "late", Operation: tablelog.Append, Add: []tablelog.File{f.newFile("late")}}
	loses := func(base tablelog.Snapshot, change tablelog.Change) {
		t.Helper()
		if _, err := f.Commit(t.Context(), base, change); !errors.Is(err, tablelog.ErrLostRace) {
			t.Fatalf("got %v", err)
		}
	}
	f.appendMany(10)
	f.dropCommits(0, 9)
	loses(stale, late)
	loses(nil, tablelog.Change{Load: "anew", Operation: tablelog.Define, Definition: new(stale.Definition())})

	f.must(os.RemoveAll(f.dir))
	loses(stale, late)
	f.create("other string", nil)
	loses(stale, late)
	f.refuses(f.openError(tablelog.At{Pin: stale.Pin()}), "replaced by another table")
}

// hookedStore lets a test decide what Create does.
type hookedStore struct {
	objectstore.Store
	create func(key string, store func() error) error
}

func (s hookedStore) Create(ctx context.Context, key string, content []byte) error {
	return s.create(key, func() error { return s.Store.Create(ctx, key, content) })
}

func TestACommitWhoseRequestIsRepeatedSucceeds(t *testing.T) {
	f := newFixture(t)
	f.folder.Store = hookedStore{f.folder.Store, func(_ string, store func() error) error { return errors.Join(store(), store()) }}
	f.create("id bigint", nil)
	f.appendMany(1)
	equal(t, names(f.files()), "f01")
}

func TestAFailedCheckpointFailsNoCommit(t *testing.T) {
	f := newFixture(t)
	f.folder.Store = hookedStore{f.folder.Store, func(key string, store func() error) error {
		if strings.Contains(key, ".checkpoint") {
			return errors.New("the disk is full")
		}
		return store()
	}}
	f.create("id bigint", properties{checkpointInterval: "2"})
	f.appendMany(2)
	equal(t, names(f.files()), "f01 f02")
	equal(t, f.latest().checkpoint == nil, true)
}

func TestFindGivesALoadsCommitAndARepeatMakesNoOther(t *testing.T) {
	f := newFixture(t)
	find := func(load, since string) *tablelog.Version {
		t.Helper()
		found, err := f.Find(t.Context(), load, since)
		f.must(err)
		return found
	}
	equal(t, find("mine", ""), nil)
	f.create("id bigint", nil)
	pin := f.latest().Pin()
	outcome := contracts.WriteOutcome{Added: 10, Notes: []string{"a note"}}
	change := tablelog.Change{Load: "mine", Operation: tablelog.Append, Add: []tablelog.File{f.newFile("mine")}, Outcome: outcome}
	f.must(f.try(change))
	f.appendMany(11)
	f.must(f.try(change))
	equal(t, f.latest().version.ID, 12)
	for _, since := range []string{"", pin} {
		equal(t, find("mine", since).Outcome, outcome)
		equal(t, find("other", since), nil)
	}
	f.dropCommits(0, 9)
	equal(t, find("mine", pin).ID, 1)
	equal(t, find("other", pin), nil)
}

func TestCheckpointsForgetOnlyOldLoadsAndFindSaysWhenItCannotTell(t *testing.T) {
	f := newFixture(t)
	old := time.Now().Add(-loadMemory - day).UnixMilli()
	f.write(0, basicLine, metadataLine(idColumn, properties{checkpointInterval: "2"}))
	pin := f.latest().Pin()
	f.write(1, `{"commitInfo":{"millrace":{"load":"old"}}}`,
		fmt.Sprintf(`{"txn":{"appId":"millrace/old","version":1,"lastUpdated":%d}}`, old),
		fmt.Sprintf(`{"txn":{"appId":"a stream","version":7,"lastUpdated":%d}}`, old))
	f.appendMany(1)
	kept := f.latest().transactions
	equal(t, []bool{kept["millrace/old"] != nil, kept["a stream"] != nil, kept["millrace/load-1"] != nil}, []bool{false, true, true})
	found, err := f.Find(t.Context(), "old", pin)
	f.must(err)
	equal(t, found.ID, 1)
	f.dropCommits(0, 1)
	_, err = f.Find(t.Context(), "old", pin)
	equal(t, errors.Is(err, tablelog.ErrForgotten), true)
	_, err = f.Find(t.Context(), "old", tablelog.SinceCreation)
	equal(t, errors.Is(err, tablelog.ErrForgotten), true)
}

func TestRowsOfATrackedTableGetFreshIDs(t *testing.T) {
	f := newFixture(t)
	f.create("id bigint", properties{enableRowTracking: "true", checkpointInterval: "1"})
	f.append(f.newFile("a"), f.newFile("b"))
	f.must(f.try(tablelog.Change{Operation: tablelog.Update, Remove: f.files()[:1], Add: []tablelog.File{f.newFile("c")}}))
	var got [][2]int64
	for _, file := range f.files() {
		added := file.Entry.(*addFile)
		got = append(got, [2]int64{*added.BaseRowID, *added.DefaultRowCommitVersion})
	}
	equal(t, got, [][2]int64{{10, 1}, {20, 2}})
	equal(t, f.latest().domains[rowTrackingDomain].Configuration, `{"rowIdHighWaterMark":29}`)
	f.commitHas(2, `"delta.rowTracking.preserved":"false"`)
}
