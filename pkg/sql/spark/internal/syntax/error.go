// Package syntax reads Spark SQL text into a tree.
package syntax

import "fmt"

// Span is a stretch of the query's text, in bytes.
type Span struct{ Start, End int }

// At returns the span itself, so that every node that embeds one has a place.
func (s Span) At() Span { return s }

// Refusal says why a query is not accepted. It is raised by a panic, and Catch turns it into an error.
type Refusal struct {
	Span
	Message string
}

func (r *Refusal) Error() string { return r.Message }

// Refuse abandons the query.
func (s Span) Refuse(format string, args ...any) {
	panic(&Refusal{Span: s, Message: fmt.Sprintf(format, args...)})
}

// Catch runs work and returns the refusal that ended it, if any.
func Catch(work func()) (refusal *Refusal) {
	defer func() {
		if cause := recover(); cause != nil {
			var refused bool
			if refusal, refused = cause.(*Refusal); !refused {
				panic(cause)
			}
		}
	}()
	work()
	return nil
}

// IntervalLiteral is INTERVAL 1 DAY '2' HOURS (two parts), INTERVAL '1 02' DAY TO HOUR (one part, with To)
// or INTERVAL '2 days' (one part, with no Unit).
type IntervalLiteral struct {
	Span
	Parts []IntervalPart
}

// IntervalPart is a value with its unit.
type IntervalPart struct {
	Negative bool   // a minus sign stood before the value
	Value    string // a number's digits or a string's content
	Quoted   bool
	Unit, To string // lower case and singular, from "year" to "nanosecond"
}
