package iceberg

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// written makes a table from the fields of a schema, with the least that format version 1 needs.
func written(t *testing.T, fields, more string) fixture {
	f := at(t, t.TempDir())
	f.put("v1.metadata.json", fmt.Appendf(nil, `{"format-version": 1, "location": %q, "last-updated-ms": 1, "last-column-id": 1,
		"schema": {"type": "struct", "fields": [%s]} %s}`, f.dir, fields, more))
	return f
}

func column(typeAndMore string) string {
	return `{"id": 1, "name": "c", "required": false, "type": ` + typeAndMore + `}`
}

func TestTheOldestMetadataIsReadAndChanged(t *testing.T) {
	const spec = `, "partition-spec": [{"name": "c", "transform": "identity", "source-id": 1}]`
	source := written(t, column(`"int"`), spec)
	source.add(source.file("a", "1"))
	manifest := must(filepath.Glob(source.metadataPath("*-m0.avro")))[0]
	f := written(t, column(`"int"`), spec+fmt.Sprintf(`, "current-snapshot-id": 5,
		"snapshots": [{"snapshot-id": 5, "timestamp-ms": 1, "manifests": [%q]}]`, manifest))
	wantText(t, describe(f.files()), "a/1")
	f.add(f.file("b", "2"))
	f.mustAlter(func(d *tablelog.Definition) { d.Properties[formatVersionProperty] = "2" })
	f.add(f.file("c", "3"))
	f.remove("b")
	wantText(t, fmt.Sprint(describe(f.files()), " ", readByLibrary(f), f.table().lastSequence), "a/1 c/3 2 2")
}

func TestInitialDefaultsAreExactAndOutlastAChange(t *testing.T) {
	for declared, want := range map[string]string{
		`"long", "initial-default": 9007199254740993`:                          "9007199254740993",
		`"boolean", "initial-default": false`:                                  "false",
		`"double", "initial-default": 1`:                                       "1.0",
		`"decimal(4, 2)", "initial-default": "14.20"`:                          "14.20",
		`"date", "initial-default": "1969-12-31"`:                              "-1",
		`"time", "initial-default": "22:31:08.500000"`:                         "22:31:08.5",
		`"timestamptz", "initial-default": "1970-01-01T00:00:01.000001+00:00"`: "1000001",
		`"timestamp", "initial-default": "1970-01-01T00:00:01"`:                "1000000",
		`"string", "initial-default": "a\"b"`:                                  `a"b`,
		`"fixed[2]", "initial-default": "00FF"`:                                "00ff",
		`"int", "initial-default": null`:                                       "NULL",
	} {
		f := written(t, column(declared), "")
		f.mustAlter(func(d *tablelog.Definition) { d.Fields[0].Name = "renamed" })
		wantText(t, text(f.open().Definition().Fields[0].Absent), want)
	}
}

func TestWhatCannotBeHonouredIsRefusedByName(t *testing.T) {
	for want, declared := range map[string]string{
		"the type timestamp_ns": `"timestamp_ns"`,
		"the type variant":      `"variant"`,
		"the type geometry":     `{"type": "list", "element-id": 2, "element-required": false, "element": "geometry"}`,
		"an initial default":    `"int", "initial-default": "x"`,
	} {
		_, err := written(t, column(declared), "").Open(t.Context(), tablelog.At{})
		wantError(t, err, want)
	}
	_, err := written(t, column(`"newer"`), `, "format-version": 4`).Open(t.Context(), tablelog.At{})
	wantError(t, err, "format version 4")

	wantError(t, written(t, column(`"int", "write-default": 1`), "").open().CheckWrite(tablelog.Append), "write default for column c")
	wantError(t, written(t, column(`"int"`), `, "properties": {"gc.enabled": "false"}`).open().CheckWrite(tablelog.Vacuum), "gc.enabled")
}

func TestAnUnknownTransformIsReadButNotWritten(t *testing.T) {
	f := create(t, definitionOf("id int, p int", "bucket[2]:id", "identity:p"))
	f.add(f.file("a", "1", "7"))
	f.edit(func(d document) {
		d["partition-specs"] = bytes.ReplaceAll(d["partition-specs"], []byte("bucket[2]"), []byte("zorder"))
	})
	wantText(t, describe(f.files()), "a/7")
	wantError(t, f.open().CheckWrite(tablelog.Append), "transform zorder")
}

func TestAVersionIsChosenWithItsSchema(t *testing.T) {
	f := create(t, definitionOf("id int"))
	first := f.add(f.file("a"))
	pinned := f.open().Pin()
	f.mustAlter(func(d *tablelog.Definition) { d.Fields[0].Name = "key" })
	second := f.add(f.file("b"))
	f.edit(func(d document) {
		d["refs"] = fmt.Appendf(nil, `{"t": {"snapshot-id": %d, "type": "tag"}, "b": {"snapshot-id": %[1]d, "type": "branch"}}`, first.ID)
	})
	for chosen, want := range map[tablelog.At]string{
		{Version: fmt.Sprint(first.ID)}: "id a", {Version: "t"}: "id a", {Version: "b"}: "key a", {Version: "main"}: "key a b", {Pin: pinned}: "id a",
		{Time: second.Time.Add(-time.Microsecond)}: "id a", {Time: second.Time}: "key a b",
	} {
		opened := must(f.Open(t.Context(), chosen))
		wantText(t, opened.Definition().Fields[0].Name+" "+describe(must(opened.Files(t.Context(), nil))), want)
	}
	for chosen, want := range map[tablelog.At]string{
		{Version: "1"}: `no snapshot, branch or tag "1"`, {Time: first.Time.Add(-time.Millisecond)}: "its oldest is of",
		{Pin: create(t, definitionOf("id int")).open().Pin()}: "replaced by another",
	} {
		_, err := f.Open(t.Context(), chosen)
		wantError(t, err, want)
	}
}

func TestANameMappingServesOldFilesThroughChanges(t *testing.T) {
	wanted := definitionOf("a int, b int")
	wanted.Properties[nameMappingProperty] = `[{"field-id": 1, "names": ["old", "a"]}, {"field-id": 2, "names": ["b"]}]`
	f := create(t, wanted)
	f.mustAlter(func(d *tablelog.Definition) {
		d.Fields[0].Name = "c"
		d.Fields = append(d.Fields, definitionOf("a int, d int").Fields...)
	})
	var names []string
	for _, field := range f.open().Definition().Fields {
		names = append(names, strings.Join(field.StoredNames, "|"))
	}
	wantText(t, strings.Join(names, " "), "c|old|a b a_3 d")
}

func TestAPathFindsTheNewestMetadataWhateverTheHint(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	var packed bytes.Buffer
	packer := gzip.NewWriter(&packed)
	must(packer.Write(f.table().source.JSON))
	f.check(errors.Join(packer.Close(), os.Remove(f.metadataPath("v2.metadata.json"))))
	f.put("v10.gz.metadata.json", packed.Bytes())
	f.put("v11.metadata.json.DRAFT", []byte("{"))
	for _, hint := range []string{"1", "10\n", "99", "", "../x", "v1"} {
		f.put(hintFile, []byte(hint))
		wantText(t, describe(f.files()), "a")
	}
	f.check(os.Remove(f.metadataPath(hintFile)))
	f.add(f.file("b"))
	wantText(t, string(must(os.ReadFile(f.metadataPath(hintFile)))), "11")

	one := at(t, f.metadataPath("v10.gz.metadata.json"))
	wantText(t, describe(one.files()), "a")
	wantError(t, one.open().CheckWrite(tablelog.Append), "can only be read")
	if _, err := at(t, t.TempDir()).Open(t.Context(), tablelog.At{}); !errors.Is(err, tablelog.ErrNoTable) {
		t.Error(err)
	}
}

func TestACatalogsTableIsReadByPathButNeverForked(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	f.add(f.file("b"))
	f.check(os.Rename(f.metadataPath("v3.metadata.json"), f.metadataPath("00002-x.metadata.json")))
	_, err := f.Commit(t.Context(), f.open(), tablelog.Change{Operation: tablelog.Append, Add: []tablelog.File{f.file("c")}})
	wantError(t, err, "kept by a catalog")
	_, err = f.Expire(t.Context(), time.Time{}, false)
	wantError(t, err, "kept by a catalog")

	f.check(os.Rename(f.metadataPath("v2.metadata.json"), f.metadataPath("00001-x.metadata.json")))
	f.check(os.Rename(f.metadataPath("v1.metadata.json"), f.metadataPath("00000-x.metadata.json")))
	f.check(os.Remove(f.metadataPath(hintFile)))
	wantText(t, describe(f.files()), "a b")
	wantError(t, f.open().CheckWrite(tablelog.Append), "kept by a catalog")

	f.put("00002-y.metadata.json", must(os.ReadFile(f.metadataPath("00001-x.metadata.json"))))
	_, err = f.Open(t.Context(), tablelog.At{})
	wantError(t, err, "both 00002-x.metadata.json and 00002-y.metadata.json")
	f.put(hintFile, []byte("00002-y"))
	wantText(t, describe(f.files()), "a")
}

func TestACopiedTableIsNotChangedButALinkedOneIs(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	copied := at(t, t.TempDir())
	f.check(os.CopyFS(copied.dir, os.DirFS(f.dir)))
	wantError(t, copied.open().CheckWrite(tablelog.Vacuum), "copied or moved")

	linked := at(t, filepath.Join(t.TempDir(), "link"))
	f.check(os.Symlink(f.dir, linked.dir))
	linked.add(linked.file("b"))
	for _, spelled := range []fixture{f, linked} {
		needed := must(spelled.Expire(t.Context(), time.Now(), true))
		if !needed[spelled.url("a")] || !needed[spelled.url("b")] {
			t.Errorf("by way of %s the table needs only %v", spelled.dir, needed)
		}
	}
}

func TestAVersionThatIsCreatedAgainDoesNotCount(t *testing.T) {
	f := create(t, definitionOf("id int"))
	for _, name := range []string{"a", "b", "c"} {
		f.add(f.file(name))
	}
	pointer := f.Log.(*log).pointer.(pathPointer)
	f.check(pointer.checkNotRecreated(t.Context(), 1, "v2.metadata.json"))
	f.put("v2.metadata.json", []byte(`{"last-updated-ms": 1}`))
	wantError(t, pointer.checkNotRecreated(t.Context(), 1, "v2.metadata.json"), "whether v2.metadata.json counts")
}

func TestADamagedManifestIsAnError(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	for _, pattern := range []string{"*-m0.avro", "snap-*"} {
		name := must(filepath.Glob(f.metadataPath(pattern)))[0]
		whole := must(os.ReadFile(name))
		headerEnd := bytes.Index(whole, whole[len(whole)-16:]) + 16
		for _, length := range []int{0, 10, headerEnd, len(whole) - 1} {
			f.put(filepath.Base(name), whole[:length])
			_, err := f.open().Files(t.Context(), nil)
			wantError(t, err, filepath.Base(name))
		}
		f.put(filepath.Base(name), whole)
	}
}

func FuzzManifest(f *testing.F) {
	table := create(f, definitionOf("id int, d decimal(9,2)", "identity:d"))
	table.add(table.file("a", "1.00"))
	f.Add(must(os.ReadFile(must(filepath.Glob(table.metadataPath("*-m0.avro")))[0])))
	l := table.open().(*snapshot).layouts[0]
	f.Fuzz(func(t *testing.T, content []byte) {
		entries, _, err := readAvro[entry](content)
		for i := 0; i < len(entries) && err == nil; i++ {
			if entries[i].decodePartition(l) == nil && len(entries[i].partition) != 1 {
				t.Error("an entry lacks its partition value")
			}
		}
	})
}

func FuzzMetadata(f *testing.F) {
	seed := create(f, definitionOf("id int, m map<string,array<struct<x:date>>>", "truncate[2]:id"))
	seed.add(seed.file("a", "2"))
	f.Add(seed.table().source.JSON)
	f.Fuzz(func(t *testing.T, content []byte) {
		parsed, err := parseMetadata(content)
		if err != nil {
			return
		}
		read := &table{metadata: parsed}
		opened, err := seed.Log.(*log).open(read, read.pinOf(read.currentID))
		if err == nil && opened.CheckWrite(tablelog.Append) == nil {
			_, _ = seed.Plan(opened, opened.Definition())
		}
		if _, err := parseMetadata(parsed.document.bytes()); err != nil {
			t.Errorf("it cannot be read once it is written: %v", err)
		}
	})
}

func TestAHintThatNamesTheNewestFileMakesATableWritableByPath(t *testing.T) {
	f := create(t, definitionOf("id int"))
	f.add(f.file("a"))
	f.check(os.Rename(f.metadataPath("v2.metadata.json"), f.metadataPath("00001-x.metadata.json")))
	f.check(os.Rename(f.metadataPath("v1.metadata.json"), f.metadataPath("00000-x.metadata.json")))
	f.put(hintFile, []byte("00000-x"))
	wantError(t, f.open().CheckWrite(tablelog.Append), "kept by a catalog")

	f.put(hintFile, []byte("00001-x.metadata.json"))
	stale := f.open()
	f.add(f.file("b"))
	f.put(hintFile, []byte("00001-x")) // as if the writer had been killed before it replaced the hint
	_, err := f.Commit(t.Context(), stale, tablelog.Change{Operation: tablelog.Append, Add: []tablelog.File{f.file("c")}})
	wantError(t, err, tablelog.ErrLostRace.Error())
	f.add(f.file("d"))
	wantText(t, describe(f.files()), "a b d")

	// Another program commits under a catalog's name again, and moves the hint.
	f.add(f.file("e"))
	f.check(os.Rename(f.metadataPath("v3.metadata.json"), f.metadataPath("00000-y.metadata.json")))
	f.put(hintFile, []byte("00000-y"))
	f.add(f.file("f"))
	wantText(t, describe(f.files()), "a b d e f")
}
