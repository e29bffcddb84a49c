package cell

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Reading says how to convert the values of a column to its type.
type Reading struct {
	Type  contracts.Type
	Mark  Mark
	Order Order
	// AsWritten says that every value fits the type, in a form that DuckDB reads exactly.
	AsWritten bool

	rules *Rules
}

var integerBits = map[contracts.Kind]int{
	contracts.TinyInt: 8, contracts.SmallInt: 16, contracts.Int: 32, contracts.BigInt: 64,
}

var (
	errEitherMark  = errors.New("its mark may be decimal or for thousands; set `decimal_mark`")
	errEitherOrder = errors.New("its day and month read both ways; set `date_format`, such as dd/MM/yyyy")
	errNoNumber    = errors.New("it is not a number; check `schema`, `decimal_mark` and `null_value`")
	errNoDateTime  = errors.New("it is not a date or time in a known form; check `schema`, `date_format` and `null_value`")
	errNoBoolean   = errors.New("it is not true or false; check `schema` and `null_value`")
)

// IsText reports whether values stay as they are, and so need no Append.
func (r *Reading) IsText() bool {
	return r.Type.Kind == contracts.String || r.Type.Kind == contracts.Binary
}

// Append writes a trimmed value in the plain form of the type, timestamps in UTC. It fails on one that would change.
func (r *Reading) Append(out, text []byte, origin Origin) ([]byte, error) {
	if r.AsWritten {
		return append(out, text...), nil
	}
	switch r.Type.Kind {
	case contracts.Boolean:
		value, ok := parseBool(text)
		if !ok && string(text) != "0" && string(text) != "1" {
			return out, errNoBoolean
		}
		return strconv.AppendBool(out, value || text[0] == '1'), nil
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return r.appendDateTime(out, text, origin)
	case contracts.Float, contracts.Double:
		if word := nonFinite(text); word != "" {
			return append(out, word...), nil
		}
		return r.appendNumber(out, text, origin)
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt, contracts.Decimal:
		return r.appendNumber(out, text, origin)
	default:
		return out, r.MismatchError()
	}
}

// MismatchError is the error of a value that the type cannot hold.
func (r *Reading) MismatchError() error {
	return fmt.Errorf("it does not fit %s without changing; give the column another type in `schema`", r.Type)
}

// SkippedTimeError is the error of a time of day that a change of the zone's clocks leaves out.
func SkippedTimeError(zone string) error {
	return fmt.Errorf("the clocks of %s skip that time; set the job's `timezone` to the zone that it was written in, "+
		"or read it as timestamp_ntz with `schema`", zone)
}

func (r *Reading) parseNumber(n *number, text []byte, origin Origin) error {
	mark := r.Mark
	if origin == Literal {
		mark = Point
	}
	if mark != 0 {
		if !n.parse(text, mark) {
			return errNoNumber
		}
		return nil
	}
	var comma number
	byPoint := n.parse(text, Point)
	byComma := comma.parse(text, Comma)
	switch {
	case byPoint && byComma && n.point != comma.point:
		return errEitherMark
	case byPoint:
		return nil
	case byComma:
		return errEitherMark
	default:
		return errNoNumber
	}
}

func (r *Reading) appendNumber(out, text []byte, origin Origin) ([]byte, error) {
	var n number
	if err := r.parseNumber(&n, text, origin); err != nil {
		return out, err
	}
	var fits bool
	switch t := r.Type; t.Kind {
	case contracts.Float, contracts.Double:
		return r.appendFloat(out, &n)
	case contracts.Decimal:
		fits = n.places() <= t.Scale && n.whole() <= t.Precision-t.Scale
	case contracts.BigInt:
		fits = n.places() == 0 && n.fitsBits(64)
	default:
		fits = n.places() == 0 && n.fitsBits(integerBits[t.Kind])
	}
	if !fits {
		return out, r.MismatchError()
	}
	return n.appendPlain(out), nil
}

// appendFloat rounds a fraction to the nearest float, as the type implies. It refuses a whole number that would be
// rounded, and a number outside the type's range.
func (r *Reading) appendFloat(out []byte, n *number) ([]byte, error) {
	bits := 64
	if r.Type.Kind == contracts.Float {
		bits = 32
	}
	var buffer [maxDigits + 16]byte
	value, err := strconv.ParseFloat(string(n.appendScientific(buffer[:0])), bits)
	if err != nil || value == 0 && n.count > 0 {
		return out, r.MismatchError()
	}
	if !n.traits.has(fraction|scientific) && n.count > 6 {
		written := string(n.appendPlain(buffer[:0]))
		if written != strconv.FormatFloat(value, 'f', 0, bits) && written != strconv.FormatFloat(value, 'f', -1, bits) {
			return out, r.MismatchError()
		}
	}
	return strconv.AppendFloat(out, value, 'g', -1, bits), nil
}

func (r *Reading) appendDateTime(out, text []byte, origin Origin) ([]byte, error) {
	var m dateTime
	if !m.parseWithPatterns(r.rules.Patterns, text) && !m.parse(text) {
		return out, errNoDateTime
	}
	switch {
	case origin == Literal:
	case m.traits.has(eitherOrder|onlyDayFirst|onlyMonthFirst) && r.Order == 0:
		return out, errEitherOrder
	case m.traits.has(onlyDayFirst) && r.Order != DayFirst, m.traits.has(onlyMonthFirst) && r.Order != MonthFirst:
		return out, errNoDateTime
	case m.traits.has(eitherOrder) && r.Order == MonthFirst:
		m.day, m.month = m.month, m.day
	}
	const layout = "2006-01-02 15:04:05.999999"
	kind := r.Type.Kind
	switch {
	case kind == contracts.Timestamp:
		instant, exists := m.instant(r.rules.Zone)
		if !exists {
			return out, SkippedTimeError(r.rules.Zone.String())
		}
		return instant.AppendFormat(out, layout), nil
	case m.offset != 0, kind == contracts.Date && m.seconds+m.micros != 0:
		return out, r.MismatchError()
	case kind == contracts.Date:
		return m.wallClock().AppendFormat(out, time.DateOnly), nil
	default:
		return m.wallClock().AppendFormat(out, layout), nil
	}
}
