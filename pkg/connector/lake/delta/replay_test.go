package delta

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// putParquet stores rows as another program would. Each query gives some of the columns.
func (f *fixture) putParquet(name, options string, queries ...string) {
	f.Helper()
	f.put(name, "")
	rows := "SELECT " + strings.Join(queries, " UNION ALL BY NAME SELECT ")
	_, err := connectortest.AskDuckDB(f.Context(), "", fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet, %s)", rows, duck.Literal(f.logPath(name)), options))
	f.must(err)
}

func tableRows() string {
	return `{minReaderVersion: 1, minWriterVersion: 2, readerFeatures: NULL} AS protocol UNION ALL BY NAME SELECT ` +
		`{id: 'the-id', format: {provider: 'parquet'}, schemaString: '{"type":"struct","fields":[` + idColumn + `]}', ` +
		`partitionColumns: []::VARCHAR[], configuration: MAP {'owner': 'me', 'empty': NULL}} AS metaData`
}

func addRow(path string) string {
	return `{path: '` + path + `', partitionValues: MAP {}::MAP(VARCHAR, VARCHAR), size: 1::BIGINT, stats: '{"numRecords":3}', unknown: [1]} AS add`
}

func TestEveryKindOfCheckpointServesALogThatWasCleanedUp(t *testing.T) {
	const prefix, id = "00000000000000000005.checkpoint.", "80a083e8-7026-4e79-81be-64bd76c43a11"
	const snappy, tombstone = "COMPRESSION snappy", "{path: 'gone', deletionTimestamp: 1::BIGINT} AS remove"
	const v2 = "{version: 5::BIGINT} AS checkpointMetadata"
	sidecars := func(f *fixture) {
		f.putParquet("_sidecars/one.parquet", snappy, addRow("a"), tombstone)
		f.putParquet("_sidecars/t wo.parquet", snappy, addRow("b"))
	}
	kinds := map[string]func(f *fixture){
		"classic": func(f *fixture) {
			f.putParquet(prefix+"parquet", snappy, addRow("a"), tableRows(), tombstone, addRow("b"))
		},
		"in newer encodings": func(f *fixture) {
			f.putParquet(prefix+"parquet", "COMPRESSION gzip, PARQUET_VERSION v2", addRow("a"), tableRows(), addRow("b"))
		},
		"in parts": func(f *fixture) {
			f.putParquet(prefix+"0000000001.0000000002.parquet", snappy, addRow("a"))
			f.putParquet(prefix+"0000000002.0000000002.parquet", snappy, addRow("b"), tableRows())
			f.putParquet(prefix+"0000000002.0000000003.parquet", snappy, addRow("of an unfinished checkpoint"))
			f.putParquet("00000000000000000006.checkpoint.0000000001.0000000002.parquet", snappy, tableRows())
		},
		"V2 in JSON": func(f *fixture) {
			f.put(prefix+id+".json", strings.Join([]string{`{"checkpointMetadata":{"version":5}}`, basicLine, metadataLine(idColumn, nil),
				addLine("a"), addLine("b")}, "\n"))
		},
		"V2 in JSON with sidecars": func(f *fixture) {
			sidecars(f)
			f.put(prefix+id+".json", strings.Join([]string{basicLine, metadataLine(idColumn, nil),
				`{"sidecar":{"path":"one.parquet"}}`, `{"sidecar":{"path":"s3://old/place/_delta_log/_sidecars/t%20wo.parquet"}}`}, "\n"))
		},
		"V2 under the classic name": func(f *fixture) {
			sidecars(f)
			f.putParquet(prefix+"parquet", snappy, v2, tableRows(), "{path: 'one.parquet'} AS sidecar", "{path: 't%20wo.parquet'} AS sidecar")
		},
	}
	for name, store := range kinds {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			store(f)
			equal(t, names(f.files()), "a b")
			f.write(6, removeLine("a"), addLine("c"))
			f.put("00000000000000000005.00000000000000000006.compacted.json", addLine("c"))
			f.put("00000000000000000006.crc", "{}")
			for _, hint := range []string{`{"version":5}`, `{"version":2}`, `{"version":6}`, `{"version":99}`, `{"version":-1}`, "", "{"} {
				f.put(lastCheckpointName, hint)
				equal(t, names(f.files()), "b c")
			}
			f.refuses(f.openError(tablelog.At{Version: "4"}), "version 4 has been cleaned out", "the oldest is 5")
			f.appendMany(4)
			f.dropCommits(6, 9)
			equal(t, names(f.files()), "b c f00 f01 f02 f03")
		})
	}
}

func TestADamagedCheckpointIsPassedOverWhileTheCommitsLast(t *testing.T) {
	damages := map[string]func(f *fixture){
		"cut short":   func(f *fixture) { f.must(os.Truncate(f.logPath(padded(4)+".checkpoint.parquet"), 100)) },
		"no metadata": func(f *fixture) { f.putParquet(padded(4)+".checkpoint.parquet", "COMPRESSION snappy", addRow("x")) },
		"a wrong type": func(f *fixture) {
			f.putParquet(padded(4)+".checkpoint.parquet", "COMPRESSION snappy", tableRows(), "{path: 'x', deletionVector: 'y'} AS add")
		},
		"a lost sidecar": func(f *fixture) {
			f.putParquet(padded(4)+".checkpoint.parquet", "COMPRESSION snappy", tableRows(), "{path: 'lost'} AS sidecar")
		},
	}
	for name, damage := range damages {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t)
			f.create("id bigint", properties{checkpointInterval: "2"})
			f.appendMany(5)
			damage(f)
			equal(t, names(f.files()), "f01 f02 f03 f04 f05")
			f.dropCommits(0, 3)
			f.refuses(f.openError(tablelog.At{}), "cannot be read", "backup")
		})
	}
}

func TestALogThatCannotBeTrustedIsRefused(t *testing.T) {
	deep := strings.Repeat(`{"type":"array","elementType":`, 300) + `"long"` + strings.Repeat("}", 300)
	for want, lines := range map[string][]string{
		"01.json cannot be read: line 2": {addLine("a"), `{"add":{"path":"b"`},
		"is no URI":                      {addLine("100%")},
		"a path of 0 bytes":              {`{"add":{}}`},
		"reader version 4":               {`{"protocol":{"minReaderVersion":4,"minWriterVersion":7}}`},
		`the type "interval"`:            {metadataLine(column("i", "interval", ""), nil)},
		`the type "array"`:               {metadataLine(column("i", `{"type":"array"}`, ""), nil)},
		"two of its columns":             {metadataLine(idColumn+","+column("ID", "string", ""), nil)},
		"levels of JSON deep":            {metadataLine(column("deep", deep, ""), nil)},
		`partitioned by "k"`:             {metadataLine(idColumn, nil, "k")},
		`"x", which is no bigint`:        {metadataLine(idColumn, nil, "id"), addLine("a", `"partitionValues":{"id":"x"}`)},
		"lacks a physical name":          {featuresLine("+columnMapping"), metadataLine(idColumn, properties{mappingMode: "name"})},
		"protocol does not support it":   {metadataLine(idColumn, properties{mappingMode: "name"})},
	} {
		f := newFixture(t)
		f.write(0, basicLine, metadataLine(idColumn, nil))
		f.write(1, lines...)
		f.refuses(f.openError(tablelog.At{}), f.location, want)
		equal(t, len(f.filesOf(f.at(tablelog.At{Version: "0"}))), 0)
	}
	f := newFixture(t)
	f.write(0, basicLine, metadataLine(idColumn, nil))
	f.write(2, addLine("a"))
	f.refuses(f.openError(tablelog.At{}), "lacks a commit", commitName(1))
	f.write(1 << 60)
	f.refuses(f.openError(tablelog.At{}), "lacks a commit", commitName(1))
}

func TestAllSpellingsOfAPathAreOneFile(t *testing.T) {
	f := newFixture(t)
	escaped := strings.ReplaceAll(f.dir, " ", "%20")
	f.write(0, `{"commitInfo":[1]}`, `{"future":{}}`, "", basicLine, metadataLine(idColumn, nil),
		addLine("k=a%20b/one"), addLine("file:"+escaped+"/two"), addLine("three"), addLine("s3a://other/a+b%25"), addLine("t=1:2/four"))
	f.write(1, removeLine("file://"+escaped+"/k%3Da%20b/one"), removeLine("two"), addLine(escaped+"/three", `"size":7`))
	var got []string
	for _, file := range f.files() {
		got = append(got, fmt.Sprint(strings.TrimPrefix(file.Location, f.location), " ", file.Bytes))
	}
	equal(t, got, []string{"/t=1:2/four 1", "/three 7", "s3a://other/a+b% 1"})
}

func (f *fixture) touch(version int64, at time.Time) {
	f.must(os.Chtimes(f.logPath(commitName(version)), at, at))
}

func TestTimeTravelFollowsTheTimesOfFilesAndThenThoseInCommits(t *testing.T) {
	f := newFixture(t)
	second := func(n float64) time.Time { return time.UnixMilli(1_700_000_000_000 + int64(n*1000)) }
	expect := func(at float64, version int64) {
		t.Helper()
		equal(t, f.at(tablelog.At{Time: second(at)}).version.ID, version)
	}
	f.create("id bigint", nil)
	f.appendMany(3)
	for version, at := range []float64{10, 20, 15, 30} {
		f.touch(int64(version), second(at))
	}
	expect(10, 0)
	expect(19, 0)
	expect(20, 1)
	expect(20.001, 2)
	expect(30, 3)
	f.refuses(f.openError(tablelog.At{Time: second(9)}), "no version as early as", "the oldest is 0")
	f.refuses(f.openError(tablelog.At{Time: second(31)}), "after its newest version, which is 3")

	timed := func(at float64) string {
		return fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":%d}}`, second(at).UnixMilli())
	}
	enabled := properties{enableCommitTimes: "true", commitTimesVersion: "4", commitTimesTimestamp: fmt.Sprint(second(40).UnixMilli())}
	f.write(4, timed(40), featuresLine(inCommitTimestamp), metadataLine(idColumn, enabled))
	f.write(5, timed(50))
	expect(39, 3)
	f.touch(0, time.Now())
	expect(49, 4)
	expect(50, 5)

	const future = 1e9
	f.write(6, timed(future))
	f.appendMany(1)
	f.commitHas(7, fmt.Sprintf(`{"commitInfo":{"inCommitTimestamp":%d,`, second(future).UnixMilli()+1))
}

func TestTurningOnCommitTimesNotesWhen(t *testing.T) {
	f := newFixture(t)
	f.create("id bigint", nil)
	f.must(f.set(enableCommitTimes, "true"))
	f.must(f.set("owner", "me"))
	enabling := f.at(tablelog.At{Version: "1"})
	equal(t, f.latest().properties(), properties{
		enableCommitTimes: "true", commitTimesVersion: "1", commitTimesTimestamp: fmt.Sprint(enabling.version.Time.UnixMilli()), "owner": "me",
	})
}

func TestACheckpointKeepsAllThatTheCommitsSaid(t *testing.T) {
	const vector = `"deletionVector":{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":4,"sizeInBytes":40,"cardinality":6}`
	nested := column("s", `{"type":"struct","fields":[`+column("d", "decimal(30,2)", "")+","+column("t", "timestamp", "")+"]}", "")
	columns := strings.Join([]string{idColumn, column("k", "date", ""), nested, column("f", "float", ""), column("text", "string", "")}, ",")
	stats := statsField(`{"numRecords":9,"minValues":{"id":-1,"s":{"d":-1234567890123456789012.25,"t":"2020-01-01T00:00:00.001Z"},"f":0.1,"text":""},` +
		`"maxValues":{"id":5,"text":"é"},"nullCount":{"id":0,"s":{"d":9}},"tightBounds":false}`)
	for _, configuration := range []properties{{}, {statsAsJSON: "false", statsAsStruct: "true", "delta.checkpointPolicy": "v2"}} {
		f := newFixture(t)
		f.write(0, featuresLine("+deletionVectors", "+v2Checkpoint", domainMetadata), metadataLine(columns, configuration, "k"),
			addLine("a", vector, stats, `"partitionValues":{"k":"2020-01-02"}`, `"tags":{"x":"y","z":null}`, `"baseRowId":3`, `"clusteringProvider":"liquid"`),
			addLine("b", `"partitionValues":{"k":null}`),
			removeLine("recent", vector, fmt.Sprintf(`"deletionTimestamp":%d`, time.Now().UnixMilli())), removeLine("old", `"deletionTimestamp":1`),
			`{"txn":{"appId":"stream","version":7}}`, `{"domainMetadata":{"domain":"kept","configuration":"","removed":false}}`,
			`{"domainMetadata":{"domain":"gone","configuration":"{}","removed":true}}`)
		before := f.latest()
		f.must(f.writeCheckpoint(t.Context(), 0))
		f.dropCommits(0, 0)
		after := f.latest()
		summary := func(s *snapshot) []string {
			all := []string{toJSON(s.protocol), toJSON(s.metadata.complete()), toJSON(s.transactions), toJSON(s.domains)}
			for _, file := range f.filesOf(s) {
				entry := *file.Entry.(*addFile)
				entry.DataChange = false
				entry.Stats = ""
				all = append(all, toJSON(entry), fmt.Sprint(file.Rows))
				for _, field := range s.leaves {
					all = append(all, toJSON(file.Range(field.names...)))
				}
			}
			return all
		}
		equal(t, summary(after), summary(before))
		equal(t, len(after.files.tombstones), 1)
		path := duck.Literal(f.logPath(padded(0) + ".checkpoint.parquet"))
		got, err := connectortest.AskDuckDB(t.Context(), "", "SELECT count(*), max(checkpointMetadata.version), max(remove.path) FROM "+path)
		f.must(err)
		equal(t, strings.TrimSpace(got), "8\t0\trecent")
	}
}

func TestExpireNamesWhatKeptVersionsNeedAndCleansUpTheLog(t *testing.T) {
	f := newFixture(t)
	ago := func(days float64) time.Time { return time.Now().Add(-time.Duration(days * float64(day))) }
	removed := func(days float64) string { return fmt.Sprintf(`"deletionTimestamp":%d`, ago(days).UnixMilli()) }
	const vector = `"deletionVector":{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":4}`
	const vectorName = "deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin"
	f.write(0, basicLine, metadataLine(idColumn, nil), addLine("live"), addLine("a"), addLine("b"), addLine("c", vector), addLine("d"))
	f.write(1, removeLine("a", removed(50)))
	f.write(2, removeLine("b", removed(20)))
	f.write(3, removeLine("c", vector, removed(3)), removeLine("d"), `{"cdc":{"path":"_change_data/changes"}}`)
	for version, days := range []float64{60, 50, 20, 3} {
		f.touch(int64(version), ago(days))
		f.must(f.writeCheckpoint(t.Context(), int64(version)))
	}
	f.put("_sidecars/unused", "")
	f.must(os.Chtimes(f.logPath("_sidecars/unused"), ago(3), ago(3)))
	expect := func(days float64, dryRun bool, want string, logFiles int) {
		t.Helper()
		needed, err := f.Expire(t.Context(), ago(days), dryRun)
		f.must(err)
		var data []tablelog.File
		for location := range needed {
			if !strings.Contains(location, LogFolder) {
				data = append(data, tablelog.File{Location: location})
			}
		}
		equal(t, names(data), want)
		equal(t, len(needed)-len(data), logFiles)
	}
	expect(0, true, "live", 10)
	expect(55, false, "a b c changes d "+vectorName+" live", 9)
	expect(7, false, "c changes d "+vectorName+" live", 7)
	equal(t, names(f.filesOf(f.at(tablelog.At{Version: "1"}))), "b c d live")
}

// BenchmarkTenThousandCommits lists the files of a table to which each commit has added one, and commits to it.
func BenchmarkTenThousandCommits(b *testing.B) {
	const commits = 10_000
	f := newFixture(b)
	f.create("id bigint, name string, at timestamp", nil)
	file := f.newFile("part-00000-NUMBER-6f1c0c0e-8f5b-4d1c-9d53-0b7f0e1c2a3b.parquet")
	file.Range = func(...string) tablelog.Range { return tablelog.Range{Min: new("1"), Max: new("1700000000000000")} }
	f.append(file)
	pattern := f.content(commitName(1))
	for version := int64(1); version <= commits; version++ {
		f.write(version, strings.NewReplacer("NUMBER", fmt.Sprint(version), "load-2", fmt.Sprint("earlier-", version)).Replace(pattern))
	}
	open := func(b *testing.B) {
		for b.Loop() {
			equal(b, len(f.files()), commits)
		}
	}
	b.Run("open without a checkpoint", open)
	f.must(f.writeCheckpoint(b.Context(), commits))
	b.Run("open", open)
	b.Run("append", func(b *testing.B) {
		for b.Loop() {
			f.appendMany(1)
		}
	})
}

// exercise does all that can be done with a table. Any call may fail, but none may panic or hang.
func (f *fixture) exercise() {
	s, err := f.Open(f.Context(), tablelog.At{})
	if err != nil {
		return
	}
	files, _ := s.Files(f.Context(), nil)
	for _, file := range files {
		for _, field := range s.(*snapshot).leaves {
			file.Range(field.names...)
		}
		_, _ = s.Deleted(f.Context(), file)
	}
	if planned, err := f.Plan(s, s.Definition()); err == nil {
		equal(f, planned.Schema().DDL(), s.Definition().Schema().DDL())
	}
	_, _ = f.Expire(f.Context(), time.Now(), true)
	if f.writeCheckpoint(f.Context(), 0) == nil {
		equal(f, names(f.files()), names(files))
	}
}

func FuzzACommit(f *testing.F) {
	columns := strings.Join([]string{idColumn, column("k", "decimal(9,2)", ""), column("s", "string", ""), column("t", "timestamp", ""),
		column("m", `{"type":"map","keyType":"date","valueType":{"type":"struct","fields":[`+idColumn+`]}}`, "")}, ",")
	f.Add(strings.Join([]string{
		featuresLine("+deletionVectors"), metadataLine(columns, properties{statsAsStruct: "true"}, "k"), removeLine("b"),
		addLine("a", `"partitionValues":{"k":"1.5"}`, inlineExample, statsField(`{"numRecords":30,"maxValues":{"id":1,"s":"x","t":"2020-01-01T00:00:00Z"}}`)),
	}, "\n"))
	f.Fuzz(func(t *testing.T, content string) {
		table := newFixture(t)
		table.write(0, content)
		table.exercise()
	})
}

func FuzzACheckpoint(f *testing.F) {
	seed := newFixture(f)
	seed.putParquet("seed", "COMPRESSION uncompressed", tableRows(), addRow("a"),
		"{path: 'b', partitionValues: MAP {'k': 'v', 'l': NULL}, stats_parsed: {minValues: {id: 1.5::DECIMAL(30, 2)}}} AS add")
	f.Add(seed.content("seed"))
	f.Fuzz(func(t *testing.T, content string) {
		table := newFixture(t)
		table.put(padded(0)+".checkpoint.parquet", content)
		table.exercise()
	})
}
