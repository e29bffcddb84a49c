package analyser

import (
	"slices"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/expr"
)

// flow says how a relation's rows depend on the query's inputs.
type flow struct {
	reads []string
	// splits lists the inputs that can be read a chunk at a time: the results for the chunks add up to the whole
	// result.
	splits []string
	// grows lists the inputs that a preview can cut short: their first rows give only rows of the whole result.
	grows []string
	// allRows means that it has each row of its one input once.
	allRows bool
	// nondeterministic means that two evaluations might give different rows, as with LIMIT, ties in a window or rand().
	nondeterministic bool
	// combines means that it has a join, a set operation or a subquery.
	combines bool
	// recursive means that it reads the CTE that is being defined, and gathersRecursion that it needs all those rows at
	// once.
	recursive, gathersRecursion bool
	// constants are those that its filters have. See folding.
	constants *expr.Constants
	// paths are those of its rows, if traces are wanted.
	paths []path
}

func merged(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func without(names, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}

// gathered is the flow of an operator that needs all its rows at once.
func (f flow) gathered() flow {
	return flow{
		reads: f.reads, nondeterministic: true, recursive: f.recursive, gathersRecursion: f.recursive,
		constants: f.constants,
	}
}

// gatheredWithPaths is gathered for an operator whose rows are still those of its input, as with a window.
func (f flow) gatheredWithPaths() flow {
	result := f.gathered()
	result.paths = f.paths
	return result
}

// withLookup is the flow of an operator that looks, for each row, at the whole of another relation.
func (f flow) withLookup(other flow) flow {
	result := flow{reads: merged(f.reads, other.reads), nondeterministic: f.nondeterministic || other.nondeterministic}
	result.combines = true
	result.paths = pathsWith(f.paths, nil, other.reads)
	result.constants = f.constants
	result.recursive = f.recursive || other.recursive
	result.gathersRecursion = f.gathersRecursion || other.gathersRecursion
	result.grows = without(f.grows, other.reads)
	if !other.nondeterministic {
		result.splits = without(f.splits, other.reads)
	}
	return result
}

// innerJoin is the flow of an inner join, either side of which may come in chunks.
func (f flow) innerJoin(other flow) flow {
	result := f.withLookup(other)
	mirrored := other.withLookup(f)
	result.splits = merged(result.splits, mirrored.splits)
	result.paths = append(result.paths, mirrored.paths...)
	result.constants = f.constants.With(other.constants)
	result.grows = f.growsWith(other)
	return result
}

// unionAll is the flow of UNION ALL. A side that did not split with the other would be repeated for each chunk.
func (f flow) unionAll(other flow) flow {
	result := f.withLookup(other)
	result.splits = without(f.splits, without(f.splits, other.splits))
	result.constants = f.constants.With(other.constants)
	result.grows = f.growsWith(other)
	return result
}

// growsWith lists the inputs that neither of two relations needs whole.
func (f flow) growsWith(other flow) []string {
	return without(merged(f.grows, other.grows), merged(without(f.reads, f.grows), without(other.reads, other.grows)))
}
