package iceberg

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// readByLibrary counts the live files with iceberg-go's own reader.
func readByLibrary(f fixture) (files int) {
	read := func(location string) *bytes.Reader {
		return bytes.NewReader(must(os.ReadFile(strings.TrimPrefix(location, "file://"))))
	}
	for _, m := range must(ice.ReadManifestList(read(f.table().snapshot(f.table().currentID).ManifestList))) {
		files += len(must(ice.ReadManifest(m, read(m.FilePath()), true)))
	}
	return files
}

func TestFilesAreAddedAndRemovedInBothFormatVersions(t *testing.T) {
	for _, version := range []string{"1", "2"} {
		wanted := definitionOf("id bigint, at timestamp", "day:at", "bucket[4]:id")
		wanted.Properties[formatVersionProperty] = version
		f := create(t, wanted)
		f.add(f.file("a", "1", "0"), f.file("b", "NULL", "3"))
		f.add(f.file("c", "-2", "1"))
		removal := f.remove("a")
		wantText(t, describe(f.files()), "b/NULL/3 c/-2/1")
		wantText(t, fmt.Sprint(removal.Operation, " ", removal.Metrics["total-records"], " ", removal.Metrics["deleted-data-files"]), "delete 20 1")
		wantText(t, fmt.Sprint(f.open().Definition().Partitions), "[{at_day at day} {id_bucket id bucket[4]}]")
		wantText(t, fmt.Sprint(readByLibrary(f), len(must(f.History(t.Context(), 0)))), "2 3")
		wantText(t, string(must(os.ReadFile(f.metadataPath(hintFile)))), "4")
	}
}

func TestEveryTypeKeepsItsPartitionValuesAndBounds(t *testing.T) {
	for _, c := range []struct{ column, stored, low, high string }{
		{"boolean", "", "false", "true"},
		{"int", "", "-2147483648", "2147483647"},
		{"bigint", "", "-9223372036854775808", "9223372036854775807"},
		{"float", "", "-inf", "0.1"},
		{"double", "", "-1e+300", "123456789.0"},
		{"decimal(9,2)", "", "-1.28", "0.05"},
		{"decimal(38,10)", "", "-9999999999999999999999999999.9999999999", "9999999999999999999999999999.9999999998"},
		{"date", "", "-719162", "2932896"},
		{"timestamp", "", "-62135596800000000", "253402300799999999"},
		{"timestamp_ntz", "", "-1", "1"},
		{"string", "", "", "größe/='"},
		{"binary", "", "", "ff00"},
		{"binary", "fixed[2]", "0000", "ff00"},
		{"string", "time", "00:00:00", "23:59:59.5"},
		{"string", "uuid", "00000000-0000-0000-0000-000000000001", "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
	} {
		wanted := definitionOf(fmt.Sprintf("`1 ß` %[1]s, b %[1]s", c.column), "identity:1 ß", "identity:b")
		wanted.Fields[0].Stored = c.stored
		wanted.Fields[1].Stored = c.stored
		f := create(t, wanted)
		file := f.file("a", c.low, c.high)
		file.Range = func(...string) tablelog.Range { return tablelog.Range{Min: &c.low, Max: &c.high, Nulls: 1} }
		f.add(file, f.file("b", c.high, "NULL"), f.file("c", c.low, c.low))
		f.remove("c") // This writes the other two again.
		wantText(t, describe(f.files()), fmt.Sprintf("a/%s/%s b/%[2]s/NULL", c.low, c.high))
		bounds := c.low + ".." + c.high
		if c.stored == "uuid" {
			bounds = "NULL..NULL"
		}
		wantText(t, describeRange(f.files()[0].Range("b")), bounds+" nulls 1 nans 0")
		must(f.open().Files(t.Context(), func(_ []contracts.PartitionField, ranges []tablelog.Range) bool {
			wantText(t, describeRange(ranges[0]), bounds+" nulls 0 nans 0")
			return true
		}))
		wantText(t, fmt.Sprint(readByLibrary(f)), "2")
	}
}

func TestLongBoundsAreCutAsThePropertiesSay(t *testing.T) {
	long := strings.Repeat("é", 15)
	for mode, want := range map[string]string{
		"":            long + "a.." + long + "z nulls 0 nans 0",
		"truncate(1)": "é..ê nulls 0 nans 0",
		"full":        long + "aa.." + long + "yy nulls 0 nans 0",
		"counts":      "NULL..NULL nulls 0 nans 0",
		"none":        "NULL..NULL nulls -1 nans 0",
	} {
		wanted := definitionOf("s string")
		wanted.Properties["write.metadata.metrics.column.s"] = mode
		f := create(t, wanted)
		file := f.file("a")
		file.Range = func(...string) tablelog.Range { return tablelog.Range{Min: new(long + "aa"), Max: new(long + "yy")} }
		f.add(file)
		wantText(t, describeRange(f.files()[0].Range("s")), want)
	}
}

func TestAFilterSparesReadingManifests(t *testing.T) {
	f := create(t, definitionOf("p int", "identity:p"))
	f.add(f.file("a", "1"), f.file("b", "3"))
	first := must(filepath.Glob(f.metadataPath("*-m0.avro")))
	f.add(f.file("c", "7"))
	f.check(os.Remove(first[0]))
	files := must(f.open().Files(t.Context(), func(_ []contracts.PartitionField, ranges []tablelog.Range) bool { return *ranges[0].Max == "7" }))
	wantText(t, describe(files), "c/7")
}

func TestALostRaceChangesNothing(t *testing.T) {
	f := create(t, definitionOf("id int"))
	base := f.open()
	f.add(f.file("a"))
	before := must(filepath.Glob(f.metadataPath("*")))
	for _, stale := range []tablelog.Snapshot{base, must(f.Open(t.Context(), tablelog.At{Pin: base.Pin()})), nil} {
		change := tablelog.Change{Load: "late", Operation: tablelog.Append, Add: []tablelog.File{f.file("b")}, Definition: new(base.Definition())}
		if _, err := f.Commit(t.Context(), stale, change); !errors.Is(err, tablelog.ErrLostRace) {
			t.Fatal(err)
		}
	}
	wantText(t, fmt.Sprint(must(filepath.Glob(f.metadataPath("*")))), fmt.Sprint(before))
}

func TestWritersAtOnceLoseNothing(t *testing.T) {
	const writers, each = 4, 5
	f := create(t, definitionOf("id int"))
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			own := at(t, f.dir)
			for done := 0; done < each; {
				name := fmt.Sprint(writer, "-", done)
				_, err := own.Commit(t.Context(), own.open(), tablelog.Change{Load: name, Operation: tablelog.Append, Add: []tablelog.File{own.file(name)}})
				switch {
				case err == nil:
					done++
				case !errors.Is(err, tablelog.ErrLostRace):
					t.Error(err)
					return
				}
			}
		})
	}
	group.Wait()
	wantText(t, fmt.Sprint(len(f.files()), " ", string(must(os.ReadFile(f.metadataPath(hintFile))))), "20 21")
}

func TestManyCommitsLeaveFewManifestsAndMetadataFiles(t *testing.T) {
	wanted := definitionOf("id int")
	wanted.Properties["write.metadata.previous-versions-max"] = "3"
	f := create(t, wanted)
	var names []string
	for i := range 40 {
		names = append(names, strconv.Itoa(i))
		f.add(f.file(names[i]))
	}
	for i, file := range f.files() {
		wantText(t, file.Location, f.url(names[i]))
	}
	manifests := must(f.open().(*snapshot).listManifests(t.Context()))
	wantText(t, fmt.Sprint(len(manifests), len(must(filepath.Glob(f.metadataPath("*.json")))), len(f.table().metadataLog), readByLibrary(f)), "10 4 3 40")
}

func TestWhatOtherWritersNoteIsKept(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	notes := []string{`"future":{"n":12345678901234567890}`, `"of-snapshot":1`, `"max-snapshot-age-ms":7`, `"of-schema":2`}
	f.edit(func(d document) {
		d["future"] = []byte(`{"n":12345678901234567890}`)
		d["snapshots"] = bytes.Replace(d["snapshots"], []byte("{"), []byte("{"+notes[1]+","), 1)
		d["refs"] = bytes.Replace(d["refs"], []byte(`"type"`), []byte(notes[2]+`,"type"`), 1)
		d["schemas"] = bytes.Replace(d["schemas"], []byte("{"), []byte("{"+notes[3]+","), 1)
	})
	f.add(f.file("b"))
	f.mustAlter(func(d *tablelog.Definition) { d.Fields[0].Name = "key" })
	if at := slices.IndexFunc(notes, func(note string) bool { return !bytes.Contains(f.table().source.JSON, []byte(note)) }); at >= 0 {
		t.Errorf("%s is lost", notes[at])
	}
}

func TestALoadIsFoundWithItsOutcome(t *testing.T) {
	f := create(t, definitionOf("id int"))
	since := f.open().Pin()
	change := tablelog.Change{Load: `run/"é"<1>`, Operation: tablelog.Append, Add: []tablelog.File{f.file("a")}, Outcome: contracts.WriteOutcome{Added: 10}}
	committed := must(f.Commit(t.Context(), f.open(), change))
	f.add(f.file("b"))
	f.put(hintFile, []byte("1"))
	found := must(f.Find(t.Context(), change.Load, since))
	wantText(t, fmt.Sprint(found.ID, found.Outcome.Added), fmt.Sprint(committed.ID, 10))
	wantText(t, string(must(os.ReadFile(f.metadataPath(hintFile)))), "3")
	if must(f.Find(t.Context(), "create", "")) == nil || must(f.Find(t.Context(), "run", since)) != nil {
		t.Error("a change of the definition is not found, or a load that never was is")
	}
}
