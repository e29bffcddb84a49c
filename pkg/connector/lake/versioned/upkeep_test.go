package versioned_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake"
	"github.com/millrace-etl/millrace/pkg/connector/lake/laketest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/upkeep"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// kept is a table t with the columns n and k, which is partitioned by k.
type kept struct{ laketest.Versioned }

func inBothFormats(t *testing.T, test func(*testing.T, kept)) {
	for _, format := range []contracts.StorageFormat{contracts.DeltaTable, contracts.IcebergTable} {
		t.Run(string(format), func(t *testing.T) { test(t, kept{laketest.Versioned{Lake: newLake(t), Format: format}}) })
	}
}

func (k kept) load(mode contracts.WriteMode, rows string) *connectortest.Load {
	return k.Load(mode, "n int, k string", "k", "VALUES "+rows)
}

func (k kept) append(batches ...string) {
	for _, rows := range batches {
		k.load(contracts.Append, rows).Run()
	}
}

func (k kept) expect(rows string, files int) {
	k.Helper()
	got := k.Target().Ask(k, "SELECT string_agg(n || k, ' ' ORDER BY k, n) FROM t")
	if got != rows || len(k.Files()) != files {
		k.Fatalf("got %s in %d files, want %s in %d", got, len(k.Files()), rows, files)
	}
}

// through returns the table as a process sees it that has another store.
func (k kept) through(store objectstore.Store) kept {
	k.Store = store
	return k
}

func (k kept) try(id string, wanted contracts.Upkeep) (contracts.WriteOutcome, error) {
	time.Sleep(2 * time.Millisecond) // A log's times are in milliseconds, and the last commit must lie in the past.
	load := connector.Load{ID: id, Attempt: fmt.Sprint(time.Now().UnixNano()), Scratch: connectortest.Scratch(k)}
	return upkeep.Apply(k.Context(), k.Table(), load, wanted)
}

func (k kept) optimize(id string, wanted contracts.Compaction, removed, added int64) {
	k.Helper()
	outcome, err := k.try(id, contracts.Upkeep{Optimize: &wanted})
	if err != nil || outcome.Removed != removed || outcome.Added != added {
		k.Fatalf("%s: got %+v and %v, want %d files as %d", id, outcome, err, removed, added)
	}
}

func (k kept) vacuum(retention contracts.Retention) {
	k.Helper()
	_, err := k.try("vacuum", contracts.Upkeep{Vacuum: &retention})
	connectortest.Must(k, err)
}

func (k kept) expectStored(files int) {
	k.Helper()
	if keys := k.DataKeys(); len(keys) != files {
		k.Fatalf("the folder has %q, want %d data files", keys, files)
	}
}

// save returns what puts the table's folder back as it is now.
func (k kept) save() (restore func()) {
	contents := map[string]string{}
	for _, key := range k.Keys("t/") {
		contents[key] = k.Get(key)
	}
	return func() {
		connectortest.Must(k, os.RemoveAll(k.Store.Path(objectstore.Entry{Key: "t"})))
		for key, content := range contents {
			_, err := k.Store.Move(k.Context(), key, k.scratchFile(content))
			connectortest.Must(k, err)
		}
	}
}

func (k kept) scratchFile(content string) string {
	path := connectortest.Scratch(k) + "/file"
	connectortest.Must(k, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestOptimizeCompactsEachPartitionInOneCommit(t *testing.T) {
	inBothFormats(t, func(t *testing.T, k kept) {
		const rows = "1a 3a 5a 2b 4b 6c"
		k.append("(5, 'a'), (2, 'b')", "(3, 'a'), (4, 'b')", "(1, 'a'), (6, 'c')")
		k.optimize("few", contracts.Compaction{MinFiles: 4}, 0, 0)
		k.optimize("large", contracts.Compaction{FileBytes: 100}, 0, 0)
		k.optimize("some", contracts.Compaction{Partitions: "upper(k) <> 'A'"}, 2, 1)
		k.optimize("some", contracts.Compaction{}, 2, 1) // A repeat finds its commit.
		k.expect(rows, 5)
		k.optimize("rest", contracts.Compaction{}, 3, 1)
		k.optimize("again", contracts.Compaction{}, 0, 0)
		k.optimize("sorted", contracts.Compaction{SortBy: []string{"n"}, Rows: &contracts.Condition{Operator: contracts.Equal, Column: "k", Value: "a"}}, 1, 1)
		k.expect(rows, 3)
		if order := k.Target().Ask(t, "SELECT string_agg(n, '') FROM t WHERE k = 'a'"); order != "135" || k.Versions() != 6 {
			t.Errorf("the rows lie in the order %s after %d versions", order, k.Versions())
		}
		k.ExpectNoLitter()
	})
}

// pausing is a store whose process pauses before the calls that change it, and around those that list folders.
type pausing struct {
	objectstore.Store
	// at is told of one call at a time, as its name and its key.
	at    func(call string)
	mutex sync.Mutex
}

func (p *pausing) pause(call string) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.at(call)
}

func (p *pausing) Create(ctx context.Context, key string, content []byte) error {
	p.pause("create " + key)
	return p.Store.Create(ctx, key, content)
}

func (p *pausing) Move(ctx context.Context, key, path string) (objectstore.Entry, error) {
	p.pause("move " + key)
	return p.Store.Move(ctx, key, path)
}

func (p *pausing) Delete(ctx context.Context, key string) error {
	p.pause("delete " + key)
	return p.Store.Delete(ctx, key)
}

func (p *pausing) Walk(ctx context.Context, folder string) (objectstore.Tree, error) {
	p.pause("walk")
	return p.Store.Walk(ctx, folder)
}

func (p *pausing) Subfolders(ctx context.Context, folder string) ([]string, error) {
	p.pause("look for loads")
	defer p.pause("looked for loads")
	return p.Store.Subfolders(ctx, folder)
}

// pausedAt runs a process on the table as it is now, once for each of the calls, and lets something happen before the
// first call that matches it.
func (k kept) pausedAt(calls []string, process func(paused kept), meanwhile, check func()) {
	restore := k.save()
	defer restore()
	for _, pattern := range calls {
		restore()
		var paused bool
		process(k.through(&pausing{Store: k.Store, at: func(call string) {
			if !paused && regexp.MustCompile(pattern).MatchString(call) {
				paused = true
				meanwhile()
			}
		}}))
		if !paused {
			k.Fatalf("no call matches %s", pattern)
		}
		check()
	}
}

func TestOptimizeLosesNothingToOtherWriters(t *testing.T) {
	inBothFormats(t, func(_ *testing.T, k kept) {
		k.append("(1, 'a')", "(2, 'a')")
		for _, c := range []struct {
			mode  contracts.WriteMode
			rows  string
			files int
		}{{contracts.Append, "1a 2a 3a", 2}, {contracts.Overwrite, "3a", 1}} {
			other := k.load(c.mode, "(3, 'a')")
			k.pausedAt([]string{`^move .*\.parquet$`, `^create .*\.json$`}, func(paused kept) {
				_, err := paused.try("optimize", contracts.Upkeep{Optimize: &contracts.Compaction{}})
				if (err == nil) != (c.mode == contracts.Append) || err != nil && !retryable.Is(err) {
					k.Fatalf("beside an %s: %v", c.mode, err)
				}
			}, func() { other.Run() }, func() {
				k.expect(c.rows, c.files)
				k.ExpectNoLitter()
			})
		}
	})
}

func TestVacuumKeepsWhatTheRetentionAsksFor(t *testing.T) {
	inBothFormats(t, func(t *testing.T, k kept) {
		for _, rows := range []string{"(1, 'a')", "(2, 'b')", "(3, 'c')"} {
			k.load(contracts.Overwrite, rows).Run()
		}
		k.Put("t/k=z/part-orphan.parquet", "")
		k.vacuum(contracts.Retention{Period: time.Hour})
		k.expectStored(4)
		time.Sleep(2 * time.Millisecond)
		listed, err := upkeep.Inspect(k.Table()).Unneeded(k.Context(), contracts.Retention{})
		connectortest.Must(t, err)
		if data := slices.DeleteFunc(listed, func(location string) bool { return !strings.Contains(location, "/part-") }); len(data) != 3 || k.Versions() != 3 {
			t.Errorf("a dry run lists %q, and leaves %d versions", data, k.Versions())
		}
		k.expectStored(4)
		history, err := k.Table().History(k.Context(), 0)
		connectortest.Must(t, err)
		k.vacuum(contracts.Retention{})
		k.expect("3c", 1)
		k.expectStored(1)
		if folders, _ := k.Store.Subfolders(k.Context(), "t/"); slices.Contains(folders, "k=z") {
			t.Errorf("an empty folder is left among %q", folders)
		}
		_, err = k.Read(k.Request(contracts.Read{Path: "t", AsOf: contracts.AsOf{VersionAsOf: fmt.Sprint(history[1].ID)}}), "")
		connectortest.MustMention(t, err, map[contracts.StorageFormat]string{contracts.DeltaTable: "VACUUM", contracts.IcebergTable: "snapshot"}[k.Format])
	})
}

func TestIcebergExpiresSnapshotsAndRemovesOrphansApart(t *testing.T) {
	k := kept{laketest.Versioned{Lake: newLake(t), Format: contracts.IcebergTable}}
	for _, rows := range []string{"(1, 'a')", "(2, 'b')", "(3, 'c')"} {
		k.load(contracts.Overwrite, rows).Run()
		time.Sleep(2 * time.Millisecond)
	}
	k.Put("t/data/part-orphan.parquet", "")
	k.vacuum(contracts.Retention{KeepsOrphans: true, Versions: 2, OlderThan: time.Now().Add(time.Hour)})
	k.expectStored(3)
	k.Get("t/data/part-orphan.parquet")
	k.vacuum(contracts.Retention{KeepsVersions: true})
	k.ExpectNoLitter()
	if k.Versions() != 2 {
		t.Errorf("%d versions are left", k.Versions())
	}
}

func TestVacuumRefusesAFolderThatTwoTablesShare(t *testing.T) {
	k := kept{laketest.Versioned{Lake: newLake(t), Format: contracts.IcebergTable}}
	k.append("(1, 'a')")
	k.Put("t/metadata/00000-other.metadata.json", `{"table-uuid": "other"}`)
	_, err := k.try("vacuum", contracts.Upkeep{Vacuum: &contracts.Retention{}})
	connectortest.MustMention(t, err, "another Iceberg table")
}

func TestVacuumLeavesWhatIsNotTheTables(t *testing.T) {
	inBothFormats(t, func(t *testing.T, k kept) {
		k.append("(1, 'a')")
		for _, key := range []string{
			"t2/old.parquet", "outside/old.parquet", "t/notes.txt", "t/_millrace/old.parquet", "t/_checkpoints/old.parquet", "t/.old.parquet",
			"t/inner/_delta_log/00000000000000000000.json", "t/inner/k=1/old.parquet", "t/ice/metadata/v1.metadata.json", "t/ice/data/old.parquet",
			"t/plain/_SUCCESS", "t/plain/old.parquet",
		} {
			k.Put(key, "")
		}
		path := func(key string) string { return k.Store.Path(objectstore.Entry{Key: key}) }
		// The log reaches its file through a link.
		folder, moved := path("t/"+k.Folders()[0]), path("t/moved")
		connectortest.Must(t, errors.Join(os.Symlink(path("outside"), path("t/link")), os.Rename(folder, moved), os.Symlink(moved, folder)))
		before := k.Keys("")
		k.vacuum(contracts.Retention{})
		if after := k.Keys(""); !slices.Equal(after, before) {
			t.Errorf("got  %q\nwant %q", after, before)
		}
	})
}

func TestVacuumSparesALoadThatIsPausedAnywhere(t *testing.T) {
	inBothFormats(t, func(_ *testing.T, k kept) {
		k.append("(1, 'a')")
		load := k.load(contracts.Overwrite, "(2, 'b')")
		load.Target.Sink = lake.NewSink(&pausing{Store: k.Store, at: func(string) { k.vacuum(contracts.Retention{}) }}, nil)
		load.Run()
		k.expect("2b", 1)
		k.vacuum(contracts.Retention{})
		k.expectStored(1)
	})
}

func TestAPausedVacuumSparesWhatIsCommittedMeanwhile(t *testing.T) {
	inBothFormats(t, func(_ *testing.T, k kept) {
		k.append("(1, 'a')")
		k.load(contracts.Overwrite, "(2, 'a')").Run()
		k.Put("t/orphan.parquet", "")
		staged, later := k.load(contracts.Append, "(3, 'a')"), k.load(contracts.Append, "(4, 'b')")
		connectortest.Must(k, staged.UpToPublish())
		k.pausedAt([]string{"^walk", "^look ", "^looked", "^delete"}, func(paused kept) { paused.vacuum(contracts.Retention{}) }, func() {
			_, err := staged.Publish()
			connectortest.Must(k, errors.Join(err, staged.Discard()))
			later.Run()
		}, func() { k.expect("2a 3a 4b", 3) })
	})
}

func TestKilledUpkeepIsRepeated(t *testing.T) {
	inBothFormats(t, func(_ *testing.T, k kept) {
		k.append("(1, 'a')", "(2, 'a')")
		for _, wanted := range []contracts.Upkeep{{Optimize: &contracts.Compaction{}}, {Vacuum: &contracts.Retention{}}} {
			restore := k.save()
			for point, died := int64(1), true; died; point += 13 {
				restore()
				_, err := k.through(laketest.Dying(k.Store, point)).try("upkeep", wanted)
				died = err != nil
				_, err = k.try("upkeep", wanted)
				connectortest.Must(k, err)
				k.expect("1a 2a", 1)
				if wanted.Vacuum != nil {
					k.expectStored(1)
				} else if history, _ := k.Table().History(k.Context(), 0); len(history) != 3 {
					k.Fatalf("the versions are %+v", history)
				}
			}
		}
	})
}
