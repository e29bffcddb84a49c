// Package jsonrows reads JSON and JSON Lines as rows, keeping numbers as they are written.
package jsonrows

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/millrace-etl/millrace/pkg/format/scan/internal/input"
)

type kind uint8

const (
	null kind = iota
	literal
	plainString
	escapedString
	array
	object
)

// node is a value. An array's items follow it, and so do an object's keys and values, by turns.
type node struct {
	kind       kind
	start, end int32 // in the data
	next       int32 // the node after all that this one holds
}

// parser holds one record at a time.
type parser struct {
	data   []byte
	at     int
	nodes  []node
	text   []byte // the last unescaped string
	hashes []uint64
}

var errCutShort = errors.New("the record is incomplete: it ends in the middle of a value")

func isSpace(c byte) bool { return c == ' ' || c == '\n' || c == '\r' || c == '\t' }

func skipSpace(data []byte, at int) int {
	for at < len(data) && isSpace(data[at]) {
		at++
	}
	return at
}

// peek returns the next byte that is not a space, or 0.
func (p *parser) peek() byte {
	p.at = skipSpace(p.data, p.at)
	if p.at < len(p.data) {
		return p.data[p.at]
	}
	return 0
}

func (p *parser) expected(what string) error {
	if p.at >= len(p.data) {
		return errCutShort
	}
	found, _ := utf8.DecodeRune(p.data[p.at:])
	return fmt.Errorf("this is not valid JSON: %q stands where %s should", found, what)
}

func (p *parser) value(depth int) (err error) {
	first := p.peek()
	self := len(p.nodes)
	p.nodes = append(p.nodes, node{start: int32(p.at)})
	var k kind
	switch first {
	case '{':
		k = object
		err = p.members(depth, '}')
	case '[':
		k = array
		err = p.members(depth, ']')
	case '"':
		k, err = p.quoted()
	default:
		k, err = p.word()
	}
	n := &p.nodes[self]
	n.kind = k
	n.end = int32(p.at)
	n.next = int32(len(p.nodes))
	return err
}

func (p *parser) members(depth int, closer byte) error {
	if depth > input.MaxNesting {
		return input.ErrNesting
	}
	p.at++
	if p.peek() == closer {
		p.at++
		return nil
	}
	for {
		if closer == '}' {
			if err := p.key(); err != nil {
				return err
			}
		}
		if err := p.value(depth + 1); err != nil {
			return err
		}
		next := p.peek()
		if next != ',' && next != closer {
			return p.expected("a comma or " + string(closer))
		}
		p.at++
		if next == closer {
			return nil
		}
	}
}

func (p *parser) key() error {
	if p.peek() != '"' {
		return p.expected("a key in double quotes")
	}
	if err := p.value(0); err != nil {
		return err
	}
	if p.peek() != ':' {
		return p.expected("a colon")
	}
	p.at++
	return nil
}

func (p *parser) quoted() (kind, error) {
	data := p.data
	k := plainString
	for at := p.at + 1; at < len(data); at++ {
		c := data[at]
		switch {
		case c > '\\':
		case c == '"':
			p.at = at + 1
			return k, nil
		case c == '\\':
			_, size := escape(data[at:])
			if size == 0 {
				p.at = at
				return k, fmt.Errorf("this is not valid JSON: %q does not start with an escape that stands for a character",
					data[at:min(at+6, len(data))])
			}
			at += size - 1
			k = escapedString
		case c == '\n' || c == '\r':
			p.at = at
			return k, errCutShort
		}
	}
	p.at = len(data)
	return k, errCutShort
}

// escape reads the one at the start of text. Its size is 0 if it is not valid, as half a surrogate pair is not.
func escape(text []byte) (r rune, size int) {
	if len(text) < 2 {
		return 0, 0
	}
	if at := bytes.IndexByte([]byte(`"\/bfnrt`), text[1]); at >= 0 {
		return rune("\"\\/\b\f\n\r\t"[at]), 2
	}
	r = hexEscape(text)
	if r < 0 {
		return 0, 0
	}
	if !utf16.IsSurrogate(r) {
		return r, 6
	}
	r = utf16.DecodeRune(r, hexEscape(text[6:]))
	if r == utf8.RuneError {
		return 0, 0
	}
	return r, 12
}

func hexEscape(text []byte) rune {
	if len(text) >= 6 && text[0] == '\\' && text[1] == 'u' {
		if code, err := strconv.ParseUint(string(text[2:6]), 16, 16); err == nil {
			return rune(code)
		}
	}
	return -1
}

// words include those that Python and Spark write for numbers that are not finite.
var words = []string{"null", "true", "false", "NaN", "Infinity", "-Infinity"}

func (p *parser) word() (kind, error) {
	rest := p.data[p.at:]
	if size := numberSize(rest); size > 0 {
		p.at += size
		return literal, nil
	}
	for i, word := range words {
		if len(rest) >= len(word) && string(rest[:len(word)]) == word {
			p.at += len(word)
			return min(kind(i), literal), nil
		}
	}
	return null, p.expected("a value")
}

func numberSize(text []byte) (at int) {
	take := func(a, b byte) bool {
		found := at < len(text) && (text[at] == a || text[at] == b)
		if found {
			at++
		}
		return found
	}
	digits := func() bool {
		from := at
		for at < len(text) && text[at]-'0' < 10 {
			at++
		}
		return at > from
	}
	take('-', '-')
	if !take('0', '0') && !digits() || take('.', '.') && !digits() {
		return 0
	}
	if take('e', 'E') {
		take('+', '-')
		if !digits() {
			return 0
		}
	}
	return at
}

func (p *parser) raw(n int32) []byte { return p.data[p.nodes[n].start:p.nodes[n].end] }

// content is a string's text, or any other value as written. It holds until the next call.
func (p *parser) content(n int32) []byte {
	raw := p.raw(n)
	k := p.nodes[n].kind
	if k != plainString && k != escapedString {
		return raw
	}
	raw = raw[1 : len(raw)-1]
	if k == plainString {
		return raw
	}
	p.text = p.text[:0]
	for {
		at := bytes.IndexByte(raw, '\\')
		if at < 0 {
			p.text = append(p.text, raw...)
			return p.text
		}
		r, size := escape(raw[at:])
		p.text = utf8.AppendRune(append(p.text, raw[:at]...), r)
		raw = raw[at+size:]
	}
}
