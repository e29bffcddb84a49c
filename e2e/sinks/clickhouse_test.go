package sinks_test

import (
	"slices"
	"strings"
	"testing"

	sdk "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/sdk/trace/tracetest"

	"github.com/millrace-etl/millrace/contracts"
)

const columnTypes = "SELECT type FROM system.columns WHERE database = currentDatabase() AND table = 't' FORMAT TSVRaw"

func expectNote(t *testing.T, outcome contracts.WriteOutcome, words string) {
	if t.Helper(); !strings.Contains(strings.Join(outcome.Notes, "\n"), words) {
		t.Errorf("the notes lack %q: %q", words, outcome.Notes)
	}
}

func TestNewTableHasItsKeys(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		l := newLoad(t, tg, contracts.Append, "id bigint, day date", "SELECT range, DATE '2024-01-01' + range::INT FROM range(120)", "SELECT NULL, NULL")
		l.Write.OrderBy, l.Write.PartitionBy = []string{"DAY", "id"}, []string{"day"}
		l.run()
		tg.expect(t, "SELECT engine, sorting_key, partition_key, comment, total_rows FROM system.tables WHERE database = currentDatabase()",
			"MergeTree\tday, id\tday\tCreated by Millrace\t121")
	})
}

func TestFarDateWidensOnlyItsColumn(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		outcome := newLoad(t, tg, contracts.Overwrite, "opened date, closed date, seen array<date>",
			"SELECT '1965-01-01', '1966-01-01', ['0001-01-01']", "SELECT '2024-01-01', '9999-01-01', ['2024-01-01']").run()
		expectNote(t, outcome, "closed is a DateTime64")
		tg.expect(t, columnTypes, "Nullable(Date32)\nNullable(DateTime64(0, 'UTC'))\nArray(Nullable(DateTime64(0, 'UTC')))")
		tg.expect(t, "SELECT opened, closed, seen[1] FROM t ORDER BY opened",
			"1965-01-01\t1966-01-01 00:00:00\t0001-01-01 00:00:00\n2024-01-01\t9999-01-01 00:00:00\t2024-01-01 00:00:00")
	})
}

func TestClickHouseTypes(t *testing.T) {
	const uuid = "123e4567-e89b-12d3-a456-426614174000"
	cases := []struct{ target, source, literal, want string }{
		{"UUID", "string", "'" + uuid + "'", uuid},
		{"IPv4", "string", "'1.2.3.4'", "1.2.3.4"},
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
		{"SimpleAggregateFunction(sum, Int64)", "int", "4", "4"},
		{"Tuple(Int8, String)", "struct<b:int,a:string>", "{b: 1, a: 'x'}", "(1,'x')"},
		{"Tuple(A String, B Int8)", "struct<b:int,a:string>", "{b: 1, a: 'x'}", "('x',1)"},
		{"Map(LowCardinality(String), Array(UInt8))", "map<string,array<int>>", "MAP {'k': [1]}", "{'k':[1]}"},
		{"Array(Int8) DEFAULT [1]", "array<int>", "NULL", "[]"},
	}
	onClickHouse(t, func(t *testing.T, tg target) {
		for _, c := range cases {
			t.Run(c.target, func(t *testing.T) {
				tg.create(t, "c "+c.target, "")
				newLoad(t, tg, contracts.Append, "c "+c.source, "SELECT "+c.literal).run()
				tg.expect(t, "SELECT c FROM t", c.want)
			})
		}
	})
}

func TestNullArraysAreCounted(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		outcome := newLoad(t, tg, contracts.Append, "a array<array<int>>, m map<int,int>", "SELECT NULL, NULL", "SELECT [NULL, [1]], MAP {1: 2}").run()
		expectNote(t, outcome, "3 NULL arrays or maps")
		tg.expect(t, "SELECT * FROM t ORDER BY length(a)", "[]\t{}\n[[],[1]]\t{1:2}")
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
	onClickHouse(t, func(t *testing.T, tg target) {
		const chunk, total = "VALUES (1), (2)", countAndSum + " SETTINGS final = 1"
		for _, c := range cases {
			tg.ask(t, "CREATE OR REPLACE TABLE t "+c.definition)
			tg.ask(t, "INSERT INTO t (n) VALUES (100)")
			definition := tg.ask(t, "SHOW CREATE t")
			newLoad(t, tg, contracts.Overwrite, "n bigint", chunk, chunk).run()
			tg.expect(t, total, c.overwritten)
			newLoad(t, tg, contracts.Append, "n bigint", chunk, chunk).run()
			tg.expect(t, total, c.appended)
			tg.expect(t, "SHOW CREATE t", definition)
			tg.expectTables(t, "t")
		}
	})
}

func TestLastRowWinsInReplacingTable(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		tg.ask(t, "CREATE TABLE t (k Int8, n Int64) ENGINE = ReplacingMergeTree ORDER BY k")
		for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite} {
			newLoad(t, tg, mode, "k int, n bigint", "SELECT 1, range FROM range(3)", "SELECT 1, range FROM range(3, 150000)").run()
			tg.expect(t, "SELECT n FROM t FINAL", "149999")
		}
	})
}

func TestTargetsThatAreRefused(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		tg.ask(t, "CREATE VIEW t AS SELECT 1 AS n")
		mustMention(t, numbers(t, tg, contracts.Append).prepare(), "is a View")
		tg.ask(t, "CREATE OR REPLACE TABLE t (n Int64) ENGINE = Null")
		mustMention(t, numbers(t, tg, contracts.Overwrite).prepare(), "Null table", "append")
		tg.create(t, "n Int64, CONSTRAINT small CHECK n < 8", "")
		_, err := numbers(t, tg, contracts.Append).try()
		mustMention(t, err, "small")
		tg.expect(t, "SELECT count() FROM t", "0")
		elsewhere := numbers(t, tg, contracts.Append)
		elsewhere.Write.Table = "absent.t"
		mustMention(t, elsewhere.prepare(), `"absent"`, "CREATE DATABASE")
	})
}

func addView(t *testing.T, tg target) {
	tg.ask(t, "CREATE TABLE totals (total Int64) ENGINE = MergeTree ORDER BY ()")
	tg.ask(t, "CREATE MATERIALIZED VIEW summing TO totals AS SELECT sum(n) AS total FROM t")
}

const viewTotal = "SELECT sum(total) FROM totals"

func TestMaterializedViews(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		tg.ask(t, "CREATE TABLE t (n Int64) ENGINE = MergeTree ORDER BY n SETTINGS non_replicated_deduplication_window = 100")
		addView(t, tg)
		numbers(t, tg, contracts.Append).run()
		numbers(t, tg, contracts.Append).run()
		tg.expect(t, viewTotal, "90")
		expectNote(t, numbers(t, tg, contracts.Overwrite).run(), ".summing")
		tg.expect(t, viewTotal, "90")
		numbers(t, tg, contracts.Append).run()
		tg.expect(t, viewTotal, "135")
		tg.expect(t, countAndSum, "20\t90")

		tg.ask(t, "CREATE MATERIALIZED VIEW failing TO totals AS SELECT toInt64(throwIf(n = 3, 'no threes')) AS total FROM t")
		_, err := numbers(t, tg, contracts.Append).try()
		mustMention(t, err, "no threes", "some or all", ".failing")
	})
}

func TestOverwriteWithoutExchange(t *testing.T) {
	database := unique()
	address := *server.Native
	address.RawQuery = "allow_deprecated_database_ordinary=1"
	tg := reach(t, server, &address)
	tg.expectAnswer(t, "CREATE DATABASE `"+database+"` ENGINE = Ordinary", "")
	table := "`" + database + "`.t"
	tg.ask(t, "CREATE TABLE "+table+" (n Int64) ENGINE = MergeTree PARTITION BY intDiv(n, 5) ORDER BY n")
	tg.ask(t, "INSERT INTO "+table+" VALUES (1), (100)")
	l := numbers(t, tg, contracts.Overwrite)
	l.Write.Table = database + ".t"
	expectOutcome(t, l.run(), contracts.WriteOutcome{Added: 10, Removed: 2})
	tg.expect(t, "SELECT count(), sum(n) FROM "+table, "10\t45")
}

func TestClickHouseQuery(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		tg.expectAnswer(t, "SELECT count(), 1, 1, [1, 2] AS a, toDateTime(0, 'Asia/Tokyo') AS b, NULL AS c SETTINGS max_threads = 1 FORMAT TSV",
			"`count()` decimal(20,0), `1` smallint, `1` smallint, a string, b timestamp, c string", "1|1|1|[1,2]|1970-01-01 00:00:00|NULL")
		tg.expectAnswer(t, "SELECT toInt8(number) AS n FROM numbers(1) UNION ALL SELECT 0 AS n", "n smallint", "0", "0")
		mustMention(t, tg.Query(t.Context(), "SELECT throwIf(number = 99999, 'late') FROM numbers(100000)", new(collected)), "late")
		mustMention(t, tg.Query(t.Context(), "SELEC 1", new(collected)), "position 7")
	})
}

func TestQueriesHaveSpans(t *testing.T) {
	onClickHouse(t, func(t *testing.T, tg target) {
		recorder := tracetest.NewSpanRecorder()
		ctx, parent := sdk.NewTracerProvider(sdk.WithSpanProcessor(recorder)).Tracer("test").Start(t.Context(), "load")
		l := numbers(t, tg, contracts.Append)
		must(t, tg.Stage(ctx, l.attempt(), nil, l.parts[0]))
		if !slices.ContainsFunc(recorder.Ended(), func(span sdk.ReadOnlySpan) bool {
			return span.Name() == "clickhouse INSERT" && span.Parent().Equal(parent.SpanContext())
		}) {
			t.Errorf("none of %d spans is the insert", len(recorder.Ended()))
		}
	})
}
