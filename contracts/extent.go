package contracts

import (
	"cmp"
	"slices"
)

// Extent says which of a table's rows a write replaces, so that a late run can tell whether it would undo a later one.
// Its zero value stands for any rows.
type Extent struct {
	// Partitions has a digest of each partition that an insert or a seal of `overwrite_partitions` has rows for.
	// It is empty if they are too many.
	Partitions []string `json:"partitions,omitempty"`
	// Region is set by a seal of `replace_where`.
	Region *Region `json:"region,omitempty"`
}

// Region holds all rows that meet a `where`, and perhaps others.
type Region struct {
	// Digest is the same for two conditions only if the same rows meet them. A union has none.
	Digest string `json:"digest,omitempty"`
	// Spans has the values that a column or an expression may have. One that is absent may have any.
	Spans map[string]Spans `json:"spans,omitempty"`
}

// Span is the values from Low to just below High, each spelled so that it sorts as text.
type Span struct {
	Low  string `json:"low"`
	High string `json:"high"`
}

// Spans are in order, and do not touch.
type Spans []Span

// maxSpans keeps a record of many loads small.
const maxSpans = 32

// Union returns the values of either. If those are too scattered, it also has some between them.
func (s Spans) Union(other Spans) (union Spans) {
	all := slices.Concat(s, other)
	slices.SortFunc(all, func(a, b Span) int { return cmp.Compare(a.Low, b.Low) })
	for _, span := range all {
		last := len(union) - 1
		if last >= 0 && (span.Low <= union[last].High || len(union) == maxSpans) {
			union[last].High = max(union[last].High, span.High)
		} else {
			union = append(union, span)
		}
	}
	return union
}

// Intersection returns the values of both.
func (s Spans) Intersection(other Spans) (common Spans) {
	for _, a := range s {
		for _, b := range other {
			both := Span{Low: max(a.Low, b.Low), High: min(a.High, b.High)}
			if both.Low < both.High {
				common = append(common, both)
			}
		}
	}
	return common
}

// Disjoint reports whether no row can lie in both regions. A nil region holds all rows.
func (r *Region) Disjoint(other *Region) bool {
	if r == nil || other == nil {
		return false
	}
	for name, own := range r.Spans {
		others, isBounded := other.Spans[name]
		if isBounded && len(own.Intersection(others)) == 0 {
			return true
		}
	}
	return false
}

// Equal reports whether both regions are known to stand for the same rows.
func (r *Region) Equal(other *Region) bool {
	return r != nil && other != nil && r.Digest != "" && r.Digest == other.Digest
}

// Union returns a region that holds the rows of both.
func (r *Region) Union(other *Region) *Region {
	if r == nil || other == nil {
		return nil
	}
	union := &Region{Spans: map[string]Spans{}}
	for name, own := range r.Spans {
		if others, isBounded := other.Spans[name]; isBounded {
			union.Spans[name] = own.Union(others)
		}
	}
	return union
}
