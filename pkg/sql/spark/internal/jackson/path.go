package jackson

import (
	"regexp"
	"strconv"
	"strings"
)

// Path is a path of get_json_object, such as $.items[*].sku.
type Path []step

type step struct {
	key   string
	index int // or one of the two below
}

const (
	byKey     = -1
	everyItem = -2
)

var stepSyntax = regexp.MustCompile(`^(?:\.\s*([^.\[\s][^.\[]*)|\s*\['\s*([^'\s][^']*)'\]|\[\s*(\d+)\]|\[(\*)\])`)

// ParsePath is false for a path that can match nothing.
func ParsePath(text string) (Path, bool) {
	text, valid := strings.CutPrefix(text, "$")
	var path Path
	for valid && text != "" {
		parts := stepSyntax.FindStringSubmatch(text)
		if parts == nil || strings.HasPrefix(parts[1], "*") || parts[2] == "*" {
			return nil, false
		}
		next := step{key: parts[1] + parts[2], index: byKey}
		if parts[3] != "" {
			next.index, _ = strconv.Atoi(parts[3]) // the largest if too large
		} else if parts[4] != "" {
			next.index = everyItem
		}
		path = append(path, next)
		text = text[len(parts[0]):]
	}
	return path, valid
}

// style is how a match is written: a lone string has no quotes, and [*][*] merges the arrays that it finds.
type style int

const (
	raw style = iota
	quoted
	flattened
)

// search collects the JSON of the values that a path finds.
type search struct {
	found   []string
	toBytes bool
}

// Find gives what the path leads to in a document. It is false for no match, and for a malformed document.
func (p Path) Find(document string) (string, bool) {
	v, valid := (&parser{Leniency: Lenient, rest: document, along: p}).document()
	if !valid {
		return "", false
	}
	s := search{toBytes: true}
	matched := s.walk(v, p, raw)
	return strings.Join(s.found, " "), matched
}

func (p Path) startsWithEvery() bool { return len(p) > 0 && p[0].index == everyItem }

func (s *search) walk(v Value, path Path, how style) bool {
	switch {
	case len(path) == 0 && v.Kind == Array && how == flattened:
		return s.walkItems(v, path, how) > 0
	case len(path) == 0 && v.Kind == String && how == raw:
		s.found = append(s.found, v.Text)
		return true
	case len(path) == 0:
		s.found = append(s.found, v.copied(s.toBytes))
		return true
	case path[0].index == byKey:
		for _, member := range v.Items {
			if v.Kind == Object && member.Key == path[0].key && member.Kind != Null && s.walk(member, path[1:], how) {
				return true
			}
		}
		return false
	case v.Kind != Array || path[0].index >= len(v.Items):
		return false
	case path.startsWithEvery():
		return s.walkEvery(v, path[1:], how)
	case path[1:].startsWithEvery():
		how = quoted
	}
	return s.walk(v.Items[path[0].index], path[1:], how)
}

func (s *search) walkItems(v Value, path Path, how style) int {
	matches := 0
	for _, item := range v.Items {
		if s.walk(item, path, how) {
			matches++
		}
	}
	return matches
}

// walkEvery gathers the matches in an array, which the first [*] of a path drops if it has only one.
func (s *search) walkEvery(v Value, rest Path, how style) bool {
	inner := search{toBytes: s.toBytes}
	alwaysArray := true
	switch {
	case rest.startsWithEvery():
		rest, how = rest[1:], flattened
	case how != quoted:
		inner.toBytes = false
		alwaysArray = false
		how = max(how, quoted)
	}
	matches := inner.walkItems(v, rest, how)
	switch items := strings.Join(inner.found, ","); {
	case alwaysArray || matches > 1:
		s.found = append(s.found, "["+items+"]")
	case matches == 1:
		s.found = append(s.found, items)
	}
	return matches > 0
}
