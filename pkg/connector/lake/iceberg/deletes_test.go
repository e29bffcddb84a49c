package iceberg

import (
	"bytes"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"path"
	"slices"
	"strings"
	"testing"
	"time"

	ice "github.com/apache/iceberg-go"

	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// byP is the spec of a table whose second column p is its partition, after it has had none.
var byP = ice.NewPartitionSpecID(1, ice.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "p", Transform: ice.IdentityTransform{}})

func partitionedLater(t *testing.T) fixture {
	f := create(t, definitionOf("id int, p int, s struct<x:int,y:int,z:int>"))
	f.mustAlter(func(d *tablelog.Definition) { d.Partitions = partitionsOf("identity:p") })
	return f
}

// foreign starts the entry of a file in a partition, or in the unpartitioned spec if that is 0.
func foreign(content ice.ManifestEntryContent, location string, partition int32, rows int64) *ice.DataFileBuilder {
	spec := byP
	if partition == 0 {
		spec = *ice.UnpartitionedSpec
	}
	format := ice.FileFormat(strings.ToUpper(strings.TrimPrefix(path.Ext(location), ".")))
	if format == "" {
		format = ice.ParquetFile
	}
	return must(ice.NewDataFileBuilder(spec, content, location, format, map[int]any{1000: partition}, nil, nil, rows, 1))
}

// commitForeign adds files in a snapshot whose manifests iceberg-go writes, leaving the sequence numbers to inherit.
func (f fixture) commitForeign(files ...*ice.DataFileBuilder) {
	t := f.table()
	record := &snapshotRecord{ID: t.lastSequence + 1, Sequence: t.lastSequence + 1, Time: time.Now().UnixMilli(), Summary: []byte(`{"operation":"overwrite"}`)}
	var manifests []ice.ManifestFile
	if parent := t.snapshot(t.currentID); parent != nil {
		record.Parent = &parent.ID
		manifests = must(ice.ReadManifestList(bytes.NewReader(must(f.Log.(*log).storage.read(f.Context(), parent.ManifestList)))))
	}
	for _, builder := range files {
		file := builder.Build()
		var content bytes.Buffer
		spec := []ice.PartitionSpec{*ice.UnpartitionedSpec, byP}[file.SpecID()]
		kind := ice.WithManifestWriterContent(ice.ManifestContent(min(file.ContentType(), 1)))
		writer := must(ice.NewManifestWriter(t.formatVersion, &content, spec, t.schemas[0].Schema, record.ID, kind))
		f.check(writer.Add(ice.NewManifestEntry(ice.EntryStatusADDED, nil, nil, nil, file)))
		f.check(writer.Close())
		manifests = append(manifests, must(writer.ToManifestFile(f.put(rand.Text(), content.Bytes()), int64(content.Len()))))
	}
	var list bytes.Buffer
	f.check(ice.WriteManifestList(t.formatVersion, &list, record.ID, record.Parent, &record.Sequence, 0, manifests))
	record.ManifestList = f.put(rand.Text(), list.Bytes())
	d := f.Log.(*log).newDraft(t)
	f.check(d.addSnapshot(record))
	f.check(d.swap(f.Context()))
}

// positions writes a file of position deletes, from pairs of a data file's name and a position.
func (f fixture) positions(pairs string) string {
	local := f.metadataPath(rand.Text())
	session := must(duck.Open(f.Context(), duck.Config{Scratch: f.dir}))
	defer session.Close()
	must(session.ExecContext(f.Context(), fmt.Sprintf("COPY (SELECT %s || name AS file_path, n::BIGINT AS pos FROM (VALUES %s) t(name, n)) TO %s (FORMAT parquet)",
		duck.Literal(f.url("")), pairs, duck.Literal(local))))
	return local
}

func (f fixture) deleted() string {
	var described []string
	opened := f.open()
	for _, file := range must(opened.Files(f.Context(), nil)) {
		deleted := must(opened.Deleted(f.Context(), file))
		line := fmt.Sprint(path.Base(file.Location), deleted.Positions)
		var equal []string
		for _, values := range deleted.Equal {
			equal = append(equal, path.Base(values.Location)+":"+values.Fields[0].Name)
		}
		slices.Sort(equal)
		if file.Deletes == "" && len(deleted.Positions)+len(equal) > 0 {
			f.Errorf("%s does not say that it has deletes", line)
		}
		described = append(described, line+strings.Join(equal, ","))
	}
	slices.Sort(described)
	return strings.Join(described, " ")
}

func TestDeletesApplyByPartitionAndSequenceNumber(t *testing.T) {
	f := partitionedLater(t)
	data := func(name string, partition int32) *ice.DataFileBuilder {
		return foreign(ice.EntryContentData, f.url(name), partition, 10)
	}
	equal := func(name string, partition int32) *ice.DataFileBuilder {
		return foreign(ice.EntryContentEqDeletes, f.url(name), partition, 1).EqualityFieldIDs([]int{1})
	}
	f.commitForeign(data("a", 1), data("b", 2), data("old", 0))
	f.commitForeign(data("c", 1), equal("in1", 1),
		foreign(ice.EntryContentPosDeletes, f.positions("('a', 3), ('a', 1), ('a', 1), ('a', 10), ('b', 5), ('c', 0), ('d', 2)"), 1, 7))
	f.commitForeign(data("d", 1), equal("all", 0),
		foreign(ice.EntryContentPosDeletes, f.positions("('b', 9)"), 2, 1).ReferencedDataFile(f.url("b")))
	const want = "a[1 3]all:id,in1:id b[9]all:id c[0]all:id d[] old[]all:id"
	wantText(t, f.deleted(), want)

	// The numbers outlast a merge of the manifests, and the deletes a column that is dropped.
	f.mustAlter(func(d *tablelog.Definition) {
		d.Fields = d.Fields[1:]
		d.Properties["commit.manifest.min-count-to-merge"] = "2"
	})
	f.add(f.file("z", "1"))
	wantText(t, f.deleted(), want+" z[]")

	deleteFiles := func() int {
		_, deletes, err := f.open().(*snapshot).storedFiles(t.Context(), nil)
		f.check(err)
		return len(deletes)
	}
	f.remove("a")
	wantText(t, fmt.Sprint(f.deleted(), deleteFiles(), readByLibrary(f)), "b[9]all:id c[0]all:id d[] old[]all:id z[]3 8")
	f.remove("b", "c", "old")
	wantText(t, fmt.Sprint(f.deleted(), deleteFiles()), "d[] z[]0")
}

func TestEqualityDeletesCompareOnlyTheirFieldsOfAStruct(t *testing.T) {
	f := partitionedLater(t)
	f.mustAlter(func(d *tablelog.Definition) { d.Fields[2].Children = d.Fields[2].Children[:2] })
	compared := must(f.open().(*snapshot).equalityFields([]int{4, 1, 6}))
	wantText(t, tablelog.Definition{Fields: compared}.Schema().DDL(), "s struct<x:int,z:int>, id int")
}

func TestADeletionVectorReplacesPositionDeletes(t *testing.T) {
	f := partitionedLater(t)
	f.commitForeign(foreign(ice.EntryContentData, f.url("a"), 1, 10), foreign(ice.EntryContentData, f.url("b"), 1, 10),
		foreign(ice.EntryContentPosDeletes, f.positions("('a', 1), ('b', 1)"), 1, 2))
	f.edit(func(d document) { d["format-version"] = encode(3) })
	// One bitmap, with one array container that holds 2 and 7.
	vector := []byte("\xd1\xd3\x39\x64\x01\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00\x00" +
		"\x3a\x30\x00\x00\x01\x00\x00\x00\x00\x00\x01\x00\x10\x00\x00\x00\x02\x00\x07\x00")
	blob := binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(vector))), vector...), crc32.ChecksumIEEE(vector))
	location := f.put("vectors.puffin", append([]byte("PFA1"), blob...))
	f.commitForeign(foreign(ice.EntryContentPosDeletes, location, 1, 2).ReferencedDataFile(f.url("a")).ContentOffset(4).ContentSizeInBytes(int64(len(blob))))
	wantText(t, f.deleted(), "a[2 7] b[1]")
	wantError(t, f.open().CheckWrite(tablelog.Append), "row lineage")

	blob[len(blob)-6]++
	f.put("vectors.puffin", append([]byte("PFA1"), blob...))
	opened := f.open()
	files := must(opened.Files(t.Context(), nil))
	_, err := opened.Deleted(t.Context(), files[slices.IndexFunc(files, func(file tablelog.File) bool { return file.Location == f.url("a") })])
	wantError(t, err, "checksum")
}

func TestFilesThatCannotBeReadAreRefusedByName(t *testing.T) {
	for want, file := range map[string]*ice.DataFileBuilder{
		"format ORC":  foreign(ice.EntryContentData, "/b.orc", 1, 1),
		"encryption":  foreign(ice.EntryContentData, "/b", 1, 1).KeyMetadata([]byte("key")),
		"format AVRO": foreign(ice.EntryContentPosDeletes, "/b.avro", 1, 1),
		"the id 99":   foreign(ice.EntryContentEqDeletes, "/b", 1, 1).EqualityFieldIDs([]int{99}),
	} {
		f := partitionedLater(t)
		f.add(f.file("a", "1"))
		f.commitForeign(file)
		opened := f.open()
		files, err := opened.Files(t.Context(), nil)
		if err == nil {
			_, err = opened.Deleted(t.Context(), files[0])
		}
		wantError(t, err, want)
	}
}
