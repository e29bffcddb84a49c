package analyser

import "slices"

// flow says how a relation's rows depend on the query's inputs.
type flow struct {
	reads []string
	// splits lists the inputs for which the rows of the whole are those of its chunks, put together.
	splits []string
	// grows lists the inputs for which the rows of their first parts, all at once, are among those of the whole.
	grows []string
	// unsteady means that two evaluations might give different rows, as with LIMIT, ties in a window or rand().
	unsteady bool
	// recursive means that it reads the CTE that is being defined, and gathersRecursion that it needs all those rows at once.
	recursive, gathersRecursion bool
}

func merged(a, b []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(a, b))))
}

func without(names, dropped []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(dropped, name) })
}

// gathered is the flow of an operator that needs all its rows at once.
func (f flow) gathered() flow {
	return flow{reads: f.reads, unsteady: true, recursive: f.recursive, gathersRecursion: f.recursive}
}

// consulting is the flow of an operator that looks, for each row, at the whole of another relation.
func (f flow) consulting(other flow) flow {
	result := flow{reads: merged(f.reads, other.reads), unsteady: f.unsteady || other.unsteady}
	result.recursive, result.gathersRecursion = f.recursive || other.recursive, f.gathersRecursion || other.gathersRecursion
	result.grows = without(f.grows, other.reads)
	if !other.unsteady {
		result.splits = without(f.splits, other.reads)
	}
	return result
}

// crossing is the flow of an inner join, either side of which may come in chunks.
func (f flow) crossing(other flow) flow {
	result := f.consulting(other)
	result.splits = merged(result.splits, other.consulting(f).splits)
	result.grows = f.growsWith(other)
	return result
}

// followedBy is the flow of UNION ALL. A side that did not split with the other would be repeated for each chunk.
func (f flow) followedBy(other flow) flow {
	result := f.consulting(other)
	result.splits = without(f.splits, without(f.splits, other.splits))
	result.grows = f.growsWith(other)
	return result
}

// growsWith lists the inputs that neither of two relations needs whole.
func (f flow) growsWith(other flow) []string {
	return without(merged(f.grows, other.grows), merged(without(f.reads, f.grows), without(other.reads, other.grows)))
}
