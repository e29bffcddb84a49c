package bookmark

import (
	"context"
	"errors"
	"slices"

	"github.com/millrace-etl/millrace/contracts"
)

// otherPositions returns the positions, apart from the one that a read begins at, whose rows its targets may hold.
// Giving an upsert its rows again does not remove the keys that it got from those, so a read with deletes needs them.
func (r Run) otherPositions(
	ctx context.Context, read int, standings []standing, from *contracts.Position,
) (others []contracts.Position, err error) {
	seen := []string{"", stampOf(from)}
	for _, s := range standings {
		if s.target.empty() {
			continue
		}
		doubtful := slices.DeleteFunc(s.target.undecided(read, s.Nth, s.bookmark), func(b *bookmark) bool {
			return !b.deduced
		})
		for _, b := range append(doubtful, s.bookmark) {
			if slices.Contains(seen, b.stamp()) {
				continue
			}
			position, err := r.download(ctx, read, s.target, b)
			if errors.Is(err, errLostEntry) && !b.done { // A load stores all its entries before it publishes.
				continue
			}
			if err != nil {
				return nil, err
			}
			seen = append(seen, b.stamp())
			others = append(others, *position)
		}
	}
	return others, nil
}

// hasOthers reports whether any bookmark counts but the given one.
func (t *target) hasOthers(own *bookmark) bool {
	return slices.ContainsFunc(t.bookmarks, func(b *bookmark) bool { return b != own && t.counts(b) })
}
