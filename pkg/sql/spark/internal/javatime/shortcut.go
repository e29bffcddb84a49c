package javatime

import (
	"fmt"
	"regexp"
	"strings"
)

// Shortcut lets DuckDB read the usual texts of a pattern. Where a text matches Guard in full and strptime reads it by
// Format, the time is the one that Parse gives. Every other text needs Parse.
type Shortcut struct {
	Guard, Format string
	UTC           bool // the guard admits only texts that say they are in UTC
}

type strptimeField struct{ guard, format string }

var strptimeFields = map[string]strptimeField{
	"yyyy": {`\d{4}`, "%Y"}, "y": {`\d{4}`, "%Y"}, "yy": {`[0-5]\d`, "%y"},
	"MM": {`\d\d`, "%m"}, "M": {`\d\d?`, "%m"}, "dd": {`\d\d`, "%d"}, "d": {`\d\d?`, "%d"},
	"MMM": {`[A-Za-z]{3}`, "%b"}, "MMMM": {`[A-Za-z]+`, "%B"},
	"HH": {`\d\d`, "%H"}, "H": {`\d\d?`, "%H"}, "hh": {`\d\d`, "%I"}, "h": {`\d\d?`, "%I"}, "a": {`[AP]M`, "%p"},
	"mm": {`\d\d`, "%M"}, "m": {`\d\d?`, "%M"}, "ss": {`\d\d`, "%S"}, "s": {`\d\d?`, "%S"},
}

// Shortcut returns false for a pattern that has none.
func (p *Parser) Shortcut() (Shortcut, bool) {
	var shortcut Shortcut
	seen := map[byte]bool{}
	for i, e := range p.elements {
		field, known := e.strptime()
		if !known || seen[e.letter] || i > 0 && !separable(p.elements[i-1], e) {
			return Shortcut{}, false
		}
		seen[e.letter] = e.letter != literal
		shortcut.Guard += field.guard
		shortcut.Format += field.format
	}
	shortcut.UTC = seen['X']
	twelveHours := seen['h'] == seen['a'] && (!seen['h'] || !seen['H'])
	return shortcut, seen['y'] && twelveHours
}

func (e element) strptime() (strptimeField, bool) {
	switch e.letter {
	case literal:
		plain := !strings.ContainsAny(e.text, "%0123456789\x00")
		return strptimeField{regexp.QuoteMeta(e.text), e.text}, plain
	case 'S':
		return strptimeField{fmt.Sprintf(`\d{1,%d}`, min(e.count, 6)), "%f"}, true
	case 'X':
		return strptimeField{"Z", "Z"}, true
	}
	field, known := strptimeFields[e.String()]
	return field, known
}

// separable reports whether Java and strptime agree on where one element ends and the next begins.
func separable(first, second element) bool {
	_, firstMost := first.widths()
	secondLeast, secondMost := second.widths()
	if firstMost == 0 || secondMost == 0 {
		return first.String() != "MMMM" || second.letter == literal && !isLetter(second.text[0]) || secondMost > 0
	}
	return secondLeast == 2 && secondMost == 2 && first.letter != 'S' && first.count > 1
}
