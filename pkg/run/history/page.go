package history

import (
	"maps"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/contracts/api/refusal"
	"github.com/millrace-etl/millrace/pkg/platform/suggest"
)

// Orders are the ways in which a listing can be sorted, by name.
type Orders[T any] map[string]func(a, b *T) int

// Named finds an order, which a - before its name reverses. tie decides between equals, so that pages
// neither overlap nor leave gaps.
func (o Orders[T]) Named(sort string, tie func(a, b *T) int) (func(a, b *T) int, error) {
	name, descending := strings.CutPrefix(sort, "-")
	order, known := o[name]
	if !known {
		return nil, refusal.Invalidf("cannot sort by %q%s", name, suggest.Hint(name, slices.Sorted(maps.Keys(o))))
	}
	return func(a, b *T) int {
		if descending {
			a, b = b, a
		}
		if sign := order(a, b); sign != 0 {
			return sign
		}
		return tie(a, b)
	}, nil
}

// Page sorts the matches and copies one page of them.
func Page[T any](matches []*T, order func(a, b *T) int, paging contracts.Paging) ([]T, error) {
	if paging.Limit < 1 || paging.Limit > contracts.MaxPage || paging.Offset < 0 {
		return nil, refusal.Invalidf("the limit is a number from 1 to %d, and the offset one from 0", contracts.MaxPage)
	}
	slices.SortFunc(matches, order)
	matches = matches[min(paging.Offset, len(matches)):]
	page := make([]T, min(paging.Limit, len(matches)))
	for i := range page {
		page[i] = *matches[i]
	}
	return page, nil
}

// OneOf refuses a filter's value that is neither empty nor known.
func OneOf(filter, value string, known ...string) error {
	if value == "" || slices.Contains(known, value) {
		return nil
	}
	return refusal.Invalidf("unknown %s %q%s", filter, value, suggest.Hint(value, known))
}

// Finder returns a test of whether each word of a search is in one of some texts, whatever its case.
func Finder(search string) func(texts ...string) bool {
	words := strings.Fields(strings.ToLower(search))
	return func(texts ...string) bool {
		for _, word := range words {
			holds := func(text string) bool { return strings.Contains(strings.ToLower(text), word) }
			if !slices.ContainsFunc(texts, holds) {
				return false
			}
		}
		return true
	}
}
