package jobfile

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/mattn/go-runewidth"

	"github.com/millrace-etl/millrace/pkg/format/render"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
)

// Position is a place in a text. Lines and columns count characters from 1.
type Position struct{ Line, Column int }

// Error is a fault at a place in a job file or a query.
type Error struct {
	File string
	Position
	Message string
	Source  string // the whole text
}

// Error gives the place, the message, and the line with a caret under it.
func (e *Error) Error() string {
	const reach = 60 // characters shown on each side of the caret
	head := fmt.Sprintf("%s:%d:%d: %s", e.File, e.Line, e.Column, e.Message)
	lines := strings.Split(e.Source, "\n")
	if e.Line < 1 || e.Line > len(lines) || strings.TrimSpace(lines[e.Line-1]) == "" {
		return head
	}
	line := []rune(strings.ReplaceAll(strings.TrimRight(lines[e.Line-1], "\r"), "\t", " "))
	at := min(max(e.Column-1, 0), len(line))
	before := render.Visible(string(line[max(0, at-reach):at]))
	after := render.Visible(string(line[at:min(len(line), at+reach)]))
	return fmt.Sprintf("%s\n  %s%s\n  %s^", head, before, after, strings.Repeat(" ", runewidth.StringWidth(before)))
}

// path names a value in the file, such as steps[2].write.mode.
type path string

func (p path) key(name string) path {
	if p == "" {
		return path(name)
	}
	return p + "." + path(name)
}

func (p path) item(index int) path { return p + path(fmt.Sprintf("[%d]", index)) }

func stepPath(index int) path { return path("steps").item(index) }

func (f *File) errorAt(at Position, format string, args ...any) error {
	fault := &Error{File: f.Name, Position: at, Message: fmt.Sprintf(format, args...)}
	if !mayHoldCredential(f.Source, at.Line) {
		fault.Source = f.Source
	}
	return fault
}

// errorIn points at a value, or at the nearest one around it if the file leaves it out.
func (f *File) errorIn(at path, format string, args ...any) error {
	for at != "" && f.positions[at] == (Position{}) {
		at = at[:max(0, strings.LastIndexAny(string(at), ".["))]
	}
	return f.errorAt(f.positions[at], format, args...)
}

// StepError points at a key of a step, such as "write.order_by".
func (f *File) StepError(step int, key, format string, args ...any) error {
	return f.errorIn(stepPath(step).key(key), "step %q: %s", f.Job.Steps[step].Name, fmt.Sprintf(format, args...))
}

// QueryError moves a refusal of a step's SQL or condition to its place in the job file. Other errors stay as they are.
func (f *File) QueryError(step int, err error) error {
	if check := f.Job.Steps[step].Check; check != nil {
		return f.ExpressionError(step, "check.condition", check.Condition, err)
	}
	return f.ExpressionError(step, "sql", f.Job.Steps[step].SQL, err)
}

// ExpressionError is QueryError for the SQL text under any key of a step.
func (f *File) ExpressionError(step int, key, text string, err error) error {
	var refusal *compile.Error
	if !errors.As(err, &refusal) {
		return err
	}
	at := locate(f.Source, f.positions[stepPath(step).key(key)], text, Position{refusal.Line, refusal.Column})
	return f.errorAt(at, "step %q: %s", f.Job.Steps[step].Name, refusal.Message)
}

// locate finds a place in a scalar's value within the source, where the scalar starts at start. YAML
// indents, folds and quotes a value but keeps its visible characters in order, so it follows those.
func locate(source string, start Position, value string, target Position) Position {
	text := cursor{rest: []rune(source), at: Position{1, 1}}
	for len(text.rest) > 0 && text.before(start) {
		text.advance()
	}
	if len(text.rest) > 0 && strings.ContainsRune("|>", text.rest[0]) {
		text.seek('\n')
	} else if len(text.rest) > 0 && strings.ContainsRune(`"'`, text.rest[0]) {
		text.advance()
	}
	found := start
	for wanted := (cursor{rest: []rune(value), at: Position{1, 1}}); len(wanted.rest) > 0; wanted.advance() {
		if unicode.IsSpace(wanted.rest[0]) {
			continue
		}
		if !text.seek(wanted.rest[0]) {
			return start
		}
		if !wanted.before(target) {
			return text.at
		}
		text.advance()
		found = text.at
	}
	return found
}

type cursor struct {
	rest []rune
	at   Position
}

func (c *cursor) before(p Position) bool {
	return c.at.Line < p.Line || c.at.Line == p.Line && c.at.Column < p.Column
}

func (c *cursor) advance() {
	c.at.Column++
	if c.rest[0] == '\n' {
		c.at = Position{c.at.Line + 1, 1}
	}
	c.rest = c.rest[1:]
}

func (c *cursor) seek(r rune) bool {
	for len(c.rest) > 0 && c.rest[0] != r {
		c.advance()
	}
	return len(c.rest) > 0
}
