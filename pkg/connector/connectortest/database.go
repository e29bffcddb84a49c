package connectortest

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// RunDatabase adds the cases for a system that has SQL of its own, and tables that its users declare.
func RunDatabase(t *testing.T, newTarget func(*testing.T) Target) {
	RunDeclaredTables(t, newTarget)
	run(t, newTarget, map[string]func(*testing.T, Target){
		"exec":          exec,
		"as any reader": asAnyReader,
		"read a query":  readQuery,
		"query":         answersQueries,
	})
}

// RunDeclaredTables has those of RunDatabase's cases that do not depend on the system's own SQL.
func RunDeclaredTables(t *testing.T, newTarget func(*testing.T) Target) {
	run(t, newTarget, map[string]func(*testing.T, Target){
		"existing table is matched by name": existingTableIsMatchedByName,
		"value that does not fit":           valueThatDoesNotFit,
		"value is exact or named":           valueArrivesExactlyOrIsNamed,
		"names stay names":                  namesStayNames,
		"read back":                         readBack,
	})
}

func existingTableIsMatchedByName(t *testing.T, tg Target) {
	tg.Create(t, "Name LowCardinality(String), extra Int8 DEFAULT 5, n Nullable(UInt8) DEFAULT 9, note Nullable(String)",
		"Name VARCHAR NOT NULL, extra TINYINT DEFAULT 5, n UTINYINT DEFAULT 9, note VARCHAR")
	tg.Ask(t, tg.Pick("ALTER TABLE t MODIFY COMMENT 'it''s mine'", "COMMENT ON TABLE t IS 'it''s mine'"))
	show := tg.Pick("SHOW CREATE TABLE t", "SELECT sql, comment FROM duckdb_tables() WHERE table_name = 't'")
	definition := tg.Ask(t, show)
	NewLoad(t, tg, contracts.Overwrite, "n bigint, name string", "VALUES (255, 'a')").Run()
	NewLoad(t, tg, contracts.Append, "n bigint, Name string", "VALUES (NULL, 'b')").Run()
	tg.Expect(t, "SELECT * FROM t ORDER BY 1", "a\t5\t255\t\\N\nb\t5\t\\N\t\\N")
	tg.Expect(t, show, definition)
	MustMention(t, NewLoad(t, tg, contracts.Append, "name string, extre int").Prepare(), `no column "extre"`, `"extra"`)
	MustMention(t, NewLoad(t, tg, contracts.Append, "n int").Prepare(), `"Name"`, "no default")
	MustMention(t, NewLoad(t, tg, contracts.Append, "name string, n date").Prepare(), `"n"`, "CAST")
}

func valueThatDoesNotFit(t *testing.T, tg Target) {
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
		{
			"DateTime", "TIMESTAMP_S", "timestamp_ntz", "'2024-01-01 10:00:00'", "'2024-01-01 10:00:00.5'", "10:00:00.5",
			"date_trunc",
		},
		{"Date", "DATE", "timestamp_ntz", "'2024-01-01'", "'2024-01-01 10:00:00'", "10:00:00", "to_date"},
		{"Enum8('a' = 1, 'it''s' = 2)", "ENUM('a', 'it''s')", "string", "'it''s'", "'1'", `"1"`, "label"},
		{"Array(Int8)", "TINYINT[]", "array<int>", "[1]", "[1, 128]", `"128"`, "wider type"},
	}
	for _, c := range cases {
		if !tg.declares(c.duckDB) {
			continue
		}
		tg.Create(t, "amount "+c.clickHouse, "amount "+c.duckDB)
		NewLoad(t, tg, contracts.Append, "amount "+c.source, "SELECT "+c.good).Run()
		before := tg.Ask(t, "SELECT * FROM t")
		_, err := NewLoad(t, tg, contracts.Overwrite, "amount "+c.source, "SELECT "+c.good, "SELECT "+c.bad).Try()
		MustMention(t, err, `column "amount`, c.shown, c.remedy)
		if retryable.Is(err) {
			t.Errorf("would be tried again: %v", err)
		}
		tg.Expect(t, "SELECT * FROM t", before)
		tg.ExpectTables(t, "t")
	}
}

func namesStayNames(t *testing.T, tg Target) {
	names := []string{
		"a b", "it's", `quo"te`, "back`tick", `back\slash`, "dot.ted", "(x), y", "{p:String}", "?", "größe", "select",
	}
	var columns, values []string
	for i, name := range names {
		columns, values = append(columns, contracts.QuoteName(name)+" int"), append(values, fmt.Sprint(i))
	}
	for _, mode := range []contracts.WriteMode{contracts.Append, contracts.Overwrite, contracts.Append} {
		l := NewLoad(t, tg, mode, strings.Join(columns, ", "), "SELECT "+strings.Join(values, ", "))
		l.Write.Table, l.Write.OrderBy = "x'); DROP `y", names[:4]
		l.Run()
	}
	row := strings.Join(values, "\t")
	tg.Expect(t, `SELECT * FROM "x'); DROP `+"`"+`y"`, row+"\n"+row)
}

func answersQueries(t *testing.T, tg Target) {
	version, err := tg.Database().Ping(t.Context())
	Must(t, err)
	if !strings.HasPrefix(version, tg.Pick("ClickHouse 2", "DuckDB 2")) {
		t.Errorf("version %q", version)
	}
	NewLoad(t, tg, contracts.Append, "n bigint, price decimal(6,2), seen timestamp, note string",
		"VALUES (1, 1.5, '9999-01-01 10:00:00.25+00', 'why?'), (2, NULL, '2024-01-31 10:00:00+00', NULL)").Run()
	tg.ExpectAnswer(t, "SELECT * FROM t ORDER BY n DESC;", "n bigint, price decimal(6,2), seen timestamp, note string",
		"2|NULL|2024-01-31 10:00:00|NULL", "1|1.50|9999-01-01 10:00:00.25|why?")
	tg.ExpectAnswer(t, "SELECT n FROM t WHERE note = 'none?' -- no rows", "n bigint")
	tg.ExpectAnswer(t, "SELECT CAST('nan' AS DOUBLE) AS a, CAST('-inf' AS DOUBLE) AS b", "a double, b double",
		"NaN|-Infinity")
	tg.ExpectAnswer(t, "SELECT ['x', 'y'] AS l, CAST('-0.5' AS DECIMAL(2,2)) AS d", "l array<string>, d decimal(2,2)",
		`["x","y"]|-0.50`)
	tg.ExpectAnswer(t, "INSERT INTO t (n) VALUES (3)", "")
	tg.Expect(t, CountAndSum, "3\t6")
	tg.ExpectAnswer(t, "SHOW TABLES", "name string", "t")
	MustMention(t, tg.Database().Query(t.Context(), "SELECT absent FROM t", new(Collected)), "absent")
	tg.ExpectAnswer(t, "DROP TABLE t", "")
	tg.ExpectTables(t, "")
}

// Collected is a connector.Answer as lines of text.
type Collected []string

// Columns notes the schema.
func (c *Collected) Columns(schema contracts.Schema) error {
	*c = append(*c, schema.DDL())
	return nil
}

// Row notes the cells, with | between them.
func (c *Collected) Row(cells []*string) error {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = "NULL"
		if cell != nil {
			texts[i] = *cell
		}
	}
	*c = append(*c, strings.Join(texts, "|"))
	return nil
}

// Database returns the sink with its other abilities. It panics for a sink that is not a connector.Database.
func (tg Target) Database() connector.Database { return tg.Sink.(connector.Database) }

// ExpectAnswer compares the sink's own answer, as Collected has it.
func (tg Target) ExpectAnswer(t *testing.T, query string, want ...string) {
	t.Helper()
	var got Collected
	Must(t, tg.Database().Query(t.Context(), query, &got))
	if !cmp.Equal([]string(got), want) {
		t.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}
