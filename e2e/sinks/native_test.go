package sinks_test

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

// countingParquet returns a target, and how many inserts into it have taken the general route.
func countingParquet(t *testing.T) (connectortest.Target, *atomic.Int64) {
	database := newDatabase(t)
	between := startProxy(t, addressOf(database, "native"), nil)
	var inserts atomic.Int64
	between.decide.Store(new(func(message []byte) fault {
		if strings.Contains(string(message), "FORMAT Parquet") {
			inserts.Add(1)
		}
		return delivered
	}))
	return newTarget(t, database, between.address), &inserts
}

// The server's own reading of the same rows is the oracle. One value that Native does not take sends a load that way.
func TestNativeBlocksHoldWhatTheGeneralRouteGives(t *testing.T) {
	columns := []struct{ source, target, value string }{
		{"boolean", "Nullable(Bool)", "i % 3 = 0"},
		{"bigint", "Nullable(UInt8)", "i % 256"},
		{"bigint", "Nullable(Int64)", "(hash(i) >> 1)::BIGINT * (1 - i % 2 * 2)"},
		{"int", "Nullable(Int128)", "-i"},
		{"smallint", "Nullable(Decimal(20, 4))", "i - 100"},
		{"decimal(18,3)", "Nullable(Decimal(9, 1))", "(i - 500) * 0.1"},
		{"decimal(38,2)", "Nullable(Decimal(38, 2))", "(i - 500)::HUGEINT * 10000000000000000000001"},
		{"decimal(30,0)", "Nullable(Int16)", "i % 7 - 3"},
		{"float", "Nullable(Float32)", "-i / 7"},
		{"double", "Nullable(Float64)", "i / 3"},
		{"date", "Nullable(Date)", "DATE '2149-06-06' - i::INT"},
		{"date", "Nullable(DateTime64(0, 'UTC'))", "DATE '0001-01-01' + i::INT"},
		{"timestamp_ntz", "Nullable(DateTime)", "TIMESTAMP '2106-02-07 06:28:15' - to_seconds(i)"},
		{"timestamp", "Nullable(DateTime64(9, 'Asia/Tokyo'))", "TIMESTAMP '1950-01-01' + to_microseconds(i)"},
		{"string", "Nullable(String)", "repeat('é', i % 150) || i"},
		{"string", "LowCardinality(Nullable(String))", "repeat('x', i % 4)"},
		{"string", "LowCardinality(Nullable(String))", "(i % 300)::VARCHAR"},
		{"string", "LowCardinality(Nullable(String))", "md5(i::VARCHAR)"},
		{"string", "Nullable(UUID)", "md5(i::VARCHAR)::UUID"},
		{"string", "Nullable(Enum16('0' = -300, '1' = 300))", "i % 2"},
		{"string", "Nullable(FixedString(2))", "10 + i % 90"},
		{"binary", "Nullable(String)", "unhex(md5(i::VARCHAR))"},
	}
	nested := []struct{ source, target, value string }{
		{"array<array<string>>", "Array(Array(LowCardinality(Nullable(String))))", "[[], ['a', NULL], [i::VARCHAR]][1:i % 4]"},
		{"array<string>", "Array(LowCardinality(String))", "[]"},
		{"map<string,struct<a:int,b:array<int>>>", "Map(String, Tuple(b Array(Int32), a Nullable(Int32)))", "MAP {'k': {a: nullif(i % 2, 0), b: range(i % 3)}}"},
	}
	tg, parquetInserts := countingParquet(t)
	for _, withNested := range []bool{false, true} { // Millrace writes the chunks of the first, and DuckDB those of the second.
		var sources, targets, values []string
		add := func(source, target, value string) {
			name := fmt.Sprint("c", len(sources), " ")
			sources, targets, values = append(sources, name+source), append(targets, name+target), append(values, value)
		}
		add("bigint", "Int64", "i")
		for n, c := range columns {
			add(c.source, c.target, fmt.Sprintf("CASE WHEN hash(i, %d) %% 5 > 0 THEN %s END", n, c.value))
		}
		for _, c := range nested {
			if withNested {
				add(c.source, c.target, c.value)
			}
		}
		tg.Create(t, strings.Join(targets, ", ")+", route Int8", "")
		rows := "SELECT " + strings.Join(values, ", ") + ", %s FROM range(6000) AS t(i)"
		parquetInserts.Store(0)
		connectortest.NewLoad(t, tg, contracts.Append, strings.Join(sources, ", ")+", route int", strings.Replace(rows, "%s", "0", 1)).Run()
		if parquetInserts.Load() != 0 {
			t.Errorf("with nested columns %v, the usual types took the general route", withNested)
		}
		connectortest.NewLoad(t, tg, contracts.Append, strings.Join(sources, ", ")+", route string", strings.Replace(rows, "%s", "'1'", 1)).Run()
		if parquetInserts.Load() != 1 {
			t.Errorf("text for a number took %d general inserts", parquetInserts.Load())
		}
		tg.Expect(t, "SELECT count(), uniqExact(toString(tuple(* EXCEPT route))) FROM t", "12000\t6000")
	}
}

func TestParquetOfOtherWritersIsSentAsBlocks(t *testing.T) {
	const rows = "SELECT i, CASE WHEN i % 3 > 0 THEN md5(i::VARCHAR) END AS s, i / 4 AS d, i % 2 = 0 AS b FROM range(5000) AS t(i)"
	tg, parquetInserts := countingParquet(t)
	const newer = "COMPRESSION zstd, PARQUET_VERSION v2, ROW_GROUP_SIZE 2048"
	for options, general := range map[string]int64{newer: 0, "COMPRESSION gzip": 0, "COMPRESSION brotli": 1} {
		path := filepath.Join(t.TempDir(), "rows.parquet")
		_, err := connectortest.AskDuckDB(t.Context(), "", "COPY ("+rows+") TO '"+path+"' ("+options+")")
		must(t, err)
		l := connectortest.NewLoad(t, tg, contracts.Overwrite, "b boolean, i bigint, s string, d double")
		l.Parts = []connector.Part{{Rows: 5000, Fetch: func(context.Context) (string, error) { return path, nil }}}
		parquetInserts.Store(0)
		l.Run()
		tg.Expect(t, "SELECT uniqExact(i), countIf(s = lower(hex(MD5(toString(i))))), countIf(d = i / 4 AND b = (i % 2 = 0)) FROM t", "5000\t3333\t5000")
		if parquetInserts.Load() != general {
			t.Errorf("%s took %d general inserts", options, parquetInserts.Load())
		}
	}
}

// A block begins with its count of columns, which must not be read as SQL.
func TestBlocksWhoseFirstByteIsPunctuation(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for _, count := range []int{'\n', '\'', ';', 130} {
			var columns []string
			for i := range count {
				columns = append(columns, fmt.Sprint("c", i, " int"))
			}
			must(t, tg.Drop(t.Context()))
			connectortest.NewLoad(t, tg, contracts.Append, strings.Join(columns, ", "), "SELECT 1"+strings.Repeat(", 2", count-1)).Run()
			tg.Expect(t, "SELECT c0, c9 FROM t", "1\t2")
		}
	})
}

func TestTextThatRepeatsIsLowCardinality(t *testing.T) {
	const ddl = "id string, status string"
	tg := native(t)
	connectortest.NewLoad(t, tg, contracts.Append, ddl,
		"SELECT 'first', 'new'", "SELECT range, nullif(range % 4, 0) FROM range(8000)", "SELECT 'x' || range, range FROM range(6000)").Run()
	tg.Expect(t, columnTypes, "Nullable(String)\nLowCardinality(Nullable(String))")
	tg.ExpectTables(t, "t")

	upsert := connectortest.NewLoad(t, tg, contracts.Upsert, ddl+", n int", "VALUES ('a', NULL, 1), ('b', 'new', 2)")
	upsert.Write.Key = []string{"status"}
	connectortest.ExpectOutcome(t, upsert.Run(), contracts.WriteOutcome{Added: 2, Removed: 2001})
	connectortest.NewLoad(t, tg, contracts.Append, "id string, status bigint, n bigint", "SELECT 'c', 7, 5000000000").Run()
	tg.Expect(t, columnTypes, "Nullable(String)\nLowCardinality(Nullable(String))\nNullable(Int64)")
	read, _, err := tg.Read(t, contracts.Read{Table: "t"})
	must(t, err)
	read.Expect(t, "SELECT id, status FROM t WHERE n IS NOT NULL ORDER BY id", "a\t\\N\nb\tnew\nc\t7")
}

func TestLaterChunksAreStagedInBundlesBeforeSeal(t *testing.T) {
	const chunks, unmade, empty = 100, 40, 70
	tg := native(t)
	l := connectortest.NewLoad(t, tg, contracts.Append, "n bigint", "SELECT 1", "SELECT 2")
	var all []connector.Part
	for index := range chunks {
		part := l.Parts[index%2]
		part.Index, part.Name = index, fmt.Sprint("file", index)
		part.Other = func(_ context.Context, index int) (connector.Part, bool, error) {
			return all[index], index != unmade, nil
		}
		all = append(all, part)
	}
	all[empty].Rows = 0
	l.Parts = slices.Concat(all[:empty], all[empty+1:])
	must(t, l.Prepare())
	must(t, l.Stage())
	must(t, tg.Sink.Stage(t.Context(), l.Call(), nil, all[80])) // a second attempt, which does not count
	const bundles = `SELECT DISTINCT extract(name, '__chunks(\\d+to\\d+)') AS b FROM system.tables WHERE database = currentDatabase() AND b != '' ORDER BY b`
	tg.Expect(t, bundles, "32to39\n41to47\n48to63\n64to79")
	must(t, l.Seal())
	tg.Expect(t, bundles, "32to39\n40to40\n41to47\n48to63\n64to79\n80to95\n96to99")
	_, err := l.Publish()
	must(t, err)
	tg.Expect(t, connectortest.CountAndSum, "99\t149")
}
