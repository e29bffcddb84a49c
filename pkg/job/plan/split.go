package plan

import (
	"slices"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

const (
	// leastSplitSize is the size as text from which an input whose chunks are not yet known is taken to have several.
	leastSplitSize = 32 << 20
	// Less text than leastParsedSize is not worth a stage, and more than mostParsedSize is not worth the storage.
	leastParsedSize = 8 << 20
	mostParsedSize  = 4 << 30
)

// addSQL adds a sql step, and returns the stage that makes its rows. An aggregate takes two stages where that spreads
// its work: one for each chunk, and one to merge.
func (b *builder) addSQL(step int, name string) int {
	q := b.queries[step]
	if q.Split == nil || !b.worthSplitting(q.Inputs[0]) {
		return b.addQuery(step, Query{Step: name, Compiled: q})
	}
	partial := b.addQuery(step, Query{
		Step: name, Compiled: compile.Compiled{Dialect: q.Dialect, Query: q.Split.Partial},
		About: "aggregates each chunk, and the next stage merges the groups",
	})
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

// addParsing returns the stage from which a gathered query takes an input. For text it adds one that turns the used
// columns of each chunk into Parquet. That is quicker than DuckDB's parser, and is shared by all workers.
func (b *builder) addParsing(step int, q Query, input string) int {
	source := b.output[input]
	isText := slices.ContainsFunc(b.sources[input].Chunks, func(chunk contracts.Chunk) bool { return chunk.Text != nil })
	size := b.sizes[input]
	if b.stages[source].Kind != contracts.Scan || !isText || size < leastParsedSize || size > mostParsedSize {
		return source
	}
	schema := usedColumns(b.stages[source].Schema, func(column contracts.Column) bool {
		return b.MayUse(step, input, column.Name)
	})
	parse := compile.AllColumns(input, schema, "")
	parse.SQL = "SELECT " + b.columnList(input, schema.Names()...) + " FROM " + duck.Ident(input)
	stage := Stage{
		Stage:    newStage(contracts.Transform, step, &source, b.after()...),
		Inputs:   map[string]int{input: source},
		Streamed: input,
		Queries:  []Query{{Step: q.Step, Compiled: parse, About: "parses the columns that it uses"}},
		Schema:   schema,
	}
	stage.Partial = true
	return b.add(stage)
}
