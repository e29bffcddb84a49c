package databases_test

import (
	"cmp"
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
)

func printed[T any](values *rapid.Generator[T]) *rapid.Generator[string] {
	return rapid.Map(values, func(value T) string { return fmt.Sprint(value) })
}

func quoted(values ...string) *rapid.Generator[string] {
	return rapid.Map(rapid.SampledFrom(values), func(text string) string { return "'" + text + "'" })
}

type keyType struct {
	native string
	values *rapid.Generator[string]
}

func (f fixture) keyTypes() []keyType {
	text := rapid.Map(rapid.StringOfN(rapid.RuneFrom([]rune("aAbÄäßs _1\t")), 0, 3, -1), func(s string) string { return "'" + s + "'" })
	types := []keyType{
		{"bigint", printed(rapid.OneOf(rapid.Int64(), rapid.Int64Range(math.MaxInt64-5, math.MaxInt64), rapid.Int64Range(math.MinInt64, math.MinInt64+5)))},
		{"smallint", printed(rapid.IntRange(-3, 3))},
		{"decimal(38,2)", rapid.Map(rapid.IntRange(10, 99), func(n int) string { return fmt.Sprint(strings.Repeat("9", 36), ".", n) })},
		{"varchar(9)", text},
		{"date", quoted("1000-01-01", "2024-02-29", "2024-03-01", "9999-12-31", f.either("0000-00-00", "infinity"), f.either("2024-02-00", "0001-01-01 BC"))},
		{f.either("timestamp(6) NULL", "timestamptz"), quoted("2024-10-27 00:30:00", "2024-10-27 00:45:00.000001", "2024-10-27 01:15:00", "2024-10-27 01:30:00")},
	}
	uuids := keyType{"uuid", quoted("00000000-0000-1000-8000-ffffffffffff", "ffffffff-0000-1000-8000-000000000000", "80000000-0000-4000-8000-800000000000")}
	if f.system == postgreSQL {
		return append(types, uuids, keyType{"float8", quoted("NaN", "-Infinity", "0.1", "0.30000000000000004", "-0", "0")}, keyType{`text COLLATE "und-x-icu"`, text})
	}
	if f.system == mariaDB {
		types = append(types, uuids)
	}
	return append(types, keyType{"bigint unsigned", printed(rapid.OneOf(rapid.Uint64(), rapid.Uint64Min(math.MaxUint64-5)))},
		keyType{"varchar(9) CHARACTER SET latin1 COLLATE latin1_german2_ci", text}, keyType{"varbinary(9)", text})
}

func TestRangesHoldEachRowOnce(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		rapid.Check(t, func(t *rapid.T) {
			key := rapid.SampledFrom(f.keyTypes()).Draw(t, "type")
			script := f.either("SET sql_mode = ''; ", "") + "DROP TABLE IF EXISTS t; CREATE TABLE t (id int, k " + key.native + ")"
			var ids []string
			for i, value := range rapid.SliceOfN(rapid.OneOf(key.values, key.values, rapid.Just("NULL")), 0, 40).Draw(t, "keys") {
				script, ids = fmt.Sprintf("%s; INSERT INTO t VALUES (%d, %s)", script, i, value), append(ids, fmt.Sprint(i))
			}
			if rapid.Bool().Draw(t, "indexed") {
				script += "; CREATE INDEX by_key ON t (k)"
			}
			f.run(t, script)
			reading := request(t, rapid.SampledFrom([]contracts.Read{{Table: "t", SplitBy: "k"}, {Query: "SELECT * FROM t", SplitBy: "k"}}).Draw(t, "read"))
			reading.Parallelism, reading.Timezone = rapid.IntRange(2, 5).Draw(t, "parallelism"), "Europe/Berlin"
			f.read(t, reading, "id").want(t, ids...)
		})
	})
}

func TestRangesAreEvenDespiteGapsAndSkew(t *testing.T) {
	const rows = 100000
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE t (id bigint PRIMARY KEY, name varchar(20), pad char(200)); INSERT INTO t SELECT "+
			"CASE WHEN n < 70000 THEN n WHEN n < 99990 THEN n * CAST(n AS decimal(20)) ELSE n * 90000000000000 END, "+
			"concat('name', floor(sqrt(n))), repeat('x', 200) FROM "+numbers(5)+" ORDER BY n; ANALYZE "+f.either("TABLE t", "t"))
		for _, read := range []contracts.Read{{Table: "t"}, {Table: "t", SplitBy: "name"}, {Query: "SELECT id FROM t", SplitBy: "id"}} {
			reading := request(t, read)
			reading.ChunkBytes, reading.Parallelism = 2<<20, 4 // so that a range is one chunk
			got := f.read(t, reading, "id")
			got.wantNote(t, "over 4 connections, from one snapshot")
			if len(got.rows) != rows || len(got.Chunks) < 4 {
				t.Fatalf("%+v: %d rows in %d chunks", read, len(got.rows), len(got.Chunks))
			}
			for _, chunk := range got.Chunks {
				if share := float64(chunk.Rows) * float64(len(got.Chunks)) / rows; share > 1.7 {
					t.Errorf("%+v: one of %d ranges has %d rows", read, len(got.Chunks), chunk.Rows)
				}
			}
		}
	})
}

func TestSourcesOfEveryShape(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE keyless (n int, pad varchar(99)); INSERT INTO keyless SELECT n, repeat('x', 99) FROM "+numbers(4)+
			"; CREATE VIEW seen AS SELECT * FROM keyless; CREATE TABLE named (name varchar(9) PRIMARY KEY, n int); "+
			"INSERT INTO named SELECT concat('k', n), n FROM keyless; "+
			f.either("CREATE TABLE `o.``dd` (n int PRIMARY KEY) ENGINE = MyISAM; INSERT INTO `o.``dd` SELECT n FROM keyless; "+
				"CREATE TABLE parts (n int PRIMARY KEY) PARTITION BY HASH (n) PARTITIONS 3",
				"CREATE MATERIALIZED VIEW \"o.`dd\" AS SELECT n FROM keyless; CREATE TABLE parts (n int) PARTITION BY RANGE (n); "+
					"CREATE TABLE low PARTITION OF parts FOR VALUES FROM (0) TO (900); CREATE TABLE high PARTITION OF parts DEFAULT")+
			"; INSERT INTO parts SELECT n FROM keyless")
		all := f.read(t, request(t, contracts.Read{Query: "SELECT n FROM " + numbers(4)})).rows
		for table, note := range map[string]string{
			"keyless": f.either("has no primary key", "ranges of pages"), "seen": "", "named": f.either("ranges of name", "ranges of pages"),
			"parts": "from one snapshot", f.either(f.server.Name(), "public") + ".\"o.`dd\"": f.either("uses MyISAM", "ranges of pages"),
		} {
			got := f.read(t, request(t, contracts.Read{Table: table}), "n")
			got.want(t, all...)
			got.wantNote(t, note)
		}
	})
}

func TestAQueryThatGivesOtherRowsEachTimeIsNotSplit(t *testing.T) {
	on(t, everySystem, func(t *testing.T, f fixture) {
		f.run(t, "CREATE TABLE t AS SELECT n FROM "+numbers(4))
		read := contracts.Read{Query: "SELECT n FROM t WHERE " + f.either("rand()", "random()") + " < 0.5", SplitBy: "n"}
		// The counts agree by chance about once in two hundred.
		wantError(t, cmp.Or(f.failure(t, read), f.failure(t, read), f.failure(t, read), f.failure(t, read)), "remove split_by")
	})
}
