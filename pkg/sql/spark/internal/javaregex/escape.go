package javaregex

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode"
)

// Java's \b, unlike its \w, knows the letters and digits of every script, and their accents.
const (
	wordBefore = `(?<=_|[\p{L}\p{Nd}]\p{Mn}*)`
	wordAfter  = `(?=[_\p{L}\p{Nd}]|(?<=[\p{L}\p{Nd}]\p{Mn}*)\p{Mn})`
	boundary   = `(?:` + wordBefore + `(?!` + wordAfter + `)|(?!` + wordBefore + `)` + wordAfter + `)`
)

func (p *parser) escape() piece {
	switch {
	case p.accept("b"):
		p.differsOn = p.differsOn.union(classOf(posixClasses["ASCII"]).negate())
		return piece{`\b`, boundary, true}
	case p.accept("B"):
		p.differsOn = p.differsOn.union(classOf(posixClasses["ASCII"]).negate())
		return piece{`\B`, `(?!` + boundary + `)`, true}
	case p.accept("A"):
		return shared(`\A`, true)
	case p.accept("z"):
		return shared(`\z`, true)
	case p.accept("Z"):
		return p.end(false)
	case p.accept("R"):
		return shared(`(?:\r\n|`+shorthands['v'].String()+`)`, false)
	case p.accept("k"):
		if name := p.take(nameSyntax); name != nil && p.names[name[1]] != 0 {
			return p.reference(p.names[name[1]])
		}
		p.fail(`\\k needs the name of an earlier group`)
	case p.rest != "" && p.rest[0] >= '1' && p.rest[0] <= '9':
		var group int
		group, p.rest = groupNumber(p.rest, p.groups)
		return p.reference(group)
	}
	if c, isClass := p.classEscape(); isClass {
		return p.oneOf(c)
	}
	r := p.characterEscape()
	return p.oneOf(p.cased(span{r, r}))
}

// groupNumber reads one digit, and more while they still name a group.
func groupNumber(text string, groups int) (int, string) {
	group := int(text[0] - '0')
	for text = text[1:]; text != "" && text[0] >= '0' && text[0] <= '9' &&
		group*10+int(text[0]-'0') <= groups; text = text[1:] {
		group = group*10 + int(text[0]-'0')
	}
	return group, text
}

func (p *parser) reference(group int) piece {
	p.backtracks = true
	if p.flags.ignoreCase {
		return shared(fmt.Sprintf(`(?i:\%d)`, group), true)
	}
	return shared(fmt.Sprintf(`(?:\%d)`, group), true)
}

var (
	propertySyntax = regexp.MustCompile(`^([pP])(?:\{([^}]*)\}|(.))`)
	hexSyntax      = regexp.MustCompile(`^(?:x([[:xdigit:]]{2})|x\{([[:xdigit:]]{1,6})\}|u([[:xdigit:]]{4}))`)
	octalSyntax    = regexp.MustCompile(`^0([0-3][0-7][0-7]|[0-7]{1,2})`)
	controls       = map[rune]rune{'t': '\t', 'n': '\n', 'r': '\r', 'f': '\f', 'a': '\a', 'e': 0x1b}
)

func (p *parser) classEscape() (class, bool) {
	if match := p.take(propertySyntax); match != nil {
		c, known := namedClass(match[2]+match[3], p.flags.ignoreCase)
		if !known {
			p.fail(`the class \\%s is not supported`, match[0])
		}
		if match[1] == "P" {
			return c.negate(), true
		}
		return c, true
	}
	for letter, c := range shorthands {
		if p.accept(string(letter)) {
			return c, true
		}
		if p.accept(string(unicode.ToUpper(letter))) {
			return c.negate(), true
		}
	}
	return nil, false
}

func (p *parser) characterEscape() rune {
	if match := p.take(hexSyntax); match != nil {
		code, _ := strconv.ParseInt(match[1]+match[2]+match[3], 16, 32) // the syntax admits only digits
		if code > unicode.MaxRune || unicode.Is(unicode.Cs, rune(code)) {
			p.fail(`\\%s is not a whole character; write one such as \\x{1F600}`, match[0])
		}
		return rune(code)
	}
	if match := p.take(octalSyntax); match != nil {
		code, _ := strconv.ParseInt(match[1], 8, 32)
		return rune(code)
	}
	r := p.next()
	switch {
	case controls[r] != 0:
		return controls[r]
	case r == 'c':
		return p.next() ^ 64
	case r < unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r)):
		p.fail(`the escape \\%c is not supported`, r)
	}
	return r
}

// class reads what follows [.
func (p *parser) class() class {
	p.deeper()
	negated := p.accept("^")
	result := p.classItems()
	for p.accept("&&") {
		if strings.HasPrefix(p.rest, "]") || strings.HasPrefix(p.rest, "&") {
			p.fail("&& needs a class on each side")
		}
		result = result.intersect(p.classItems())
	}
	if !p.accept("]") {
		p.fail("a character class is not closed")
	}
	p.depth--
	if negated {
		return result.negate()
	}
	return result
}

func (p *parser) classItems() class {
	var items class
	for first := true; p.rest != "" && (first || p.rest[0] != ']') && !strings.HasPrefix(p.rest, "&&"); first = false {
		item := p.classItem()
		items = append(items, item...)
		if len(items) > maxSize {
			p.fail("its character classes are too large")
		}
	}
	return items.tidy()
}

func (p *parser) classItem() class {
	low := p.next()
	switch low {
	case '[':
		return p.class()
	case '\\':
		if c, isClass := p.classEscape(); isClass {
			return c
		}
		low = p.characterEscape()
	}
	high := low
	if !strings.HasPrefix(p.rest, "-]") && !strings.HasPrefix(p.rest, "-[") && p.accept("-") {
		high = p.next()
		if high == '\\' {
			high = p.characterEscape()
		}
	}
	if high < low {
		p.fail("a range of characters runs backwards")
		return nil
	}
	return p.cased(span{low, high})
}
