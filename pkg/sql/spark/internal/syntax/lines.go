package syntax

import (
	"sort"
	"unicode/utf8"
)

// Lines turns byte offsets into lines and columns, without reading a long line again for each.
type Lines struct {
	text  string
	marks []mark
}

type mark struct{ offset, line, column int }

// NewLines indexes a text.
func NewLines(text string) *Lines {
	const stride = 256
	marks := []mark{{0, 1, 1}}
	line, column := 1, 1
	for offset, r := range text {
		if column%stride == 0 {
			marks = append(marks, mark{offset, line, column})
		}
		column++
		if r == '\n' {
			line, column = line+1, 1
			marks = append(marks, mark{offset + 1, line, column})
		}
	}
	return &Lines{text: text, marks: marks}
}

// Locate counts lines, and characters within the line, from 1.
func (l *Lines) Locate(offset int) (line, column int) {
	from := l.marks[sort.Search(len(l.marks), func(i int) bool { return l.marks[i].offset > offset })-1]
	return from.line, from.column + utf8.RuneCountInString(l.text[from.offset:offset])
}
