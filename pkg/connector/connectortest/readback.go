package connectortest

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const awkwardText = "it's \\n \t\n:id ? {x:Int8} $1"

var params = map[string]contracts.Param{
	"id":   {Type: contracts.Of(contracts.Int), Text: "7"},
	"text": {Type: contracts.Of(contracts.String), Text: awkwardText},
	"day":  {Type: contracts.Of(contracts.Date), Text: "9999-01-01"},
	"list": contracts.ListOf(contracts.Of(contracts.String), []string{"a", awkwardText}),
	"none": contracts.ListOf(contracts.Of(contracts.Void), nil),
}

func exec(t *testing.T, tg Target) {
	run := func(statements string) error {
		return tg.Database().Exec(t.Context(), statements, params, "Asia/Tokyo")
	}
	NewLoad(t, tg, contracts.Append, "title array<string>", "VALUES (['a;b', 'c']), (NULL)").Run()
	for range 2 {
		Must(t, run("DROP TABLE IF EXISTS cleaned; -- so; it can be repeated\n"+
			"CREATE TABLE cleaned AS SELECT title[1] AS title FROM t;"))
	}
	tg.Expect(t, "SELECT title FROM cleaned ORDER BY title", "a;b\n\\N")

	Must(t, run("CREATE TEMPORARY TABLE kept AS SELECT :id + 1 AS id, :text AS text, :day AS day, "+
		tg.Pick("toHour(toDateTime(0))", "hour(to_timestamp(0))")+" AS hour; CREATE TABLE bound AS SELECT * FROM kept"))
	tg.Expect(t, "SELECT id, hex(text), year(day), hour FROM bound", fmt.Sprintf("8\t%X\t9999\t9", awkwardText))

	Must(t, run("CREATE TABLE listed AS SELECT id, length(:list) + length(:none) AS n FROM bound "+
		"WHERE text IN (:list) AND text NOT IN (:none) AND NOT (id IN (:none))"))
	tg.Expect(t, "SELECT id, n FROM listed", "8\t2")
	Must(t, run("DROP TABLE listed"))

	MustMention(t, run("DROP TABLE bound; SELECT :unknown"), "unknown")
	err := run("DROP TABLE bound;\nDROP TABLE absent;\nDROP TABLE t")
	MustMention(t, err, "statement 2 of 3", "line 2", "absent")
	if retryable.Is(err) {
		t.Errorf("would be tried again: %v", err)
	}
	tg.ExpectTables(t, "cleaned t")
}

// Read takes the columns, or all of them, out of the sink's system. The result holds them as the table t.
func (tg Target) Read(t Tester, read contracts.Read, columns ...string) (Target, contracts.Schema, error) {
	source, kept := tg.Database(), Scratch(t)
	request := connector.Request{
		Read: read, Params: params, ChunkBytes: 200, Scratch: Scratch(t), Progress: func(float64) {},
		Keep: func(_ context.Context, path string) (contracts.Object, error) {
			to := filepath.Join(kept, unique()+".parquet")
			return contracts.Object{Key: to}, os.Rename(path, to)
		},
	}
	described, err := source.Describe(InRun(t.Context()), request)
	if err != nil {
		return Target{}, nil, err
	}
	if columns == nil {
		columns = described.Schema.Names()
	}
	result, err := source.Extract(InRun(t.Context()), request, described, connector.Need{Columns: columns})
	return Target{Query: func(ctx context.Context, sql string) (string, error) {
		return AskDuckDB(ctx, "", strings.Replace(sql, " FROM t", " FROM "+duck.Literal(kept+"/*.parquet"), 1))
	}}, result.Schema, err
}

func asAnyReader(t *testing.T, tg Target) {
	next := func(*testing.T) Reader {
		return Reader{Source: tg.Database(), Read: contracts.Read{Table: "t" + unique()}}
	}
	RunSource(t, Setup{Filters: tg.ClickHouse, Missing: next, Holding: func(t *testing.T, table Table) Reader {
		var chunks []string
		if len(table.Rows) > 0 {
			chunks = []string{"VALUES " + table.Values(duck.Literal)}
		}
		reader, l := next(t), NewLoad(t, tg, contracts.Append, table.Schema.DDL(), chunks...)
		l.Write.Table = reader.Read.Table
		l.Run()
		return reader
	}})
}

func readBack(t *testing.T, tg Target) {
	// Bytes that are no text go into a String of ClickHouse, from which they are refused.
	readable := anyColumns.Filter(func(c column) bool { return c.ddl != "binary" || !tg.ClickHouse })
	Check(t, func(t *rapid.T) {
		columns, values := loadRandomRows(t, tg, readable)
		read, _, err := tg.Read(t, contracts.Read{Table: "t"})
		Must(t, err)
		read.expectValues(t, columns, values)
	})
}

func readQuery(t *testing.T, tg Target) {
	const ddl = "id int, nested array<struct<`a b`:decimal(5,2),days:map<int,date>>>, tags map<string,array<string>>"
	NewLoad(t, tg, contracts.Append, ddl,
		`SELECT range, [{"a b": 1.5, days: MAP {1: '1965-01-01', 2: NULL}}], MAP {'k"': ['x', NULL]} FROM range(20)`).Run()
	read, schema, err := tg.Read(t, contracts.Read{Table: "t"})
	Must(t, err)
	if schema.DDL() != ddl {
		t.Errorf("read as %s", schema.DDL())
	}
	read.Expect(t, `SELECT count(*), sum(id), min(nested[1]['a b']), min(nested[1].days[1]), min(nested[1].days[2]), `+
		`min(tags['k"']) FROM t`,
		"20\t190\t1.50\t1965-01-01\t\\N\t[x, NULL]")

	read, schema, err = tg.Read(t, contracts.Read{
		Query: "SELECT 1 AS unused, id, :text AS text FROM t WHERE id = :id; -- one row",
	}, "id", "text")
	Must(t, err)
	if schema.DDL() != "id int, text string" {
		t.Errorf("read as %s", schema.DDL())
	}
	read.Expect(t, "SELECT * FROM t", "7\t"+awkwardText)

	_, _, err = tg.Read(t, contracts.Read{
		Query: "SELECT CAST('2024-01-01 00:00:00.123456789' AS " + tg.Pick("DateTime64(9)", "TIMESTAMP_NS") + ") AS fine",
	})
	MustMention(t, err, `column "fine"`, "microsecond")
	_, _, err = tg.Read(t, contracts.Read{Table: "absent"})
	MustMention(t, err, "absent")
	_, _, err = tg.Read(t, contracts.Read{Query: "DROP TABLE t"})
	MustMention(t, err)
	tg.ExpectTables(t, "t")
}
