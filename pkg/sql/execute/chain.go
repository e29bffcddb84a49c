package execute

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/python"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// maxFused is the most steps that become one query, which keeps its nesting within DuckDB's limits.
const maxFused = 32

// Step is a query whose rows the next step reads under Name.
type Step struct {
	Name  string
	Query compile.Compiled
}

// Finish runs the last query of a chain, and counts its rows. It may be called again after it has failed or found no
// rows.
type Finish func(compile.Compiled) (int64, error)

// Chain runs steps that each read the one before, with the results and errors that they would have one by one. It
// returns the number of rows of each step that succeeded, so an error is that of the step after those.
func (w *Workspace) Chain(ctx context.Context, steps []Step, finish Finish) (rows []int64, err error) {
	run := func(at int, q compile.Compiled) (int64, error) {
		if at == len(steps)-1 {
			return finish(q)
		}
		return w.Keep(ctx, steps[at].Name, q)
	}
	for len(rows) < len(steps) {
		start := len(rows)
		end := start + 1
		// A first step may run again if it gives no rows, which would bias one that draws random values.
		for steps[start].Query.Repeatable && end < min(len(steps), start+maxFused) && steps[end].Query.OnePass {
			end++
		}
		rows = append(rows, w.tryFused(steps[start:end], func(q compile.Compiled) (int64, error) {
			return run(end-1, q)
		})...)
		for at := len(rows); at < end; at++ {
			count, err := run(at, steps[at].Query)
			if err != nil {
				return rows, err
			}
			rows = append(rows, count)
		}
	}
	return rows, nil
}

// tryFused streams the rows through several steps in one query, and counts those of each. It returns nil if the steps
// must run one by one: to learn which of them failed, or because the counts may be short.
func (w *Workspace) tryFused(steps []Step, run Finish) []int64 {
	if len(steps) < 2 {
		return nil
	}
	tallies := w.bridge.StartTallies(len(steps) - 1)
	last, err := run(fuse(steps))
	// DuckDB skips all that feeds a filter which it can prove false. That looks like a first step with no rows.
	if err != nil || tallies[0].Load() == 0 {
		return nil
	}
	rows := make([]int64, len(tallies))
	for i := range tallies {
		rows[i] = tallies[i].Load()
	}
	return append(rows, last)
}

// fuse is the last step's query, with each earlier step as a CTE.
func fuse(steps []Step) compile.Compiled {
	fused := steps[len(steps)-1].Query
	helpers := slices.Clone(fused.Helpers)
	fused.Python = map[string]python.Call{}
	for _, step := range steps {
		maps.Copy(fused.Python, step.Query.Python)
	}
	var tables []string
	for i, step := range steps[:len(steps)-1] {
		tables = append(tables, duck.Ident(step.Name)+" AS NOT MATERIALIZED ("+tallied(i, step.Query)+")")
		helpers = append(helpers, step.Query.Helpers...)
	}
	fused.SQL = "WITH " + strings.Join(tables, ", ") + " SELECT * FROM (" + fused.SQL + "\n)"
	fused.Helpers = slices.Compact(slices.Sorted(slices.Values(helpers)))
	return fused
}

// tallied is a query whose rows are counted, and whose columns are computed even if no later step uses them.
//
// The sample of all rows costs nothing, and DuckDB moves no filter past it. So a later step's filter cannot change the
// count, hide an error, or meet a row that this step drops.
func tallied(counter int, q compile.Compiled) string {
	arguments := []string{fmt.Sprintf("%d::INTEGER", counter)}
	columns := make([]string, len(q.Schema))
	for i, column := range q.Schema {
		position := fmt.Sprintf("#%d", i+1)
		columns[i] = position + " AS " + duck.Ident(column.Name)
		if !slices.Contains(q.Copied, i) {
			arguments = append(arguments, position)
		}
	}
	counted := fmt.Sprintf("SELECT *, %s(%s) FROM (%s\n)", vector.TallyFunction, strings.Join(arguments, ", "), q.SQL)
	passed := fmt.Sprintf("SELECT %s FROM (%s) WHERE #%d", strings.Join(columns, ", "), counted, len(columns)+1)
	return "SELECT * FROM (" + passed + ") USING SAMPLE 100% (system)"
}
