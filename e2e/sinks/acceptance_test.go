package sinks_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/fault"
)

const countAndSum = "SELECT count(*), sum(n) FROM t"

func expectOutcome(t *testing.T, got, want contracts.WriteOutcome) {
	if t.Helper(); !cmp.Equal(got, want) {
		t.Errorf("outcome %+v, want %+v", got, want)
	}
}

func TestCreateAppendOverwrite(t *testing.T) {
	onEveryConnection(t, func(t *testing.T, tg target) {
		expectOutcome(t, numbers(t, tg, contracts.Append).run(), contracts.WriteOutcome{Created: true, Added: 10})
		expectOutcome(t, numbers(t, tg, contracts.Append).run(), contracts.WriteOutcome{Added: 10})
		expectOutcome(t, newLoad(t, tg, contracts.Append, "n bigint").run(), contracts.WriteOutcome{})
		tg.expect(t, countAndSum, "20\t90")
		expectOutcome(t, numbers(t, tg, contracts.Overwrite).run(), contracts.WriteOutcome{Added: 10, Removed: 20})
		tg.expect(t, countAndSum, "10\t45")
		expectOutcome(t, newLoad(t, tg, contracts.Overwrite, "n bigint").run(), contracts.WriteOutcome{Removed: 10})
		tg.expect(t, "SELECT count(*) FROM t", "0")
		tg.expectTables(t, "t")
	})
}

func TestEveryCallCanBeRepeated(t *testing.T) {
	onEveryConnection(t, func(t *testing.T, tg target) {
		for _, step := range []struct {
			mode    contracts.WriteMode
			outcome contracts.WriteOutcome
			holds   string
		}{
			{contracts.Overwrite, contracts.WriteOutcome{Created: true, Added: 10}, "10\t45"},
			{contracts.Append, contracts.WriteOutcome{Added: 10}, "20\t90"},
			{contracts.Overwrite, contracts.WriteOutcome{Added: 10, Removed: 20}, "10\t45"},
		} {
			l := numbers(t, tg, step.mode)
			for _, phase := range []func() error{l.prepare, l.prepare, l.stage, l.stage, l.seal, l.seal} {
				must(t, phase())
			}
			for range 2 {
				outcome, err := l.publish()
				must(t, err)
				expectOutcome(t, outcome, step.outcome)
				tg.expect(t, countAndSum, step.holds)
			}
			must(t, l.discard())
			must(t, l.discard())
			tg.expectTables(t, "t")
		}
	})
}

func TestNothingShowsBeforePublish(t *testing.T) {
	onEveryConnection(t, func(t *testing.T, tg target) {
		first := numbers(t, tg, contracts.Append)
		must(t, first.upToPublish())
		_, err := tg.query(t.Context(), countAndSum)
		mustMention(t, err, tg.pick("UNKNOWN_TABLE", "does not exist"))
		must(t, first.discard())
		tg.expectTables(t, "")

		newLoad(t, tg, contracts.Append, "n bigint", "SELECT 7").run()
		for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite} {
			l := numbers(t, tg, mode)
			must(t, l.upToPublish())
			must(t, l.discard())
			tg.expect(t, countAndSum, "1\t7")
			tg.expectTables(t, "t")
		}
	})
}

func TestExistingTableIsMatchedByName(t *testing.T) {
	onEveryConnection(t, func(t *testing.T, tg target) {
		tg.create(t, "Name LowCardinality(String), extra Int8 DEFAULT 5, n Nullable(UInt8) DEFAULT 9, note Nullable(String)",
			"Name VARCHAR NOT NULL, extra TINYINT DEFAULT 5, n UTINYINT DEFAULT 9, note VARCHAR")
		tg.ask(t, tg.pick("ALTER TABLE t MODIFY COMMENT 'it''s mine'", "COMMENT ON TABLE t IS 'it''s mine'"))
		show := tg.pick("SHOW CREATE TABLE t", "SELECT sql, comment FROM duckdb_tables() WHERE table_name = 't'")
		definition := tg.ask(t, show)
		newLoad(t, tg, contracts.Overwrite, "n bigint, name string", "VALUES (255, 'a')").run()
		newLoad(t, tg, contracts.Append, "n bigint, Name string", "VALUES (NULL, 'b')").run()
		tg.expect(t, "SELECT * FROM t ORDER BY 1", "a\t5\t255\t\\N\nb\t5\t\\N\t\\N")
		tg.expect(t, show, definition)
		mustMention(t, newLoad(t, tg, contracts.Append, "name string, extre int").prepare(), `no column "extre"`, `"extra"`)
		mustMention(t, newLoad(t, tg, contracts.Append, "n int").prepare(), `"Name"`, "no default")
		mustMention(t, newLoad(t, tg, contracts.Append, "name string, n date").prepare(), `"n"`, "CAST")
	})
}

func TestValueThatDoesNotFit(t *testing.T) {
	cases := []struct{ clickHouse, duckDB, source, good, bad, shown, remedy string }{
		{"Int8", "TINYINT", "bigint", "127", "300", `"300"`, "wider type"},
		{"UInt64", "UBIGINT", "bigint", "0", "-1", `"-1"`, "wider type"},
		{"Decimal(5, 2)", "DECIMAL(5,2)", "decimal(18,3)", "1.230", "1.234", `"1.234"`, "round"},
		{"Decimal(5, 2)", "DECIMAL(5,2)", "decimal(18,2)", "999.99", "1000", `"1000.00"`, "wider type"},
		{"Int32", "INTEGER", "double", "2", "2.5", `"2.5"`, "round"},
		{"Float32", "FLOAT", "bigint", "16777216", "16777217", `"16777217"`, "round"},
		{"Int32", "INTEGER", "string", "'7'", "'007'", `"007"`, "CAST"},
		{"String", "VARCHAR NOT NULL", "string", "''", "NULL", "NULL", "coalesce"},
		{"Date", "TIMESTAMP_NS", "date", "'1970-01-01'", "'1665-01-01'", `"1665-01-01"`, "wider type"},
		{"Date32", "TIMESTAMP_NS", "date", "'1900-01-01'", "'9999-01-01'", `"9999-01-01"`, "wider type"},
		{"DateTime", "TIMESTAMP_S", "timestamp_ntz", "'2024-01-01 10:00:00'", "'2024-01-01 10:00:00.5'", "10:00:00.5", "date_trunc"},
		{"Date", "DATE", "timestamp_ntz", "'2024-01-01'", "'2024-01-01 10:00:00'", "10:00:00", "to_date"},
		{"Enum8('a' = 1, 'it''s' = 2)", "ENUM('a', 'it''s')", "string", "'it''s'", "'1'", `"1"`, "label"},
		{"Array(Int8)", "TINYINT[]", "array<int>", "[1]", "[1, 128]", `"128"`, "wider type"},
	}
	onEverySystem(t, func(t *testing.T, tg target) {
		for _, c := range cases {
			tg.create(t, "amount "+c.clickHouse, "amount "+c.duckDB)
			newLoad(t, tg, contracts.Append, "amount "+c.source, "SELECT "+c.good).run()
			before := tg.ask(t, "SELECT * FROM t")
			_, err := newLoad(t, tg, contracts.Overwrite, "amount "+c.source, "SELECT "+c.good, "SELECT "+c.bad).try()
			if mustMention(t, err, `column "amount`, c.shown, c.remedy); fault.IsPassing(err) {
				t.Errorf("would be tried again: %v", err)
			}
			tg.expect(t, "SELECT * FROM t", before)
			tg.expectTables(t, "t")
		}
	})
}

func TestTargetChangesDuringTheLoad(t *testing.T) {
	onEverySystem(t, func(t *testing.T, tg target) {
		fits, overflows := numbers(t, tg, contracts.Append), newLoad(t, tg, contracts.Append, "n bigint", "SELECT 300")
		for _, phase := range []func() error{fits.prepare, fits.stage, overflows.prepare, overflows.stage} {
			must(t, phase())
		}
		newLoad(t, tg, contracts.Append, "n tinyint", "SELECT 100").run()
		mustMention(t, overflows.seal(), `"300"`)
		must(t, fits.seal())
		outcome, err := fits.publish()
		must(t, err)
		expectOutcome(t, outcome, contracts.WriteOutcome{Added: 10})
		tg.expect(t, countAndSum, "11\t145")
	})
}

func TestWrongRowCountPublishesNothing(t *testing.T) {
	onEverySystem(t, func(t *testing.T, tg target) {
		l := numbers(t, tg, contracts.Append)
		l.parts[1].Rows++
		_, err := l.try()
		mustMention(t, err, "10", "11")
		tg.expectTables(t, "")
	})
}

func TestNamesStayNames(t *testing.T) {
	names := []string{"a b", "it's", `quo"te`, "back`tick", `back\slash`, "dot.ted", "(x), y", "{p:String}", "?", "größe", "select"}
	onEverySystem(t, func(t *testing.T, tg target) {
		var columns, values []string
		for i, name := range names {
			columns, values = append(columns, contracts.QuoteName(name)+" int"), append(values, fmt.Sprint(i))
		}
		for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite, contracts.Append} {
			l := newLoad(t, tg, mode, strings.Join(columns, ", "), "SELECT "+strings.Join(values, ", "))
			l.Write.Table, l.Write.OrderBy = "x'); DROP `y", names[:4]
			l.run()
		}
		row := strings.Join(values, "\t")
		tg.expect(t, `SELECT * FROM "x'); DROP `+"`"+`y"`, row+"\n"+row)
	})
}

func TestNestedValues(t *testing.T) {
	onEverySystem(t, func(t *testing.T, tg target) {
		const ddl = "id int, tags array<string>, prices map<string,decimal(5,2)>, who struct<name:string,born:date>, " +
			"jobs array<struct<title:string,years:array<int>>>, nothing void"
		newLoad(t, tg, contracts.Append, ddl,
			"SELECT 1, ['a', NULL], MAP {'x': 1.25, 'y': NULL}, {name: NULL, born: '1990-02-03'}, [{title: 'dev', years: [1, 2]}], NULL").run()
		tg.expect(t, "SELECT tags[1], tags[2], prices['x'], prices['y'], who.name, who.born, jobs[1].title, jobs[1].years[2], nothing FROM t",
			"a\t\\N\t1.25\t\\N\t\\N\t1990-02-03\tdev\t2\t\\N")
	})
}

// collected is a sink.Answer as lines of text.
type collected []string

func (c *collected) Columns(schema contracts.Schema) error {
	*c = append(*c, schema.DDL())
	return nil
}

func (c *collected) Row(cells []*string) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		if texts[i] = "NULL"; cell != nil {
			texts[i] = *cell
		}
	}
	*c = append(*c, strings.Join(texts, "|"))
	return nil
}

func (tg target) expectAnswer(t *testing.T, query string, want ...string) {
	t.Helper()
	var got collected
	must(t, tg.Query(t.Context(), query, &got))
	if !cmp.Equal([]string(got), want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

func TestQuery(t *testing.T) {
	onEveryConnection(t, func(t *testing.T, tg target) {
		version, err := tg.Ping(t.Context())
		if must(t, err); !strings.HasPrefix(version, tg.pick("ClickHouse 2", "DuckDB 2")) {
			t.Errorf("version %q", version)
		}
		newLoad(t, tg, contracts.Append, "n bigint, price decimal(6,2), seen timestamp, note string",
			"VALUES (1, 1.5, '9999-01-01 10:00:00.25+00', 'why?'), (2, NULL, '2024-01-31 10:00:00+00', NULL)").run()
		tg.expectAnswer(t, "SELECT * FROM t ORDER BY n DESC;", "n bigint, price decimal(6,2), seen timestamp, note string",
			"2|NULL|2024-01-31 10:00:00|NULL", "1|1.50|9999-01-01 10:00:00.25|why?")
		tg.expectAnswer(t, "SELECT n FROM t WHERE note = 'none?' -- no rows", "n bigint")
		tg.expectAnswer(t, "SELECT CAST('nan' AS DOUBLE) AS a, CAST('-inf' AS DOUBLE) AS b", "a double, b double", "NaN|-Infinity")
		tg.expectAnswer(t, "INSERT INTO t (n) VALUES (3)", "")
		tg.expect(t, countAndSum, "3\t6")
		tg.expectAnswer(t, "SHOW TABLES", "name string", "t")
		mustMention(t, tg.Query(t.Context(), "SELECT absent FROM t", new(collected)), "absent")
		tg.expectAnswer(t, "DROP TABLE t", "")
		tg.expectTables(t, "")
	})
}
