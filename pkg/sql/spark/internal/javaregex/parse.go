package javaregex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// piece is a part of a pattern, written for each engine.
type piece struct {
	re2, backtracking string
	mayBeEmpty        bool
}

func shared(text string, mayBeEmpty bool) piece { return piece{text, text, mayBeEmpty} }

func (p piece) within(before, after string) piece {
	return piece{before + p.re2 + after, before + p.backtracking + after, p.mayBeEmpty}
}

func join(pieces []piece, separator string) piece {
	re2 := make([]string, len(pieces))
	backtracking := make([]string, len(pieces))
	for i, p := range pieces {
		re2[i], backtracking[i] = p.re2, p.backtracking
	}
	return piece{re2: strings.Join(re2, separator), backtracking: strings.Join(backtracking, separator)}
}

type flags struct{ ignoreCase, unicodeCase, dotAll, multiline bool }

// parser rewrites Java's syntax with every class and flag spelled out, so that no engine's own reading counts.
type parser struct {
	rest   string
	flags  flags
	depth  int
	size   int // of the classes written so far
	groups int
	names  map[string]int
	err    error

	backtracks bool  // RE2 cannot run the pattern
	differsOn  class // RE2 may differ on text with one of these
}

func (p *parser) fail(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
	p.rest = ""
}

func (p *parser) accept(prefix string) bool {
	rest, found := strings.CutPrefix(p.rest, prefix)
	p.rest = rest
	return found
}

// take consumes what an anchored expression matches, and returns its groups or nil.
func (p *parser) take(syntax *regexp.Regexp) []string {
	match := syntax.FindStringSubmatch(p.rest)
	if match != nil {
		p.rest = p.rest[len(match[0]):]
	}
	return match
}

func (p *parser) next() rune {
	for _, r := range p.rest {
		p.rest = p.rest[len(string(r)):]
		return r
	}
	p.fail("it ends too early")
	return 0
}

func (p *parser) deeper() {
	p.depth++
	if p.depth > maxDepth {
		p.fail("it nests more than %d deep", maxDepth)
	}
}

func (p *parser) alternatives() piece {
	choices := []piece{p.sequence()}
	for p.accept("|") {
		choices = append(choices, p.sequence())
	}
	result := join(choices, "|")
	for _, choice := range choices {
		result.mayBeEmpty = result.mayBeEmpty || choice.mayBeEmpty
	}
	return result
}

func (p *parser) sequence() piece {
	var parts []piece
	mayBeEmpty := true
	for p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')' {
		part := p.quantified(p.atom())
		parts = append(parts, part)
		mayBeEmpty = mayBeEmpty && part.mayBeEmpty
	}
	result := join(parts, "")
	result.mayBeEmpty = mayBeEmpty
	return result
}

var (
	quantifierSyntax = regexp.MustCompile(`^([*+?]|\{(\d+)(?:,\d*)?\})([?+]?)`)
	flagSyntax       = regexp.MustCompile(`^\?([a-zA-Z]*)(?:-([a-zA-Z]*))?([:)])`)
	lookSyntax       = regexp.MustCompile(`^\?(?:<?[=!]|>)`)
	nameSyntax       = regexp.MustCompile(`^\??<([a-zA-Z][a-zA-Z0-9]*)>`)
)

func (p *parser) quantified(atom piece) piece {
	match := p.take(quantifierSyntax)
	if match == nil {
		return atom
	}
	// The engines disagree on what a repeated group captures when it matches nothing.
	p.backtracks = p.backtracks || atom.mayBeEmpty && match[1] != "?"
	least, _ := strconv.Atoi(match[2])
	atom.mayBeEmpty = atom.mayBeEmpty || match[1] != "+" && least == 0
	if match[3] == "+" {
		p.backtracks = true
		return atom.within("(?>(?:", ")"+match[1]+")")
	}
	return atom.within("(?:", ")"+match[0])
}

func (p *parser) atom() piece {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return p.oneOf(p.class())
	case '\\':
		return p.escape()
	case '.':
		if p.flags.dotAll {
			return p.oneOf(class{}.negate())
		}
		return p.oneOf(lineEnds.negate())
	case '^':
		if !p.flags.multiline {
			return shared(`\A`, true)
		}
		p.backtracks = true
		return shared(`(?:(?:\A|(?<=`+lineEnds.String()+`))`+outsideCRLF+`(?!\z))`, true)
	case '$':
		return p.end(p.flags.multiline)
	case '*', '+', '?', '{':
		p.fail(`%c has nothing to repeat; write \\%[1]c for the character itself`, r)
		return piece{}
	default:
		return p.oneOf(p.cased(span{r, r}))
	}
}

func (p *parser) oneOf(c class) piece {
	p.size += len(c)
	if p.size > maxSize {
		p.fail("its character classes are too large")
	}
	return shared(c.String(), false)
}

const outsideCRLF = `(?!(?<=\r)\n)`

// end is $, which also matches before a final line break.
func (p *parser) end(multiline bool) piece {
	p.differsOn = p.differsOn.union(lineEnds)
	ahead := `(?:\r\n|` + lineEnds.String() + `)?\z`
	if multiline {
		ahead = lineEnds.String() + `|\z`
	}
	return piece{`\z`, `(?:` + outsideCRLF + `(?=` + ahead + `))`, true}
}

func (p *parser) cased(s span) class {
	switch {
	case !p.flags.ignoreCase:
		return class{s}
	case p.flags.unicodeCase:
		return s.folded(unicode.MaxRune)
	}
	return s.folded(unicode.MaxASCII)
}

func (p *parser) group() piece {
	outer := p.flags
	opening := "("
	isLook := false
	if look := p.take(lookSyntax); look != nil {
		p.backtracks = true
		opening = "(" + look[0]
		isLook = look[0] != "?>"
	} else if set := p.take(flagSyntax); set != nil {
		p.setFlags(set[1], true)
		p.setFlags(set[2], false)
		if set[3] == ")" {
			if quantifierSyntax.MatchString(p.rest) {
				p.fail("flags cannot be repeated")
			}
			return shared("", true)
		}
		opening = "(?:"
	} else {
		p.groups++
		if strings.HasPrefix(p.rest, "?") {
			p.nameGroup()
		}
	}
	p.deeper()
	body := p.alternatives().within(opening, ")")
	if !p.accept(")") {
		p.fail("a group is not closed")
	}
	p.depth--
	p.flags = outer
	body.mayBeEmpty = body.mayBeEmpty || isLook
	return body
}

func (p *parser) nameGroup() {
	name := p.take(nameSyntax)
	if name == nil || p.names[name[1]] != 0 {
		p.fail("a group needs a name of its own, as in (?<year>…)")
		return
	}
	p.names[name[1]] = p.groups
}

func (p *parser) setFlags(letters string, on bool) {
	known := map[rune]*bool{
		'i': &p.flags.ignoreCase, 'u': &p.flags.unicodeCase, 's': &p.flags.dotAll, 'm': &p.flags.multiline,
	}
	for _, letter := range letters {
		if known[letter] == nil {
			p.fail("the flag %c is not supported; i, m, s and u are", letter)
			return
		}
		*known[letter] = on
	}
}
