package execute_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

type failer interface {
	Helper()
	Fatal(...any)
}

func must[T any](t failer, value T, err error) T {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	return value
}

func translate(t *testing.T, text, table string, schema contracts.Schema) compile.Compiled {
	t.Helper()
	settings := compile.Settings{Dialect: contracts.Spark, ANSI: true, Timezone: "UTC"}
	q, err := compile.Compile(t.Context(), text, map[string]contracts.Schema{table: schema}, settings)
	return must(t, q, err)
}

// saved runs a query, and returns its rows as the input of another.
func saved(t *testing.T, inputs map[string]contracts.Manifest, q compile.Compiled) (contracts.Manifest, error) {
	path := filepath.Join(t.TempDir(), "rows.parquet")
	workspace := open(t, objectstore.Objects{}, inputs, duck.Config{Scratch: filepath.Dir(path), Threads: 1})
	defer workspace.Close()
	rows, err := workspace.Save(t.Context(), q, path)
	if err != nil {
		return contracts.Manifest{}, err
	}
	object, err := objectstore.LocalObject(t.Context(), path)
	return contracts.Manifest{Schema: q.Schema, Chunks: []contracts.Chunk{{Object: object, Rows: rows}}}, err
}

func printed(t *testing.T, workspace *execute.Workspace, q compile.Compiled) ([]string, error) {
	var text strings.Builder
	printer, _ := render.NewPrinter("csv", &text)
	err := workspace.Print(t.Context(), q, printer)
	return strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n"), err
}

// links are queries over t that keep the columns n and s.
var links = []string{
	"SELECT * FROM t", "SELECT n + 1 AS n, s FROM t", "SELECT * FROM t WHERE n % 3 > 0", "SELECT * FROM t WHERE s <> 'bad'",
	"SELECT * FROM t WHERE n > 4000", "SELECT * FROM t WHERE n > 99999", "SELECT * FROM t WHERE false",
	"SELECT * FROM t WHERE n IN (1, 2, 30, 400, 4001, 4002, 4003, 4500)", "SELECT * FROM t WHERE CAST(s AS INT) > 2",
	"SELECT n, s, CAST(s AS INT) AS unused FROM t", "SELECT n, s, 10 div (n - 7) AS unused, array(n) AS a FROM t",
	"SELECT explode(array(n, -n)) AS n, s FROM t", "SELECT n, initcap(s) AS s FROM t", "SELECT n, s FROM t UNION ALL SELECT n, s FROM t",
	"SELECT n, s FROM t WHERE n IN (SELECT id FROM range(9))",
}

func TestAChainGivesWhatItsStepsGiveOneByOne(t *testing.T) {
	source, err := saved(t, nil, translate(t, "SELECT id AS n, if(id % 900 = 0, 'bad', string(id % 7)) AS s FROM range(5000)", "", nil))
	inputs := map[string]contracts.Manifest{"s0": must(t, source, err)}
	ctx := duck.WithShared(t.Context(), duck.Shared{})
	rapid.Check(t, func(r *rapid.T) {
		var fused, apart []execute.Step
		schema := source.Schema
		for i, text := range rapid.SliceOfN(rapid.SampledFrom(links), 2, 5).Draw(r, "steps") {
			from := fmt.Sprint("s", i)
			step := execute.Step{Name: fmt.Sprint("s", i+1), Query: translate(t, strings.ReplaceAll(text, "FROM t", "FROM "+from), from, schema)}
			schema = step.Query.Schema
			fused = append(fused, step)
			step.Query.OnePass = false
			apart = append(apart, step)
		}
		threads := rapid.IntRange(1, 2).Draw(r, "threads")
		outcome := func(steps []execute.Step) string {
			workspace, err := execute.Open(ctx, objectstore.Objects{AllowLocal: true}, inputs, duck.Config{Threads: threads})
			defer must(r, workspace, err).Close()
			var lines []string
			rows, err := workspace.Chain(ctx, steps, func(q compile.Compiled) (_ int64, err error) {
				lines, err = printed(t, workspace, q)
				return int64(len(lines) - 1), err
			})
			if err != nil {
				lines = nil
			}
			return fmt.Sprint(rows, err, slices.Sorted(slices.Values(lines)))
		}
		if got, want := outcome(fused), outcome(apart); got != want {
			r.Fatalf("fused: %.300s\napart: %.300s", got, want)
		}
	})
}

func TestAChainIsOneQueryThatDrawsEachRandomValueOnce(t *testing.T) {
	var steps []execute.Step
	var schema contracts.Schema
	for i, text := range []string{
		"SELECT if(id % 2 = 0, 'bad', string(id)) AS s FROM range(6000)", "SELECT s, rand() AS r, uuid() AS u FROM s0 WHERE s <> 'bad'",
		"SELECT r, r AS again, u, u AS same FROM s1 WHERE CAST(s AS INT) > 1000", "SELECT r FROM s2 WHERE r = again AND u = same",
	} {
		steps = append(steps, execute.Step{Name: fmt.Sprint("s", i), Query: translate(t, text, fmt.Sprint("s", i-1), schema)})
		schema = steps[i].Query.Schema
	}
	workspace := open(t, objectstore.Objects{}, nil, duck.Config{Threads: 1})
	rows, err := workspace.Chain(t.Context(), steps, func(q compile.Compiled) (int64, error) { return workspace.Count(t.Context(), q) })
	if fmt.Sprint(rows) != "[6000 3000 2500 2500]" || err != nil {
		t.Errorf("got %v, %v", rows, err)
	}
	if _, err := workspace.Count(t.Context(), compile.AllColumns("s1", nil, "")); err == nil {
		t.Error("a step's rows were stored")
	}
}
