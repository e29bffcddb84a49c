package secret

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/contracts"
)

var references = regexp.MustCompile(mark + `([A-Za-z0-9_-]+)` + mark)

// NamedBy lists the secrets that a step of a filled job refers to.
func NamedBy(step contracts.Step) (names []string) {
	text, _ := json.Marshal(contracts.Step{Read: step.Read, Exec: step.Exec}) // It holds nothing that cannot be encoded.
	for _, reference := range references.FindAllSubmatch(text, -1) {
		names = append(names, string(reference[1]))
	}
	return names
}

// HideFor is HideAll, and also hides the short secrets that a job names, wherever one stands as a word of its own.
// A match of another job's "42" would be a coincidence, and so would the "42" in "1428".
func (k *Keeper) HideFor(job contracts.Job) *Keeper {
	for _, step := range job.Steps {
		for _, name := range NamedBy(step) {
			// A secret that cannot be looked up was never sent, so no row can repeat it.
			value, err := k.lookUp(name)
			if err == nil && len(value) < shortestInRows && strings.TrimSpace(value) != "" {
				k.words = append(k.words, escaped(value)...)
			}
		}
	}
	slices.Sort(k.words)
	k.words = slices.Compact(k.words)
	slices.Reverse(k.words) // A word then comes before its own prefixes.
	return k.HideAll()
}

func maskWord(text, word string) string {
	var masked strings.Builder
	done, from := 0, 0
	for {
		found := strings.Index(text[from:], word)
		if found < 0 {
			return masked.String() + text[done:]
		}
		start := from + found
		end := from + found + len(word)
		from = start + 1
		standsAlone := !joined(text[:start], word) && !joined(word, text[end:])
		if standsAlone && !strings.HasPrefix(text[max(start-1, 0):], Mask) {
			masked.WriteString(text[done:start] + Mask)
			done = end
			from = end
		}
	}
}

// endsInEscape matches the likes of %3D, \n and \u003d, whose last character belongs to no word.
var endsInEscape = regexp.MustCompile(`(%[0-9A-Fa-f]{2}|\\[nrt]|\\u[0-9A-Fa-f]{4})$`)

// joined reports whether one word runs on from the left text into the right.
func joined(left, right string) bool {
	last, _ := utf8.DecodeLastRuneInString(left)
	first, _ := utf8.DecodeRuneInString(right)
	inWord := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
	return inWord(last) && inWord(first) && !endsInEscape.MatchString(left[max(len(left)-len(`\u003d`), 0):])
}
