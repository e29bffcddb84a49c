// Package interval reads and writes the text forms of Spark's intervals.
package interval

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Microseconds in the units of a day-time interval.
const (
	Second = int64(time.Second / time.Microsecond)
	Minute = 60 * Second
	Hour   = 60 * Minute
	Day    = 24 * Hour
)

// Size is a unit in months or in microseconds, whichever its kind of interval counts.
func Size(unit contracts.Unit) int64 { return [...]int64{12, 1, Day, Hour, Minute, Second}[unit] }

// Value is an interval: months for a year-month type, microseconds for a day-time type.
type Value struct {
	Type  contracts.Type
	Count int64
}

// Calendar is the older kind of interval, whose three parts do not convert to each other.
type Calendar struct{ Months, Days, Micros int64 }

var (
	// ErrMixedUnits marks an interval that has both months and shorter units.
	ErrMixedUnits = errors.New("an interval cannot mix years or months with shorter units: add two intervals")

	errRange      = errors.New("the interval is too long")
	errFieldRange = errors.New("out of range")
	errFraction   = errors.New("only the seconds of an interval may have a fraction")
)

// Subclass is Spark's subclass of INVALID_INTERVAL_FORMAT for an error of this package.
func Subclass(err error) string {
	switch {
	case errors.Is(err, errFraction):
		return "INVALID_FRACTION"
	case errors.Is(err, errRange), errors.Is(err, errFieldRange):
		return "INTERVAL_PARSING"
	default:
		return "UNMATCHED_FORMAT_STRING_WITH_NOTICE"
	}
}

type word struct {
	unit contracts.Unit
	size int64
}

var words = map[string]word{
	"year": {contracts.Year, 12}, "month": {contracts.Month, 1}, "week": {contracts.Day, 7 * Day},
	"day": {contracts.Day, Day}, "hour": {contracts.Hour, Hour}, "minute": {contracts.Minute, Minute},
	"second": {contracts.Second, Second}, "millisecond": {contracts.Second, 1000}, "microsecond": {contracts.Second, 1},
}

// term is an amount of a unit.
type term struct {
	word
	amount
	negative bool
}

// count is the amount times a size, with its sign.
func (t term) count(size int64) wide {
	if t.negative {
		return t.times(size).negated()
	}
	return t.times(size)
}

// trim removes ASCII spaces and control characters only, as Spark does.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func isSpace(r rune) bool { return r == ' ' || r == '\t' || r == '\n' || r == '\f' || r == '\r' }

// cutSpace passes over white space, and reports whether there was any.
func cutSpace(text string) (rest string, found bool) {
	rest = strings.TrimLeftFunc(text, isSpace)
	return rest, len(rest) < len(text)
}

// cutTerm reads one such as "-2.5 seconds" in lower case, and the white space after it.
func cutTerm(text string) (t term, rest string, valid bool) {
	rest, t.negative = strings.CutPrefix(text, "-")
	if !t.negative {
		rest = strings.TrimPrefix(rest, "+")
	}
	rest, _ = cutSpace(rest)
	whole, before, rest := cutDigits(rest, wholeDigits)
	t.whole = whole
	after, rest := t.cutFraction(rest)
	rest, apart := cutSpace(rest)
	end := strings.IndexFunc(rest, isSpace)
	if end < 0 {
		end = len(rest)
	}
	t.word, valid = words[strings.TrimSuffix(rest[:end], "s")]
	rest, _ = cutSpace(rest[end:])
	return t, rest, valid && apart && before+after > 0
}

// appendTerms adds those of a text.
func appendTerms(terms []term, text string) ([]term, error) {
	rest := strings.ToLower(trim(text))
	if after, found := strings.CutPrefix(rest, "interval"); found && after != "" && isSpace(rune(after[0])) {
		rest, _ = cutSpace(after)
	}
	for rest != "" || len(terms) == 0 {
		next, after, valid := cutTerm(rest)
		switch {
		case !valid:
			return nil, fmt.Errorf("%q is not an interval such as '1 day 2 hours'", text)
		case next.hasPoint && next.size != Second:
			return nil, errFraction
		case len(terms) == maxTerms:
			return nil, errRange
		}
		terms = append(terms, next)
		rest = after
	}
	return terms, nil
}

// ParseUnits reads text such as "1 day 2.5 seconds". Its type runs from the largest unit to the smallest.
func ParseUnits(text string) (Value, error) {
	terms, err := appendTerms(nil, text)
	if err != nil {
		return Value{}, err
	}
	from := contracts.Second
	to := contracts.Year
	var total wide
	for _, term := range terms {
		from = min(from, term.unit)
		to = max(to, term.unit)
		total = total.plus(term.count(term.size))
	}
	if from <= contracts.Month && to > contracts.Month {
		return Value{}, ErrMixedUnits
	}
	return checked(contracts.IntervalOf(from, to), total)
}

// ParseCalendar is ParseUnits where months may mix with shorter units.
func ParseCalendar(text string) (Calendar, error) {
	var room [4]term
	terms, err := appendTerms(room[:0], text)
	var months, days, micros wide
	for _, term := range terms {
		switch {
		case term.unit <= contracts.Month:
			months = months.plus(term.count(term.size))
		case term.unit == contracts.Day:
			days = days.plus(term.count(term.size / Day))
		default:
			micros = micros.plus(term.count(term.size))
		}
	}
	monthCount, monthsFit := months.int64()
	dayCount, daysFit := days.int64()
	microCount, microsFit := micros.int64()
	if !monthsFit || !daysFit || !microsFit || max(monthCount, dayCount) > math.MaxInt32 ||
		min(monthCount, dayCount) < -math.MaxInt32 {
		return Calendar{}, errRange
	}
	return Calendar{monthCount, dayCount, microCount}, err
}

func checked(t contracts.Type, total wide) (Value, error) {
	count, fits := total.int64()
	if !fits || t.Kind == contracts.YearMonthInterval && (count < math.MinInt32 || count > math.MaxInt32) {
		return Value{}, errRange
	}
	return Value{t, count}, nil
}

var literalForm = regexp.MustCompile(`(?i)^INTERVAL\s+([+-]?)'([^']*)'\s+([a-z]+)(?:\s+TO\s+([a-z]+))?$`)

// separators come before a field that is not the first.
var separators = [...]string{contracts.Month: "-", contracts.Hour: " ", contracts.Minute: ":", contracts.Second: ":"}

// cutField reads a field, with the separator before it unless it is the first.
func cutField(text string, unit contracts.Unit, isFirst bool) (field amount, rest string, valid bool) {
	most := wholeDigits
	switch {
	case isFirst && unit == contracts.Second:
		most = 13
	case !isFirst && unit != contracts.Month:
		most = 2
	}
	separated := true
	if !isFirst {
		text, separated = strings.CutPrefix(text, separators[unit])
	}
	whole, digits, rest := cutDigits(text, most)
	field.whole = whole
	if unit == contracts.Second {
		if places, after := field.cutFraction(rest); places > 0 {
			rest = after
		}
	}
	return field, rest, separated && digits > 0
}

// Parse reads the fields of a type, as in '1 02:03', or a whole literal of that type.
func Parse(text string, t contracts.Type) (Value, error) {
	text = trim(text)
	var match []string
	if strings.Contains(text, "'") {
		match = literalForm.FindStringSubmatch(text)
	}
	if match == nil {
		return parseFields(text, t, false)
	}
	from := contracts.Unit(slices.Index(contracts.UnitNames, strings.ToLower(match[3])))
	to := from
	if match[4] != "" {
		to = contracts.Unit(slices.Index(contracts.UnitNames, strings.ToLower(match[4])))
	}
	if from != t.From || to != t.To {
		return Value{}, fmt.Errorf("%q is not an %s", text, t)
	}
	return parseFields(match[2], t, match[1] == "-")
}

func parseFields(text string, t contracts.Type, negative bool) (Value, error) {
	rest, minus := strings.CutPrefix(text, "-")
	if !minus {
		rest = strings.TrimPrefix(rest, "+")
	}
	var total wide
	for unit := t.From; unit <= t.To; unit++ {
		field, after, valid := cutField(rest, unit, unit == t.From)
		if !valid {
			return Value{}, fmt.Errorf("%q is not an %s", text, t)
		}
		if unit > t.From && field.whole >= uint64(Size(unit-1)/Size(unit)) {
			return Value{}, fmt.Errorf("the %s of %q is %w", unit, text, errFieldRange)
		}
		total = total.plus(field.times(Size(unit)))
		rest = after
	}
	if rest != "" {
		return Value{}, fmt.Errorf("%q is not an %s", text, t)
	}
	if minus != negative {
		total = total.negated()
	}
	return checked(t, total)
}
