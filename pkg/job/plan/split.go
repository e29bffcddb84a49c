package plan

import (
	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// leastSplitSize is the size as text from which an input whose chunks are not yet known is taken to have several.
const leastSplitSize = 32 << 20

// addSQL adds a sql step, and returns the stage that makes its rows. An aggregate takes two stages where that spreads
// its work: one for each chunk, and one to merge.
func (b *builder) addSQL(step int, name string) int {
	q := b.queries[step]
	if q.Split == nil || !b.worthSplitting(q.Inputs[0]) {
		return b.addQuery(step, Query{Step: name, Compiled: q})
	}
	partial := b.addQuery(step, Query{Step: name, Compiled: compile.Compiled{Dialect: q.Dialect, Query: q.Split.Partial}})
	b.stages[partial].Partial = true
	merge := compile.Compiled{Dialect: q.Dialect, Query: q.Split.Merge}
	return b.add(Stage{
		Stage:   newStage(contracts.Transform, step, nil, b.after(partial)...),
		Inputs:  map[string]int{merge.Inputs[0]: partial},
		Queries: []Query{{Step: name, Compiled: merge}},
		Schema:  merge.Schema,
	})
}

// worthSplitting reports whether an input has several chunks, or can be aggregated in the stage that makes it, so
// that its rows need not be stored.
func (b *builder) worthSplitting(input string) bool {
	if source, scanned := b.sources[input]; scanned && source.Deferred == nil {
		return len(source.Chunks) > 1
	}
	return b.canFuse(input, nil) || b.sizes[input] > leastSplitSize
}
