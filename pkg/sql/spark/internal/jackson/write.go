package jackson

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode/utf16"

	"github.com/millrace-etl/millrace/pkg/sql/spark/internal/javatext"
)

// writer writes compact JSON. Jackson escapes the characters past U+FFFF when it writes bytes, but not text.
type writer struct {
	strings.Builder
	toBytes bool
	// verbatim keeps numbers as they are, which otherwise go through a double.
	verbatim bool
}

func (w *writer) value(v Value) {
	switch {
	case v.Kind == String:
		w.quote(v.Text)
	case v.Kind == Real && !w.verbatim:
		x, _ := strconv.ParseFloat(v.Text, 64) // infinite if too large
		text := javatext.FormatFloat(x, 64)
		if math.IsInf(x, 0) || math.IsNaN(x) {
			w.quote(text)
		} else {
			w.WriteString(text)
		}
	case v.Kind == Array:
		w.items(v, '[', ']')
	case v.Kind == Object:
		w.items(v, '{', '}')
	case v.Kind == Null:
		w.WriteString("null")
	default:
		w.WriteString(v.Text)
	}
}

func (w *writer) items(v Value, opening, closing byte) {
	w.WriteByte(opening)
	for i, item := range v.Items {
		if i > 0 {
			w.WriteByte(',')
		}
		if v.Kind == Object {
			w.quote(item.Key)
			w.WriteByte(':')
		}
		w.value(item)
	}
	w.WriteByte(closing)
}

func (w *writer) quote(text string) {
	w.WriteByte('"')
	for _, r := range text {
		switch {
		case r > 0xFFFF && w.toBytes:
			high, low := utf16.EncodeRune(r)
			fmt.Fprintf(w, `\u%04X\u%04X`, high, low)
		case r >= ' ' && r != '"' && r != '\\':
			w.WriteRune(r)
		case strings.ContainsRune(escapedCharacters, r):
			w.WriteByte('\\')
			w.WriteByte(escapeLetters[strings.IndexRune(escapedCharacters, r)])
		default:
			fmt.Fprintf(w, `\u%04X`, r)
		}
	}
	w.WriteByte('"')
}

// Plain is a string's own characters, and the JSON of anything else.
func (v Value) Plain() string {
	if v.Kind == String {
		return v.Text
	}
	return v.copied(true)
}

func (v Value) copied(toBytes bool) string {
	w := writer{toBytes: toBytes}
	w.value(v)
	return w.String()
}

// JSON writes the value with its numbers as they are.
func (v Value) JSON() string {
	w := writer{verbatim: true}
	w.value(v)
	return w.String()
}
