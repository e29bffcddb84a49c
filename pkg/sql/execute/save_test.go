package execute_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// everyKind has expressions over a row number i and a random 64-bit number h.
var everyKind = [][2]string{
	{"void", "NULL"}, {"boolean", "h % 2 = 0"}, {"tinyint", "h % 128"}, {"smallint", "h % 32768"}, {"int", "h % 2147483648"}, {"bigint", "h"},
	{"float", "h / 3"}, {"double", "['nan', '-0.0', 'inf', h::VARCHAR][1 + i % 4]"},
	{"decimal(4,1)", "h % 1000 * 0.9"}, {"decimal(9,0)", "h % 1000000000"}, {"decimal(18,18)", "h % 1000 * 0.001"},
	{"decimal(38,2)", "h::HUGEINT * 12345678901"},
	{"date", "DATE '1970-01-01' + (h % 3000000)::INT"}, {"timestamp", "make_timestamptz(h // 100)"}, {"timestamp_ntz", "make_timestamp(h // 100)"},
	{"binary", `unhex(repeat('00ff', i % 9))`}, {"string", "''"}, {"string", "'one'"}, {"string", "'é' || i"}, {"string", "(i % 20000)::VARCHAR"},
	{"string", "repeat(chr(0), i % 30)"}, {"string", "repeat('a', i % 14) || abs(h % 3) || repeat('a', i % 11)"},
	{"string", "CASE WHEN i > 60000 THEN i::VARCHAR END"}, {"string", "CASE WHEN i < 70000 THEN 'few' ELSE h::VARCHAR END"},
}

func TestSavedRowsReadBackInOrderAndUnchanged(t *testing.T) {
	for _, c := range []struct {
		name          string
		rows, threads int
		keep          string
		kinds         [][2]string
		own           objectstore.Store
	}{
		{name: "no rows", threads: 1, keep: "true", kinds: everyKind},
		{name: "no NULLs", rows: 110_003, threads: 1, keep: "true", kinds: everyKind, own: objectstore.NewFolder(t.TempDir())},
		{name: "NULLs, compressed", rows: 110_003, threads: 2, keep: "h % 7 <> 0", kinds: everyKind},
		{name: "long rows", rows: 1500, threads: 1, keep: "h % 7 <> 0", kinds: [][2]string{{"bigint", "h"}, {"string", "repeat('x', 120000) || i"}}},
		{name: "nested", rows: 3000, threads: 1, keep: "h % 7 <> 0", kinds: [][2]string{{"array<bigint>", "[h, NULL]"}}},
	} {
		t.Run(c.name, func(t *testing.T) {
			q := compile.Compiled{Dialect: contracts.DuckDB}
			var columns []string
			for i, kind := range c.kinds {
				dataType, _ := contracts.ParseType(kind[0])
				q.Schema = append(q.Schema, contracts.Column{Name: fmt.Sprint("Column ", i), Type: dataType})
				columns = append(columns, fmt.Sprintf("CAST(CASE WHEN %s THEN %s END AS %s)", c.keep, kind[1], duck.TypeName(dataType)))
			}
			q.SQL = fmt.Sprintf("SELECT %s FROM (SELECT i, (hash(i)::HUGEINT - 9223372036854775808)::BIGINT AS h FROM range(%d) r(i) WHERE i %% 101 <> 100)",
				strings.Join(columns, ", "), c.rows)
			scratch := t.TempDir()
			path := filepath.Join(scratch, "rows.parquet")
			workspace := open(t, objectstore.Objects{Own: c.own}, nil, duck.Config{Scratch: scratch, Threads: c.threads})
			if rows, err := workspace.Save(t.Context(), q, path); err != nil || int(rows) != c.rows-c.rows/101 {
				t.Fatalf("saved %d rows: %v", rows, err)
			}
			var differences []string
			for i, name := range q.Schema.Names() {
				differences = append(differences, fmt.Sprintf("#%d IS DISTINCT FROM saved.%s OR typeof(#%[1]d) <> typeof(saved.%[2]s)", i+1, duck.Ident(name)))
			}
			q.SQL = fmt.Sprintf("FROM (%s) POSITIONAL JOIN read_parquet(%s) AS saved WHERE %s", q.SQL, duck.Literal(path), strings.Join(differences, " OR "))
			if different, err := workspace.Count(t.Context(), q); err != nil || different > 0 {
				t.Errorf("%d rows differ: %v", different, err)
			}
		})
	}
}

func TestCutKeepsTheOrderAndReportsWhatStopsIt(t *testing.T) {
	for _, threads := range []int{2, 3} { // With more than two, the rows are streamed.
		t.Run(fmt.Sprint(threads, " threads"), func(t *testing.T) { testCut(t, threads) })
	}
}

func testCut(t *testing.T, threads int) {
	workspace := open(t, objectstore.Objects{}, nil, duck.Config{Scratch: t.TempDir(), Threads: threads})
	kept := objectstore.NewFolder(t.TempDir())
	keep := func(ctx context.Context, path string) (contracts.Object, error) {
		moved, err := kept.Move(ctx, filepath.Base(path), path)
		return objectstore.LocalObject(ctx, kept.Path(must(t, moved, err)))
	}
	sorted := translate(t, "SELECT id, repeat('x', 400) AS s FROM range(250000) ORDER BY id DESC", "", nil)
	manifest, err := workspace.Cut(t.Context(), sorted, keep)
	if len(must(t, manifest, err).Chunks) < 2 || manifest.Rows() != 250_000 {
		t.Fatalf("got %d rows in %d chunks", manifest.Rows(), len(manifest.Chunks))
	}
	reader := open(t, objectstore.Objects{}, map[string]contracts.Manifest{"t": manifest}, duck.Config{Threads: 1})
	misplaced, err := reader.Count(t.Context(), compile.AllColumns("t", nil, "QUALIFY id + row_number() OVER () <> 250000"))
	if misplaced != 0 || err != nil {
		t.Errorf("%d rows are out of order: %v", misplaced, err)
	}

	_, err = workspace.Cut(t.Context(), translate(t, "SELECT 1 div (id - 2000000) AS n FROM range(2000001)", "", nil), keep)
	if err == nil || !strings.Contains(err.Error(), "DIVIDE_BY_ZERO") {
		t.Errorf("a late failure gave %v", err)
	}
	full := errors.New("the store is full")
	_, err = workspace.Cut(t.Context(), sorted, func(context.Context, string) (contracts.Object, error) { return contracts.Object{}, full })
	if !errors.Is(err, full) {
		t.Errorf("a failure to keep a chunk gave %v", err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	_, err = workspace.Cut(ctx, translate(t, "SELECT max(id % 7) AS n FROM range(1000000000000000)", "", nil), keep)
	if !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("an endless query gave %v", err)
	}
}
