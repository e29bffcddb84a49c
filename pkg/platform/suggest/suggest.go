// Package suggest finds the name that a user most likely meant.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidate closest to name, or "" when none is close.
func Nearest(name string, candidates []string) string {
	best := ""
	limit := max(2, len(name)/3) + 1
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); gap >= limit || -gap >= limit {
			continue
		}
		if distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); distance < limit {
			best = candidate
			limit = distance
		}
	}
	return best
}

// Hint is the tail of an error about an unknown name: the nearest candidate, or else the first few.
func Hint(name string, candidates []string) string {
	const shown = 12
	nearest := Nearest(name, candidates)
	switch {
	case nearest != "":
		return fmt.Sprintf("; did you mean %q?", nearest)
	case len(candidates) == 0:
		return ""
	case len(candidates) > shown:
		return fmt.Sprintf("; choose from %s and %d more", strings.Join(candidates[:shown], ", "), len(candidates)-shown)
	default:
		return "; choose from " + strings.Join(candidates, ", ")
	}
}
