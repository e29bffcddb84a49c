package mysql

import (
	"bytes"
	"encoding/hex"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// A row is encoded as a list of SQL constants, such as 7,'it\'s',NULL. INSERT takes that in brackets, and LOAD DATA as
// a line in this format.
const lineFormat = `CHARACTER SET utf8mb4 FIELDS TERMINATED BY ',' OPTIONALLY ENCLOSED BY '\'' ESCAPED BY '\\' ` +
	`LINES TERMINATED BY '\n'`

// spelling is how a value's text becomes a constant.
type spelling int

const (
	quoted spelling = iota
	escaped
	bare // A BIT would take the bytes of a quoted number.
	hexadecimal
)

// field is one column on its way to the server.
type field struct {
	fit.Mapping
	spelling spelling
	// isJSON says that the server parses the text, and keeps only what it makes of it.
	isJSON bool
	// text is the DuckDB expression for a value's text, or for its bytes.
	text string
}

func fieldOf(m fit.Mapping) field {
	f := field{Mapping: m}
	value := "(" + m.SQL + ")"
	switch m.Type.Kind {
	case contracts.String:
		f.spelling = escaped
	case contracts.Binary:
		return field{Mapping: m, spelling: hexadecimal, text: value}
	case contracts.Boolean, contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt:
		f.spelling = bare
	case contracts.Decimal:
		f.spelling = bare
		if m.Type.Scale > m.Into.Scale { // The further digits are zeros, of which the server would warn.
			value = `regexp_replace(CAST(` + value + ` AS VARCHAR), '\.?0*$', '')`
		}
	case contracts.Float: // The server reads a double first. Shorter digits could then round to a neighbour.
		value = "CAST(" + value + " AS DOUBLE)"
	case contracts.Timestamp: // The session is in UTC.
		value = "make_timestamp(epoch_us(" + value + "))"
	default:
	}
	if m.Type.Kind == contracts.Boolean {
		value = "CAST(" + value + " AS TINYINT)"
	}
	f.text = "CAST(" + value + " AS VARCHAR)"
	return f
}

// encoder turns vectors of the fields' texts into rows.
type encoder struct {
	fields []field
	// forInsert writes bytes as a hexadecimal constant. LOAD DATA takes only the digits, and decodes them in a clause.
	forInsert bool
	// longest is the server's max_allowed_packet. Its functions give NULL for a longer value.
	longest int

	values [][]vector.String
	valid  []vector.Validity
}

// setVectors starts on the next vectors.
func (e *encoder) setVectors(vectors []vector.Vector, rows int) {
	e.values = e.values[:0]
	e.valid = e.valid[:0]
	for i := range vectors {
		e.values = append(e.values, vector.Values[vector.String](&vectors[i], rows))
		e.valid = append(e.valid, vectors[i].Validity())
	}
}

func (e *encoder) appendRow(to []byte, row int) ([]byte, error) {
	for i := range e.fields {
		if i > 0 {
			to = append(to, ',')
		}
		if e.valid[i].Bit(row) == 0 {
			to = append(to, "NULL"...)
			continue
		}
		f := &e.fields[i]
		value := e.values[i][row].Bytes()
		if err := e.check(f, value); err != nil {
			return nil, err
		}
		to = e.appendValue(to, f.spelling, value)
	}
	return to, nil
}

func (e *encoder) check(f *field, value []byte) error {
	if len(value) > e.longest {
		return e.tooLong(f, value)
	}
	if !f.isJSON {
		return nil
	}
	if reason := jsonMisfit(value); reason != "" {
		return f.misfit(value, reason, "correct it or quote the number in the query, or make the column a LONGTEXT")
	}
	return nil
}

func (f *field) misfit(value []byte, reason, remedy string) error {
	return &fit.Misfit{Path: fit.Path{f.Source}, Value: string(value), Target: f.Into.Name, Reason: reason, Remedy: remedy}
}

func (e *encoder) tooLong(f *field, value []byte) error {
	reason := fmt.Sprintf("is on a server whose max_allowed_packet of %d bytes is too small for its row", e.longest)
	return f.misfit(value, reason, "raise that setting, or shorten the value in the query")
}

// rowTooLong names the longest value of a row that no statement can hold.
func (e *encoder) rowTooLong(row int) error {
	var longest []byte
	at := 0
	for i := range e.fields {
		if e.valid[i].Bit(row) == 1 && e.values[i][row].Len() > len(longest) {
			longest = e.values[i][row].Bytes()
			at = i
		}
	}
	return e.tooLong(&e.fields[at], longest)
}

func (e *encoder) appendValue(to []byte, how spelling, value []byte) []byte {
	switch {
	case how == bare:
		return append(to, value...)
	case how == hexadecimal && e.forInsert:
		to = hex.AppendEncode(append(to, "x'"...), value)
	case how == hexadecimal:
		to = hex.AppendEncode(append(to, '\''), value)
	case how == escaped:
		to = appendEscaped(append(to, '\''), value)
	default:
		to = append(append(to, '\''), value...)
	}
	return append(to, '\'')
}

// appendEscaped escapes the only two characters that mean something between quotes.
func appendEscaped(to, text []byte) []byte {
	if bytes.IndexByte(text, '\'') < 0 && bytes.IndexByte(text, '\\') < 0 {
		return append(to, text...)
	}
	for _, c := range text {
		if c == '\'' || c == '\\' {
			to = append(to, '\\')
		}
		to = append(to, c)
	}
	return to
}

// literal is a text as a constant of a writer's session, in which a backslash escapes.
func literal(text string) string { return "'" + string(appendEscaped(nil, []byte(text))) + "'" }
