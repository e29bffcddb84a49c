package laketest

import (
	"context"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Versioned is a connection under test whose table t is a Delta or an Iceberg table.
type Versioned struct {
	Lake
	Format contracts.StorageFormat
}

// RunVersioned runs the named suites and cases, or all if it names none. Each case gets a new, empty store.
func RunVersioned(
	t *testing.T, format contracts.StorageFormat, newStore func(*testing.T) objectstore.Store, names ...string,
) {
	newLake := func(t *testing.T) Versioned { return Versioned{Lake{t, newStore(t)}, format} }
	newTarget := func(t *testing.T) connectortest.Target { return newLake(t).Target() }
	onLake := func(run func(*testing.T, Versioned)) func(*testing.T) {
		return func(t *testing.T) { run(t, newLake(t)) }
	}
	suites := map[string]func(*testing.T){
		"writer":        func(t *testing.T) { connectortest.RunSink(t, newTarget) },
		"upsert":        func(t *testing.T) { connectortest.RunUpsert(t, newTarget) },
		"removals":      func(t *testing.T) { connectortest.RunRemovals(t, newTarget) },
		"drift":         func(t *testing.T) { connectortest.RunDrift(t, newTarget) },
		"replace where": func(t *testing.T) { connectortest.RunReplaceWhere(t, newTarget) },
		"row changes": func(t *testing.T) {
			connectortest.RunRowChanges(t, func(t *testing.T) connectortest.Changing { return newLake(t).Changing() })
		},
		"history": func(t *testing.T) {
			connectortest.RunHistory(t, func(t *testing.T) connectortest.Changing { return newLake(t).Changing() })
		},
		"round trip":       onLake(versionedRoundTrip),
		"killed loads":     onLake(killedLoadsEndWholeOrNotAtAll),
		"killed discards":  onLake(killedDiscardsAreRepeated),
		"frozen loads":     onLake(frozenLoadsDoNoHarm),
		"many writers":     onLake(manyWritersLoseNothing),
		"polling reader":   onLake(readerSeesOldRowsOrNew),
		"lost races":       onLake(lostRacesAreSerializable),
		"racing publishes": onLake(publishesOfOneLoadCommitOnce),
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(suites))
	}
	for _, name := range names {
		t.Run(name, suites[name])
	}
}

// Table is the table t.
func (v Versioned) Table() versioned.Table {
	table, err := versioned.AtPath(nil, v.Store, "lake", "t", v.Format)
	v.must(err)
	return table
}

func (v Versioned) reader() connectortest.Reader {
	reader := readerOf(v.Store)
	reader.Source = versioned.NewSource(v.Table())
	return reader
}

// Target is the table t, which DuckDB reads as Millrace's reader gives it. Its List fails if there is litter.
func (v Versioned) Target() connectortest.Target {
	tg := v.Lake.Target()
	tg.Write.Connection = "lake"
	tg.Write.Format = string(v.Format)
	tg.Query = v.query
	list := tg.List
	tg.List = func(ctx context.Context) (string, error) {
		v.ExpectNoLitter()
		return list(ctx)
	}
	return tg
}

// Changing is Target with the table's reader.
func (v Versioned) Changing() connectortest.Changing {
	return connectortest.Changing{Target: v.Target(), Reader: v.reader()}
}

// Load is as that of Lake.
func (v Versioned) Load(mode contracts.WriteMode, ddl, by string, chunks ...string) *connectortest.Load {
	load := connectortest.NewLoad(v, v.Target(), mode, ddl, chunks...)
	load.Write.PartitionBy = strings.Fields(by)
	return load
}

func (v Versioned) query(_ context.Context, query string) (string, error) {
	request := v.Request(contracts.Read{Path: "t"})
	read, err := connectortest.Read(v.Context(), v.reader().Source, request)
	if err != nil {
		return "", err
	}
	rows, err := scan.Open(v.Context(), request.Objects, read.Schema, read.Chunks, request.Scratch)
	if err != nil {
		return "", err
	}
	return connectortest.AskDuckDB(v.Context(), "", "SELECT * FROM (WITH t AS ("+rows.SQL+") "+query+")")
}

// Files returns those of the newest version.
func (v Versioned) Files() []tablelog.File { return v.filesAt(tablelog.At{}) }

func (v Versioned) filesAt(at tablelog.At) []tablelog.File {
	snapshot, err := v.Table().Open(v.Context(), at)
	v.must(err)
	files, err := snapshot.Files(v.Context(), nil)
	v.must(err)
	return files
}

// Versions counts the commits, of which there are none if there is no table.
func (v Versioned) Versions() int { return len(v.history()) }

func (v Versioned) history() []tablelog.Version {
	format, err := versioned.Recognise(v.Context(), v.Store, "t/")
	v.must(err)
	if format == "" {
		return nil
	}
	history, err := v.Table().History(v.Context(), 0)
	v.must(err)
	return history
}

// ExpectNoLitter wants no journal left, and just those data files that the table's versions name.
func (v Versioned) ExpectNoLitter() {
	v.Helper()
	named := map[string]bool{}
	location := v.Table().Location
	for _, version := range v.history() {
		for _, file := range v.filesAt(tablelog.At{Version: strconv.FormatInt(version.ID, 10)}) {
			below, _ := catalog.Within(file.Location, location)
			named[path.Join("t", below)] = true
		}
	}
	stored := slices.Concat(v.DataKeys(), v.Keys("t/_millrace/"))
	if want := slices.Sorted(maps.Keys(named)); !slices.Equal(stored, want) {
		v.Fatalf("the folder has %q\nthe log names %q", stored, want)
	}
}

func (v Versioned) published(load *connectortest.Load) bool {
	state, err := v.Target().Sink.Sidecar(load.Call()).Published(v.Context(), load.ID)
	v.must(err)
	if state == connector.InDoubt {
		v.Fatalf("the load %s is in doubt", load.ID)
	}
	return state == connector.Published
}

func versionedRoundTrip(t *testing.T, v Versioned) {
	tg := v.Target()
	tg.Write.PartitionBy = []string{"day", "wall", "instant", "flag", "tiny", "big", "single", "wide", "money"}
	if v.Format == contracts.IcebergTable { // It has no integers smaller than int.
		tg.Holds = func(t contracts.Type) bool {
			name := duck.TypeName(t)
			return !strings.Contains(name, "TINYINT") && !strings.Contains(name, "SMALLINT")
		}
	}
	connectortest.RunRoundTrip(t, tg, v.reader())
}
