// Package javaregex runs Java's regular expressions: as RE2, which DuckDB has, wherever that gives
// Java's answer, and else on a backtracking engine.
package javaregex

import (
	"errors"
	"fmt"
	"regexp"
	"regexp/syntax"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/dlclark/regexp2"
)

const (
	maxLength = 64 << 10
	maxDepth  = 100
	maxSize   = 200_000 // spans of characters in all of a pattern's classes
	// maxRE2Size keeps a pattern, with its repetitions written out, within the memory that DuckDB gives RE2.
	maxRE2Size = 20_000
	matchLimit = 10 * time.Second
)

// Pattern is a compiled expression. It is safe for concurrent use.
type Pattern struct {
	// RE2 is the same pattern for DuckDB, or empty if there is none.
	RE2 string
	// DiffersOn, unless empty, is an RE2 pattern that finds the texts on which RE2 must not be used.
	DiffersOn string
	// MayBeEmpty means that a match can have no characters. Engines go on from such a match differently.
	MayBeEmpty bool
	// LooksBack means that RE2 has ^ or \b, which depend on the text before a match.
	LooksBack bool
	// Literal is the only text that matches, if there is one.
	Literal string
	Groups  int

	names  map[string]int
	engine *regexp2.Regexp
}

// Compile reads a pattern in Java's syntax.
func Compile(pattern string) (Pattern, error) {
	if len(pattern) > maxLength || !utf8.ValidString(pattern) {
		return Pattern{}, fmt.Errorf("a pattern must be text of at most %d bytes", maxLength)
	}
	p := parser{rest: unquote(pattern), names: map[string]int{}}
	whole := p.alternatives()
	if p.rest != "" {
		p.fail("a ) closes no group")
	}
	if p.err != nil {
		return Pattern{}, fmt.Errorf("pattern %.100q: %w", pattern, p.err)
	}
	engine, err := regexp2.Compile(whole.backtracking, regexp2.None)
	if err != nil {
		return Pattern{}, fmt.Errorf("pattern %.100q has a repetition or a reference that is not valid", pattern)
	}
	engine.MatchTimeout = matchLimit
	compiled := Pattern{MayBeEmpty: whole.mayBeEmpty, Groups: p.groups, names: p.names, engine: engine}
	if !p.backtracks {
		compiled.useRE2(whole.re2)
	}
	if p.differsOn != nil {
		compiled.DiffersOn = p.differsOn.String()
	}
	return compiled, nil
}

var escapeOrQuote = regexp.MustCompile(`(?s)\\Q.*?(?:\\E|\z)|\\.`)

// unquote spells out each character between \Q and \E.
func unquote(pattern string) string {
	return escapeOrQuote.ReplaceAllStringFunc(pattern, func(match string) string {
		quoted, isQuote := strings.CutPrefix(match, `\Q`)
		if !isQuote {
			return match
		}
		var spelled strings.Builder
		for _, r := range strings.TrimSuffix(quoted, `\E`) {
			fmt.Fprintf(&spelled, `\x{%X}`, r)
		}
		return spelled.String()
	})
}

func (p *Pattern) useRE2(pattern string) {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil || expandedSize(parsed) > maxRE2Size {
		return
	}
	p.RE2 = "(?:" + pattern + ")"
	p.LooksBack = strings.Contains(pattern, `\A`) || strings.Contains(strings.ToLower(pattern), `\b`)
	if parsed.Op == syntax.OpLiteral && parsed.Flags&syntax.FoldCase == 0 {
		p.Literal = string(parsed.Rune)
	}
}

func expandedSize(node *syntax.Regexp) int {
	size := 1 + len(node.Rune)
	for _, sub := range node.Sub {
		size += expandedSize(sub)
	}
	return size * max(1, node.Min, node.Max)
}

// Match is one place where a pattern fits. Start and End count characters.
type Match struct {
	Start, End int
	found      *regexp2.Match
}

// Group is what a group captured, or "" if it took no part.
func (m Match) Group(n int) string { return m.found.GroupByNumber(n).String() }

var (
	errSlow = fmt.Errorf("the pattern took over %s on one value; remove its nested repetitions", matchLimit)
	// errHalf is where Java would search again between the two UTF-16 halves of a character, and break it.
	errHalf = errors.New("the pattern matches nothing just before a character such as an emoji, which Spark would " +
		"cut in two; " +
		"make it match at least one character")
)

// Matches reports whether the pattern fits anywhere.
func (p *Pattern) Matches(text []rune) (bool, error) {
	found, err := p.engine.MatchRunes(text)
	if err != nil {
		return false, errSlow
	}
	return found, nil
}

// Find lists the matches from left to right, up to a limit unless that is negative.
func (p *Pattern) Find(text []rune, limit int) ([]Match, error) {
	matches, err := p.find(text, limit)
	for i, m := range matches {
		if m.Start == m.End && i+1 != limit && m.End < len(text) && utf16.RuneLen(text[m.End]) == 2 {
			return nil, errHalf
		}
	}
	return matches, err
}

func (p *Pattern) find(text []rune, limit int) ([]Match, error) {
	var matches []Match
	for from := 0; from <= len(text) && len(matches) != limit; {
		found, err := p.engine.FindRunesMatchStartingAt(text, from)
		if err != nil {
			return nil, errSlow
		}
		if found == nil {
			break
		}
		matches = append(matches, Match{Start: found.Index, End: found.Index + found.Length, found: found})
		from = found.Index + max(found.Length, 1)
	}
	return matches, nil
}

// Split is Java's String.split, except that it keeps empty strings at the end whatever the limit.
func (p *Pattern) Split(runes []rune, limit int) ([]string, error) {
	matches, err := p.Find(runes, -1)
	var parts []string
	from := 0
	for _, m := range matches {
		if m.End > 0 && len(parts)+1 != limit {
			parts = append(parts, string(runes[from:m.Start]))
			from = m.End
		}
	}
	return append(parts, string(runes[from:])), err
}

// Part is text or, when that is empty, a group's number.
type Part struct {
	Text  string
	Group int
}

// Replacement reads Java's syntax for one, in which $1 and ${name} are groups and \ quotes a character.
func (p *Pattern) Replacement(text string) ([]Part, error) {
	var parts []Part
	for reader := (parser{rest: text}); reader.rest != ""; {
		part := Part{Group: -1}
		switch r := reader.next(); {
		case r == '\\' && reader.rest != "":
			part = Part{Text: string(reader.next())}
		case r != '$' && r != '\\':
			part = Part{Text: string(r)}
		case reader.accept("{"):
			if name, rest, closed := strings.Cut(reader.rest, "}"); closed && p.names[name] != 0 {
				part.Group = p.names[name]
				reader.rest = rest
			}
		case reader.rest != "" && reader.rest[0] >= '0' && reader.rest[0] <= '9':
			part.Group, reader.rest = groupNumber(reader.rest, p.Groups)
		}
		if part.Group < 0 || part.Group > p.Groups {
			return nil, fmt.Errorf(`replacement %.100q names a group that the pattern lacks; write \\$ for a dollar sign`, text)
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// Replace replaces every match. A faulty replacement is an error only if there is one.
func (p *Pattern) Replace(text []rune, replacement string) (string, error) {
	find := p.Find
	if replacement == "" { // nothing comes between the halves of a character
		find = p.find
	}
	matches, err := find(text, -1)
	if len(matches) == 0 {
		return string(text), err
	}
	parts, err := p.Replacement(replacement)
	var result strings.Builder
	from := 0
	for _, m := range matches {
		result.WriteString(string(text[from:m.Start]))
		for _, part := range parts {
			if part.Text == "" {
				part.Text = m.Group(part.Group)
			}
			result.WriteString(part.Text)
		}
		from = m.End
	}
	return result.String() + string(text[from:]), err
}
