package execute_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

const groupedRows = `SELECT nullif(id %% 4, 3) AS k, if(id %% 5 = 0, NULL, concat('é', id %% 3)) AS s, int(id) AS i, id %% 6 = 0 AS b,
	if(id %% 2 = 0, 9223372036854775807 - id, id - 9223372036854775807) AS big, CAST(id / 7 AS DECIMAL(9, 2)) AS price,
	CAST(concat(if(id < 20, '', '-'), repeat('9', 36), id %% 10) AS DECIMAL(38, 0)) AS wide, date_add(DATE '2024-02-27', int(id)) AS day,
	element_at(array(0D, -0D, double('NaN'), 1.5D, NULL), int(id %% 5) + 1) AS f, id / 4 AS quarter FROM range(%d, %d)`

func TestAnAggregateMergedFromChunksEqualsOneOfAllRows(t *testing.T) {
	var chunks []contracts.Manifest
	for _, bounds := range [][2]int{{0, 11}, {11, 12}, {12, 12}, {20, 30}} {
		chunk, err := saved(t, nil, translate(t, fmt.Sprintf(groupedRows, bounds[0], bounds[1]), "", nil))
		chunks = append(chunks, must(t, chunk, err))
	}
	schema := chunks[0].Schema
	answer := func(rows contracts.Manifest, q compile.Compiled) string {
		workspace := open(t, objectstore.Objects{}, map[string]contracts.Manifest{q.Inputs[0]: rows}, duck.Config{Threads: 1})
		defer workspace.Close()
		lines, err := printed(t, workspace, q)
		if err != nil {
			return err.Error()
		}
		return fmt.Sprint(q.Schema, lines)
	}
	aggregates := rapid.SampledFrom([]string{
		"count(*)", "count(s)", "count(k, s)", "count_if(b)", "sum(i)", "sum(big)", "try_sum(big)", "sum(price * i)", "sum(wide)", "try_sum(wide)",
		"sum(quarter)", "sum(f)", "avg(i)", "avg(big)", "avg(price)", "avg(quarter)", "min(s)", "max(day)", "max(f)", "min(wide)", "bool_and(b)",
		"bool_or(b)", "bit_xor(i)", "bit_and(big)", "sum(6 div (i - 11))",
	})
	rapid.Check(t, func(r *rapid.T) {
		keys := rapid.SliceOfNDistinct(rapid.SampledFrom([]string{"k", "s", "f", "b", "i", "month(day)"}), 0, 2, rapid.ID).Draw(r, "keys")
		items := slices.Clone(keys)
		for range 2 {
			items = append(items, aggregates.Draw(r, "aggregate")+rapid.SampledFrom([]string{"", " FILTER (WHERE i < 11)"}).Draw(r, "filter"))
		}
		text := "SELECT " + strings.Join(items, ", ") + " FROM t" + rapid.SampledFrom([]string{"", " WHERE i > 10", " WHERE i < 0"}).Draw(r, "where")
		if len(keys) > 0 {
			text += " GROUP BY " + strings.Join(keys, ", ")
		}
		text += rapid.SampledFrom([]string{" ORDER BY ALL", " HAVING count(*) > 2 ORDER BY ALL", " ORDER BY ALL DESC LIMIT 50"}).Draw(r, "ending")
		q := translate(t, text, "t", schema)
		if q.Split == nil {
			r.Fatalf("%s is not split", text)
		}
		whole := contracts.Manifest{Schema: schema}
		partials := contracts.Manifest{Schema: q.Split.Partial.Schema}
		got := ""
		for _, chunk := range chunks[:rapid.IntRange(0, len(chunks)).Draw(r, "chunks")] {
			whole.Chunks = append(whole.Chunks, chunk.Chunks...)
			partial, err := saved(t, map[string]contracts.Manifest{"t": chunk}, compile.Compiled{Query: q.Split.Partial})
			if err != nil {
				got = err.Error()
			}
			partials.Chunks = append(partials.Chunks, partial.Chunks...)
		}
		if got == "" {
			got = answer(partials, compile.Compiled{Query: q.Split.Merge})
		}
		if want := answer(whole, q); got != want {
			r.Fatalf("%s\nsplit: %s\nwhole: %s", text, got, want)
		}
	})
}

func TestWhichAggregatesAreSplit(t *testing.T) {
	schema, _ := contracts.ParseSchema("k int, s string, a array<int>")
	for text, splits := range map[string]bool{
		"SELECT k FROM t GROUP BY k":                                                         true,
		"SELECT k, rank() OVER (ORDER BY count(*)) FROM t GROUP BY k":                        true,
		"WITH g AS (SELECT s, sum(k) AS n FROM t GROUP BY s) SELECT max(n) FROM g, range(2)": true,
		"SELECT e, count(*) FROM t LATERAL VIEW explode(a) AS e GROUP BY e":                  true,
		"SELECT count(DISTINCT k) FROM t":                                                    false,
		"SELECT sum(k), collect_list(s) FROM t":                                              false,
		"SELECT first(s) FROM t":                                                             false,
		"SELECT count(*) FROM t GROUP BY a":                                                  false,
		"SELECT count(*) FROM t GROUP BY s COLLATE UTF8_LCASE":                               false,
		"SELECT count(*) FROM t GROUP BY ROLLUP (k)":                                         false,
		"SELECT count(*) FROM (SELECT * FROM t LIMIT 5)":                                     false,
		"SELECT count(*) FROM t WHERE rand(1) < 0.5":                                         false,
		"SELECT count(*) FROM t WHERE k > (SELECT rand())":                                   false,
		"SELECT count(*) FROM t WHERE k > (SELECT avg(k) FROM t)":                            false,
		"SELECT count(*) FROM t UNION ALL SELECT k FROM t":                                   false,
		"SELECT count(*) FROM range(3) LEFT JOIN t ON id = k":                                false,
		"SELECT (SELECT count(*) FROM t WHERE k = id) FROM range(3)":                         false,
		"SELECT k, sum(1 / k) FROM t GROUP BY k HAVING k > 0":                                false,
		"SELECT k FROM (SELECT k, sum(int(s)) FROM t GROUP BY k)":                            false,
	} {
		if q := translate(t, text, "t", schema); (q.Split != nil) != splits {
			t.Errorf("%s: split is %v", text, !splits)
		}
	}
}
