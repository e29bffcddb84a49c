package javaregex

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

type span struct{ low, high rune }

// class is a set of characters, as spans in order that do not touch.
type class []span

func classOf(bounds string) class {
	var c class
	for pair := range slices.Chunk([]rune(bounds), 2) {
		c = append(c, span{pair[0], pair[1]})
	}
	return c.tidy()
}

func tableClass(tables ...*unicode.RangeTable) class {
	var c class
	add := func(low, high, stride rune) {
		if stride == 1 {
			c = append(c, span{low, high})
			return
		}
		for r := low; r <= high; r += stride {
			c = append(c, span{r, r})
		}
	}
	for _, table := range tables {
		for _, r := range table.R16 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
		for _, r := range table.R32 {
			add(rune(r.Lo), rune(r.Hi), rune(r.Stride))
		}
	}
	return c.tidy()
}

func (c class) tidy() class {
	slices.SortFunc(c, func(a, b span) int { return cmp.Compare(a.low, b.low) })
	var merged class
	for _, s := range c {
		if last := len(merged) - 1; last >= 0 && s.low <= merged[last].high+1 {
			merged[last].high = max(merged[last].high, s.high)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (c class) union(other class) class { return slices.Concat(c, other).tidy() }

func (c class) intersect(other class) class { return c.negate().union(other.negate()).negate() }

func (c class) negate() class {
	var rest class
	next := rune(0)
	for _, s := range c {
		if s.low > next {
			rest = append(rest, span{next, s.low - 1})
		}
		next = s.high + 1
	}
	if next <= unicode.MaxRune {
		rest = append(rest, span{next, unicode.MaxRune})
	}
	return rest
}

// folded adds the other cases of each letter up to last.
func (s span) folded(last rune) class {
	const lastCased = 0x1E943
	c := class{s}
	for r := s.low; r <= min(s.high, last, lastCased); r++ {
		for other := unicode.SimpleFold(r); other != r; other = unicode.SimpleFold(other) {
			if other <= last {
				c = append(c, span{other, other})
			}
		}
		// Java compares the lower case of the upper case, which is i for all four of these.
		if last > unicode.MaxASCII && (r == 'i' || r == 'I' || s.low == s.high && (r == 'İ' || r == 'ı')) {
			c = append(c, span{'I', 'I'}, span{'i', 'i'}, span{'İ', 'ı'})
		}
	}
	return c.tidy()
}

// String writes the class in the syntax that both engines share.
func (c class) String() string {
	switch {
	case len(c) == 0:
		return `[^\x{0}-\x{10FFFF}]`
	case len(c) == 1 && c[0].low == c[0].high:
		return character(c[0].low)
	}
	var text strings.Builder
	for _, s := range c {
		text.WriteString(character(s.low))
		if s.high > s.low {
			text.WriteString("-" + character(s.high))
		}
	}
	return "[" + text.String() + "]"
}

func character(r rune) string {
	if r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)) {
		return string(r)
	}
	return fmt.Sprintf(`\x{%X}`, r)
}

var (
	lineEnds = classOf("\n\n\r\r\u0085\u0085\u2028\u2029")
	// shorthands are \d and its like, which know only ASCII's digits, letters and spaces.
	shorthands = map[rune]class{
		'd': classOf("09"), 'w': classOf("09AZaz__"), 's': classOf("\t\r  "), 'v': lineEnds.union(classOf("\v\f")),
		'h': classOf("\t\t  \u00a0\u00a0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f\u3000\u3000"),
	}
	posixClasses = map[string]string{
		"Lower": "az", "Upper": "AZ", "ASCII": "\x00\x7f", "Alpha": "AZaz", "Digit": "09", "Alnum": "09AZaz",
		"Punct": "!/:@[`{~", "Graph": "!~", "Print": " ~", "Blank": "\t\t  ", "Cntrl": "\x00\x1f\x7f\x7f",
		"XDigit": "09AFaf", "Space": "\t\r  ",
	}
	properties = map[string][]*unicode.RangeTable{
		"IsAlphabetic": {unicode.L, unicode.Nl, unicode.Other_Alphabetic}, "IsLetter": {unicode.L},
		"IsDigit": {unicode.Nd}, "IsPunctuation": {unicode.P}, "IsWhite_Space": {unicode.White_Space},
		"IsWhiteSpace": {unicode.White_Space}, "IsControl": {unicode.Cc},
	}
)

// namedClass is \p{name}.
func namedClass(name string, ignoreCase bool) (class, bool) {
	bare := strings.TrimPrefix(name, "Is")
	switch {
	case ignoreCase && (name == "Lower" || name == "Upper"):
		return classOf(posixClasses["Alpha"]), true
	case ignoreCase && (bare == "Lu" || bare == "Ll" || bare == "Lt"):
		return tableClass(unicode.Lu, unicode.Ll, unicode.Lt), true
	case posixClasses[name] != "":
		return classOf(posixClasses[name]), true
	case properties[name] != nil:
		return tableClass(properties[name]...), true
	case unicode.Categories[bare] != nil:
		return tableClass(unicode.Categories[bare]), true
	case bare != name && unicode.Scripts[bare] != nil:
		return tableClass(unicode.Scripts[bare]), true
	}
	return nil, false
}
