package sinks_test

import (
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
)

const columnTypes = "SELECT type FROM system.columns WHERE database = currentDatabase() AND table = 't' FORMAT TSVRaw"

func TestNewTableHasItsKeys(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		l := connectortest.NewLoad(t, tg, contracts.Append, "id bigint, day date",
			"SELECT range, DATE '2024-01-01' + range::INT FROM range(120)", "SELECT NULL, NULL")
		l.Write.OrderBy, l.Write.PartitionBy = []string{"DAY", "id"}, []string{"day"}
		l.Run()
		tg.Expect(t, "SELECT engine, sorting_key, partition_key, comment, total_rows FROM system.tables WHERE database = currentDatabase()",
			"MergeTree\tday, id\tday\tCreated by Millrace\t121")
	})
}

func TestFarDateWidensOnlyItsColumn(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		outcome := connectortest.NewLoad(t, tg, contracts.Overwrite, "opened date, closed date, seen array<date>",
			"SELECT '1965-01-01', '1966-01-01', ['0001-01-01']", "SELECT '2024-01-01', '9999-01-01', ['2024-01-01']").Run()
		connectortest.ExpectNotes(t, outcome, "closed has a wider type")
		tg.Expect(t, columnTypes, "Nullable(Date32)\nNullable(DateTime64(0, 'UTC'))\nArray(Nullable(DateTime64(0, 'UTC')))")
		tg.Expect(t, "SELECT opened, closed, seen[1] FROM t ORDER BY opened",
			"1965-01-01\t1966-01-01 00:00:00\t0001-01-01 00:00:00\n2024-01-01\t9999-01-01 00:00:00\t2024-01-01 00:00:00")
	})
}

func TestClickHouseTypes(t *testing.T) {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	cases := []struct{ target, source, literal, want string }{
		{"UUID", "string", "'" + uuid + "'", uuid},
		{"IPv4", "string", "'1.2.3.4'", "1.2.3.4"},
		{"IPv6", "string", "'2001:DB8:0::1'", "2001:db8::1"},
		{"IPv6", "string", "'2001:db8::abcd:1'", "2001:db8::abcd:1"}, // as long as an address is in binary
		{"Array(Nullable(IPv6))", "array<string>", "['::ffff:1.2.3.4', NULL]", "['::ffff:1.2.3.4',NULL]"},
		{"JSON", "string", `'{"b": {"c": [1, 2.50]}, "a": "2024-01-01T10:00:00", "n": null}'`, `{"a":"2024-01-01T10:00:00","b":{"c":[1,2.5]}}`},
		{"Nullable(JSON)", "string", "NULL", `\N`},
		{"Array(JSON(n UInt8))", "array<string>", `['{"n": 1}']`, `['{"n":1}']`},
		{"FixedString(2)", "string", "'ab'", "ab"},
		{"Enum8('2' = 1, '1' = 2)", "bigint", "1", "1"},
		{"LowCardinality(Nullable(String))", "string", "NULL", `\N`},
		{"String", "date", "'9999-01-01'", "9999-01-01"},
		{"UInt8", "boolean", "true", "1"},
		{"Bool", "bigint", "1", "true"},
		{"Float64", "decimal(18,2)", "0.07", "0.07"},
		{"Float64", "float", "0.5", "0.5"},
		{"Int256", "string", "'-12'", "-12"},
		{"Nullable(Date)", "void", "NULL", `\N`},
		{"Date", "date", "'2149-06-06'", "2149-06-06"},
		{"DateTime('UTC')", "timestamp", "'2106-02-07 06:28:15+00'", "2106-02-07 06:28:15"},
		{"DateTime('Europe/Berlin')", "timestamp_ntz", "'2024-07-01 10:00:00'", "2024-07-01 10:00:00"},
		{"DateTime('Europe/Berlin')", "timestamp", "'2024-07-01 10:00:00+00'", "2024-07-01 12:00:00"},
		{"DateTime64(3, 'America/New_York')", "date", "'2024-07-01'", "2024-07-01 00:00:00.000"},
		// DuckDB and ClickHouse have different rules for these zones at these times.
		{"DateTime('America/Vancouver')", "date", "'2027-01-15'", "2027-01-15 00:00:00"},
		{"Nullable(DateTime64(3, 'Europe/Amsterdam'))", "timestamp_ntz", "'1920-06-01 12:00:00.12'", "1920-06-01 12:00:00.120"},
		{"Array(DateTime('America/Vancouver'))", "array<string>", "['2027-01-15T10:00:00']", "['2027-01-15 10:00:00']"},
		{"Nullable(DateTime('Europe/Berlin'))", "timestamp_ntz", "'2106-02-07 07:28:15'", "2106-02-07 07:28:15"},
		{"Nullable(DateTime('America/New_York'))", "timestamp_ntz", "'1969-12-31 19:00:00'", "1969-12-31 19:00:00"},
		{"Nullable(DateTime('Asia/Tokyo'))", "timestamp_ntz", "NULL", `\N`},
		{"DateTime64(0, 'Europe/Berlin')", "date", "'0050-01-02'", "0050-01-02 00:00:00"},
		{"DateTime64(7, 'Europe/Berlin')", "timestamp_ntz", "'9999-12-31 23:59:59.999999'", "9999-12-31 23:59:59.9999990"},
		{"DateTime64(9, 'Asia/Tokyo')", "timestamp_ntz", "'1960-01-01 00:00:00.000001'", "1960-01-01 00:00:00.000001000"},
		{"SimpleAggregateFunction(sum, Int64)", "int", "4", "4"},
		{"Tuple(Int8, String)", "struct<b:int,a:string>", "{b: 1, a: 'x'}", "(1,'x')"},
		{"Tuple(A String, B Int8)", "struct<b:int,a:string>", "{b: 1, a: 'x'}", "('x',1)"},
		{"Map(LowCardinality(String), Array(UInt8))", "map<string,array<int>>", "MAP {'k': [1]}", "{'k':[1]}"},
		{"Array(Int8) DEFAULT [1]", "array<int>", "[]", "[]"},
	}
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for _, c := range cases {
			t.Run(c.target, func(t *testing.T) {
				tg.Create(t, "c "+c.target, "")
				connectortest.NewLoad(t, tg, contracts.Append, "c "+c.source, "SELECT "+c.literal).Run()
				tg.Expect(t, "SELECT c FROM t", c.want)
			})
		}
	})
}

func TestJSONAndIPv6RefuseWhatTheyWouldChange(t *testing.T) {
	tg := native(t)
	for _, c := range []struct{ target, value string }{
		{"IPv6", "1.2.3.4"},
		{"Nullable(IPv6)", "1::2::3"},
		{"JSON", "[1]"},
		{"Nullable(JSON)", "{a}"},
		{"JSON", `{"a": 0.1234567890123456789}`},
		{"JSON", `{"a": [true, 1]}`},
		{"JSON", `{"a": 123456789012345678901234}`},
		{"JSON(a UInt8)", `{"a": 300}`},
	} {
		tg.Create(t, "c "+c.target, "")
		_, err := connectortest.NewLoad(t, tg, contracts.Append, "c string", "SELECT '"+c.value+"'").Try()
		mustMention(t, err, `column "c"`, "does not fit "+c.target)
	}
}

func TestNamesThatClickHouseWillNotTake(t *testing.T) {
	tg := native(t)
	for ddl, want := range map[string]string{
		"_part string":                   "virtual column",
		"_row_exists int":                "virtual column",
		"x int, `x.null` int":            `part of the column "x"`,
		"`s.a` int, s struct<a:int>":     `part of the column "s"`,
		"l array<int>, `l.size0` int":    `part of the column "l"`,
		"s array<struct<`null`:string>>": "reserves",
	} {
		mustMention(t, connectortest.NewLoad(t, tg, contracts.Append, ddl).Prepare(), want, "rename")
	}
	long := strings.Repeat("a", 300)
	l := connectortest.Numbers(t, tg, contracts.Append)
	l.Write.Table = long
	mustMention(t, l.Prepare(), "too long", "shorten")
	ddl := "x int, `x.y` int, " + long + " int"
	connectortest.NewLoad(t, tg, contracts.Append, ddl, "SELECT 1, 2, 3").Run()
	tg.Expect(t, "SELECT * FROM t", "1\t2\t3")
	mustMention(t, connectortest.NewLoad(t, tg, contracts.Append, ddl+", `x.null` int").Prepare(), `part of the column "x"`)
	tg.ExpectTables(t, "t")
}

// DuckDB's rules for Vancouver have no clock change in 2027, and the server's do.
func TestATimeThatOnlyTheServerSkipsIsRefused(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for _, c := range []struct{ target, source, value string }{
			{"%s", "timestamp_ntz", "%s"},
			{"Array(Array(%s))", "array<array<timestamp_ntz>>", "[[], [%s]]"},
			{"Map(String, Nullable(%s))", "map<string,timestamp_ntz>", "MAP {'a': %s, 'b': NULL}"},
			{"Map(%s, Int8)", "map<timestamp_ntz,int>", "MAP {%s: 1}"},
			{"Tuple(n Int8, at %s)", "struct<at:timestamp_ntz,n:int>", "{\"at\": %s, n: 1}"},
		} {
			tg.Create(t, "c "+fmt.Sprintf(c.target, "DateTime('America/Vancouver')"), "")
			connectortest.NewLoad(t, tg, contracts.Append, "c "+c.source, "SELECT "+fmt.Sprintf(c.value, "'2027-03-14 01:30:00'")).Run()
			_, err := connectortest.NewLoad(t, tg, contracts.Append, "c "+c.source, "SELECT "+fmt.Sprintf(c.value, "'2027-03-14 02:30:00'")).Try()
			connectortest.MustMention(t, err, "by the server's rules")
			tg.Expect(t, "SELECT count() FROM t", "1")
		}
	})
}

func TestNullStructStaysNull(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for range 2 {
			connectortest.NewLoad(t, tg, contracts.Overwrite,
				"id int, s struct<a:int,l:array<string>,i:struct<b:int>>, many array<struct<c:int>>, m map<int,struct<d:date>>",
				"SELECT 1, {a: NULL, l: [], i: {b: NULL}}, [{c: NULL}], MAP {1: NULL, 2: {d: '9999-01-01'}}",
				"SELECT 2, NULL, [NULL, {c: 1}], NULL", "SELECT 3, {a: 1, l: ['x'], i: NULL}, [], NULL").Run()
			tg.Expect(t, "SELECT s, many FROM t ORDER BY id", "(NULL,[],(NULL))\t[(NULL)]\n\\N\t[NULL,(1)]\n(1,['x'],NULL)\t[]")
		}
		tg.Expect(t, "SELECT m[1], toYear(m[2].d) FROM t WHERE id = 1", "\\N\t9999")
		read, _, err := tg.Read(t, contracts.Read{Table: "t"})
		must(t, err)
		read.Expect(t, "SELECT s IS NULL, s.i IS NULL FROM t ORDER BY id", "false\tfalse\ntrue\ttrue\nfalse\ttrue")
	})
}

func TestEngines(t *testing.T) {
	cases := []struct{ definition, overwritten, appended string }{
		{"(n Int64, twice Int64 MATERIALIZED n * 2, INDEX i twice TYPE minmax, PROJECTION p (SELECT n ORDER BY twice)) " +
			"ENGINE = MergeTree PARTITION BY n % 2 ORDER BY n SETTINGS non_replicated_deduplication_window = 100", "4\t6", "8\t12"},
		{"(n Int64) ENGINE = ReplacingMergeTree ORDER BY n", "2\t3", "2\t3"},
		{"(k Int8 DEFAULT 0, n Int64) ENGINE = SummingMergeTree(n) ORDER BY k", "1\t6", "1\t12"},
		{"(n Int64) ENGINE = Memory", "4\t6", "8\t12"},
		{"(n Int64) ENGINE = Log", "4\t6", "8\t12"},
	}
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		const chunk, total = "VALUES (1), (2)", connectortest.CountAndSum + " SETTINGS final = 1"
		for _, c := range cases {
			tg.Ask(t, "CREATE OR REPLACE TABLE t "+c.definition)
			tg.Ask(t, "INSERT INTO t (n) VALUES (100)")
			definition := tg.Ask(t, "SHOW CREATE t")
			connectortest.NewLoad(t, tg, contracts.Overwrite, "n bigint", chunk, chunk).Run()
			tg.Expect(t, total, c.overwritten)
			connectortest.NewLoad(t, tg, contracts.Append, "n bigint", chunk, chunk).Run()
			tg.Expect(t, total, c.appended)
			tg.Expect(t, "SHOW CREATE t", definition)
			tg.ExpectTables(t, "t")
		}
	})
}

func TestLastRowWinsInReplacingTable(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		tg.Ask(t, "CREATE TABLE t (k Int8, n Int64) ENGINE = ReplacingMergeTree ORDER BY k")
		for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite} {
			connectortest.NewLoad(t, tg, mode, "k int, n bigint", "SELECT 1, range FROM range(3)", "SELECT 1, range FROM range(3, 150000)").Run()
			tg.Expect(t, "SELECT n FROM t FINAL", "149999")
		}
	})
}

func TestTargetsThatAreRefused(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		tg.Ask(t, "CREATE VIEW t AS SELECT 1 AS n")
		mustMention(t, connectortest.Numbers(t, tg, contracts.Append).Prepare(), "is a View")
		tg.Ask(t, "CREATE OR REPLACE TABLE t (n Int64) ENGINE = Null")
		mustMention(t, connectortest.Numbers(t, tg, contracts.Overwrite).Prepare(), "Null table", "append")
		tg.Create(t, "n Int64, CONSTRAINT small CHECK n < 8", "")
		_, err := connectortest.Numbers(t, tg, contracts.Append).Try()
		mustMention(t, err, "small")
		tg.Expect(t, "SELECT count() FROM t", "0")
		elsewhere := connectortest.Numbers(t, tg, contracts.Append)
		elsewhere.Write.Table = "absent.t"
		mustMention(t, elsewhere.Prepare(), `"absent"`, "CREATE DATABASE")
	})
}

func addView(t *testing.T, tg connectortest.Target) {
	tg.Ask(t, "CREATE TABLE totals (total Int64) ENGINE = MergeTree ORDER BY ()")
	tg.Ask(t, "CREATE MATERIALIZED VIEW summing TO totals AS SELECT sum(n) AS total FROM t")
}

const viewTotal = "SELECT sum(total) FROM totals"

func TestMaterializedViews(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		tg.Ask(t, "CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n SETTINGS non_replicated_deduplication_window = 100")
		addView(t, tg)
		connectortest.Numbers(t, tg, contracts.Append).Run()
		connectortest.Numbers(t, tg, contracts.Append).Run()
		tg.Expect(t, viewTotal, "90")
		overwrite := connectortest.Numbers(t, tg, contracts.Overwrite)
		mustMention(t, overwrite.Prepare(), ".summing", "stale_views: allow")
		overwrite.Write.StaleViews = contracts.AllowStaleViews
		connectortest.ExpectNotes(t, overwrite.Run(), ".summing")
		tg.Expect(t, viewTotal, "90")
		connectortest.Numbers(t, tg, contracts.Append).Run()
		tg.Expect(t, viewTotal, "135")
		tg.Expect(t, connectortest.CountAndSum, "20\t90")

		tg.Ask(t, "CREATE MATERIALIZED VIEW failing TO totals AS SELECT toInt64(throwIf(n = 3, 'no threes')) AS total FROM t")
		_, err := connectortest.Numbers(t, tg, contracts.Append).Try()
		mustMention(t, err, "no threes", "some or all", ".failing")
	})
}

func TestOverwriteWithoutExchange(t *testing.T) {
	database := rand.Text()
	address := *server.Native
	address.RawQuery = "allow_deprecated_database_ordinary=1"
	tg := newTarget(t, server, &address)
	tg.ExpectAnswer(t, "CREATE DATABASE `"+database+"` ENGINE = Ordinary", "")
	table := "`" + database + "`.t"
	tg.Ask(t, "CREATE TABLE "+table+" (n Int64) ENGINE = MergeTree PARTITION BY intDiv(n, 5) ORDER BY n")
	tg.Ask(t, "INSERT INTO "+table+" VALUES (1), (100)")
	l := connectortest.Numbers(t, tg, contracts.Overwrite)
	l.Write.Table = database + ".t"
	connectortest.ExpectOutcome(t, l.Run(), contracts.WriteOutcome{Added: 10, Removed: 2})
	tg.Expect(t, "SELECT count(), sum(n) FROM "+table, "10\t45")
}

func TestClickHouseQuery(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		tg.ExpectAnswer(t, "SELECT count(), 1, 1, [1, 2] AS a, toDateTime(0, 'Asia/Tokyo') AS b, NULL AS c SETTINGS max_threads = 1 FORMAT TSV",
			"`count()` decimal(20,0), `1` smallint, `1` smallint, a array<smallint>, b timestamp, c string", "1|1|1|[1,2]|1970-01-01 00:00:00|NULL")
		tg.ExpectAnswer(t, "SELECT toInt8(number) AS n FROM numbers(1) UNION ALL SELECT 0 AS n", "n smallint", "0", "0")
		mustMention(t, tg.Database().Query(t.Context(), "SELECT throwIf(number = 99999, 'late') FROM numbers(100000)", new(connectortest.Collected)), "late")
		mustMention(t, tg.Database().Query(t.Context(), "SELEC 1", new(connectortest.Collected)), "position 7")
	})
}

func TestReadingClickHouseTypes(t *testing.T) {
	cases := []struct{ sql, ddl, want string }{
		{"18446744073709551615", "decimal(20,0)", "18446744073709551615"},
		{"toInt256('-1' || repeat('0', 50))", "string", "-1" + strings.Repeat("0", 50)},
		{"toLowCardinality(toNullable('a'))", "string", "a"},
		{"CAST('b' AS Enum8('b' = 1))", "string", "b"},
		{"toFixedString('a', 2)", "string", "a\x00"},
		{"toIPv6('::1')", "string", "::1"},
		{"toDateTime(0, 'Asia/Tokyo')", "timestamp", "1970-01-01 00:00:00+00"},
		{"toDateTime64('2024-01-01 00:00:00.123456', 9, 'UTC')", "timestamp", "2024-01-01 00:00:00.123456+00"},
		{"(1, [true])", "struct<_1:smallint,_2:array<boolean>>", "{'_1': 1, '_2': [true]}"},
		{"[]", "array<string>", "[]"},
		{"NULL", "string", `\N`},
		{"CAST(NULL AS Dynamic)", "string", `\N`},
		{`CAST('{"a":"b"}' AS JSON)`, "string", `{"a":"b"}`},
	}
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for _, c := range cases {
			t.Run(c.sql, func(t *testing.T) {
				read, schema, err := tg.Read(t, contracts.Read{Query: "SELECT " + c.sql + " AS c"})
				must(t, err)
				if schema.DDL() != "c "+c.ddl {
					t.Errorf("read as %s", schema.DDL())
				}
				read.Expect(t, "SELECT c FROM t", c.want)
			})
		}
		_, _, err := tg.Read(t, contracts.Read{Query: "SELECT [unhex('ff')] AS raw"})
		mustMention(t, err, `column "raw.element"`, "hex()")
	})
}

func TestPartitionKeyMustBeTheWritesOwn(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		for key, refusal := range map[string]string{"`a b`": "", "(`a b`)": "", "toYYYYMM(`a b`)": "toYYYYMM", "tuple()": "partition_by"} {
			tg.Ask(t, "CREATE OR REPLACE TABLE t (`a b` Date) ENGINE = MergeTree PARTITION BY "+key+" ORDER BY ()")
			l := connectortest.NewLoad(t, tg, contracts.OverwritePartitions, "`a b` date")
			l.Write.PartitionBy = []string{"A b"}
			if refusal == "" {
				must(t, l.Prepare())
			} else {
				mustMention(t, l.Prepare(), refusal)
			}
		}
	})
}

func TestQueriesHaveSpans(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg connectortest.Target) {
		recorder := tracetest.NewSpanRecorder()
		ctx, parent := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)).Tracer("test").Start(t.Context(), "load")
		l := connectortest.Numbers(t, tg, contracts.Append)
		must(t, tg.Sink.Stage(ctx, l.Call(), nil, l.Parts[0]))
		if !slices.ContainsFunc(recorder.Ended(), func(span sdk.ReadOnlySpan) bool {
			return span.Name() == "clickhouse INSERT" && span.Parent().Equal(parent.SpanContext())
		}) {
			t.Errorf("none of %d spans is the insert", len(recorder.Ended()))
		}
	})
}
