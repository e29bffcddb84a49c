package lake_test

import (
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/connectortest"
	"github.com/millrace-etl/millrace/pkg/duck"
)

func TestDrift(t *testing.T) {
	connectortest.RunDrift(t, func(t *testing.T) connectortest.Target { return newLake(t).Target() })
}

func TestEvolvedTableReadsBackInEveryFormat(t *testing.T) {
	for _, format := range []string{"parquet", "csv", "jsonl"} {
		l := newLake(t)
		night := func(ddl, rows string) {
			load := l.Load(contracts.Append, ddl, "k", "VALUES "+rows)
			load.Write.Format = format
			load.Run()
		}
		night("n bigint, blank string, text string, k int", "(1, NULL, '', 1), (2, NULL, 'a,b', 2)")
		night("n bigint, blank string, text string, added int, k int", "(3, NULL, NULL, 7, 1)")
		l.Expect("t", "n bigint, blank string, text string, added int, k int", `1|\N||\N|1`, `2|\N|a,b|\N|2`, `3|\N|\N|7|1`)
		night("n decimal(18,2), blank date, text bigint, added int, k bigint", "(4.25, '2024-01-01', 5, 8, 5000000000)")
		l.Expect("t", "n decimal(21,2), blank date, text string, added int, k bigint",
			`1.00|\N||\N|1`, `2.00|\N|a,b|\N|2`, `3.00|\N|\N|7|1`, "4.25|2024-01-01|5|8|5000000000")
		if format == "parquet" {
			types, err := connectortest.AskDuckDB(t.Context(), "", "SELECT count(*), count(DISTINCT duckdb_type) FROM parquet_schema("+
				duck.Literal(local(l, "t/*/*.parquet"))+") WHERE name IN ('n', 'blank', 'added')")
			connectortest.Must(t, err)
			if types != "12\t3" {
				t.Errorf("the four files do not agree in their types: %q", types)
			}
		}
	}
}

func TestAnotherProgramsTableOnlyGainsColumns(t *testing.T) {
	l := newLake(t)
	l.PutParquet("t/a.parquet", "SELECT 1::INT AS n")
	wider, longer := l.Load(contracts.Append, "n bigint", "", "SELECT 5000000000"), l.Load(contracts.Append, "n bigint, note string", "", "SELECT 2, 'x'")
	connectortest.MustMention(t, longer.Prepare(), "on_schema_change: evolve")
	wider.Write.OnSchemaChange, longer.Write.OnSchemaChange = contracts.Evolve, contracts.Evolve
	_, err := wider.Try()
	connectortest.MustMention(t, err, "5000000000")
	connectortest.ExpectNotes(t, longer.Run(), `added the column "note"`)
	longer.Target.Expect(t, "SELECT n, note FROM t ORDER BY n", "1\t\\N\n2\tx")
}

func TestDecimalInTextGainsPlacesOnlyIfStoredValuesFit(t *testing.T) {
	for _, format := range []string{"csv", "jsonl"} {
		l := newLake(t)
		load := func(ddl, value string) error {
			load := l.Load(contracts.Append, ddl, "", "SELECT '"+value+"'")
			load.Write.Format = format
			_, err := load.Try()
			return err
		}
		connectortest.Must(t, load("n decimal(38,18)", "1e17"))
		connectortest.Must(t, load("n decimal(38,20)", "1e-20"))
		connectortest.MustMention(t, load("n decimal(38,24)", "1e-24"), `"n"`, "decimal(38,24)", "round them")
		l.Expect("t", "n decimal(38,20)", "100000000000000000.00000000000000000000", "0.00000000000000000001")
	}
}
