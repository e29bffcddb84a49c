package jobfile

import (
	"regexp"
	"strings"
)

const (
	quoteIt     = "put the whole value in single quotes"
	misindented = "this line is not in line with the keys or list items above it; check its indentation"
)

// plainSyntaxErrors reword the YAML parser's messages, which speak of its own workings. The first match counts.
var plainSyntaxErrors = []struct {
	parser *regexp.Regexp
	plain  string
}{
	{regexp.MustCompile(`tab character|'\t'`), "this line has a tab; indent with spaces"},
	{regexp.MustCompile(`^mapping key (".*") already defined at \[(\d+):.*`), "the key $1 is on line $2 too; remove one"},
	{regexp.MustCompile(`end character of (\w+)-quoted`), "this $1 quote is never closed; close it"},
	{regexp.MustCompile(`',' or '([\]}])' must|end token '([\]}])'`),
		"a comma or a closing $1$2 is missing before this; if the sign is part of a value, " + quoteIt},
	{regexp.MustCompile(`corresponding to '([\]}])'`), "this $1 closes nothing; remove it, or " + quoteIt},
	{regexp.MustCompile(`escape`), "a backslash in double quotes begins an escape; " + quoteIt + " instead"},
	{regexp.MustCompile(`reserved character|alias|anchor|tag|directive`),
		"a value cannot begin with one of * & ! @ ` %; " + quoteIt},
	{regexp.MustCompile(`is pre-defined`), "the value begins with a quote or a sign, and goes on after it; " + quoteIt},
	{regexp.MustCompile(`sequence entries`), "a list begins on a line of its own; if the dash is text, " + quoteIt},
	{regexp.MustCompile(`non-map value|unexpected key name|implicit line break|delimiter ':'`),
		"this line is not `key: value`, with a space after the colon; " +
			"if it goes on from the line above, indent it further, under `key: |`"},
	{regexp.MustCompile(`value is not allowed`), misindented},
}

// syntaxError says in plain words what the YAML parser refused.
func (f *File) syntaxError(at Position, message string) error {
	at, message = plainSyntaxError(strings.Split(f.Source, "\n"), at, message)
	return f.errorAt(at, "not valid YAML: %s", message)
}

var dashWithoutSpace = regexp.MustCompile(`^ *-\w`)

func plainSyntaxError(lines []string, at Position, message string) (Position, string) {
	if at.Line < 1 || at.Line > len(lines) {
		return at, unexpectedSyntax
	}
	line := lines[at.Line-1]
	switch {
	case dashWithoutSpace.MatchString(line):
		return at, "a list item needs a space after its dash"
	case strings.HasPrefix(message, "mapping value is not allowed"):
		return colonInValue(lines, at)
	case strings.HasPrefix(message, "non-map value") && strings.HasPrefix(strings.TrimSpace(line), "- "):
		return at, misindented
	}
	for _, known := range plainSyntaxErrors {
		if match := known.parser.FindStringSubmatchIndex(message); match != nil {
			return at, string(known.parser.ExpandString(nil, known.plain, message, match))
		}
	}
	return at, unexpectedSyntax
}

const unexpectedSyntax = "this cannot stand here; check the line's indentation, and " + quoteIt + " if it has signs"

// colonInValue explains a value that runs into a colon. If that is not on the value's own line, a later line has been
// indented so far that it counts as a part of the value, and that line is the one to mend.
func colonInValue(lines []string, at Position) (Position, string) {
	for i := at.Line - 1; i < len(lines); i++ {
		text := []rune(lines[i] + " ")
		if i == at.Line-1 {
			text = text[min(max(at.Column-1, 0), len(text)):]
		}
		if !strings.Contains(string(text), ": ") {
			continue
		}
		if i == at.Line-1 {
			break
		}
		return Position{i + 1, len(lines[i]) - len(strings.TrimLeft(lines[i], " ")) + 1}, misindented
	}
	return at, "this value has a colon in it; " + quoteIt
}
