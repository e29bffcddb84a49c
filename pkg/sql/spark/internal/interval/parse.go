// Package interval reads and writes the text forms of Spark's intervals.
package interval

import (
	"errors"
	"fmt"
	"math"
	"math/big"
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

var amountAndUnit = regexp.MustCompile(`^([+-]?)\s*(\d{1,19}|\d{0,19}\.\d{1,9}|\d{1,19}\.)\s+([a-z]+?)s?(?:\s+|$)`)

var intervalWord = regexp.MustCompile(`^interval\s+`)

// term is an amount of a unit, in months or microseconds.
type term struct {
	unit  contracts.Unit
	count *big.Int
}

// trim removes ASCII spaces and control characters only, as Spark does.
func trim(text string) string { return strings.TrimFunc(text, func(r rune) bool { return r <= ' ' }) }

func parseTerms(text string) ([]term, error) {
	rest := strings.ToLower(trim(text))
	rest = intervalWord.ReplaceAllString(rest, "")
	var terms []term
	for rest != "" || len(terms) == 0 {
		match := amountAndUnit.FindStringSubmatch(rest)
		if match == nil || words[match[3]].size == 0 {
			return nil, fmt.Errorf("%q is not an interval such as '1 day 2 hours'", text)
		}
		if strings.Contains(match[2], ".") && match[3] != "second" {
			return nil, errFraction
		}
		unit := words[match[3]]
		terms = append(terms, term{unit.unit, scaled(match[1]+match[2], unit.size)})
		rest = rest[len(match[0]):]
	}
	return terms, nil
}

// ParseUnits reads text such as "1 day 2.5 seconds". Its type runs from the largest unit to the smallest.
func ParseUnits(text string) (Value, error) {
	terms, err := parseTerms(text)
	if err != nil {
		return Value{}, err
	}
	from := contracts.Second
	to := contracts.Year
	total := new(big.Int)
	for _, term := range terms {
		from = min(from, term.unit)
		to = max(to, term.unit)
		total.Add(total, term.count)
	}
	if from <= contracts.Month && to > contracts.Month {
		return Value{}, ErrMixedUnits
	}
	return checked(contracts.IntervalOf(from, to), total)
}

// ParseCalendar is ParseUnits where months may mix with shorter units.
func ParseCalendar(text string) (Calendar, error) {
	terms, err := parseTerms(text)
	var months, days, micros big.Int
	for _, term := range terms {
		switch {
		case term.unit <= contracts.Month:
			months.Add(&months, term.count)
		case term.unit == contracts.Day:
			days.Add(&days, term.count.Quo(term.count, big.NewInt(Day)))
		default:
			micros.Add(&micros, term.count)
		}
	}
	if months.BitLen() > 31 || days.BitLen() > 31 || !micros.IsInt64() {
		return Calendar{}, errRange
	}
	return Calendar{months.Int64(), days.Int64(), micros.Int64()}, err
}

// scaled is a decimal number times a size, cut to a whole number.
func scaled(number string, size int64) *big.Int {
	amount, _ := new(big.Rat).SetString(number) // a pattern admitted it
	amount.Mul(amount, big.NewRat(size, 1))
	return new(big.Int).Quo(amount.Num(), amount.Denom())
}

func checked(t contracts.Type, total *big.Int) (Value, error) {
	count := total.Int64()
	if !total.IsInt64() || t.Kind == contracts.YearMonthInterval && (count < math.MinInt32 || count > math.MaxInt32) {
		return Value{}, errRange
	}
	return Value{t, count}, nil
}

var (
	literalForm = regexp.MustCompile(`(?i)^INTERVAL\s+([+-]?)'([^']*)'\s+([a-z]+)(?:\s+TO\s+([a-z]+))?$`)
	// fieldForms read a field that is not the first, with the separator before it.
	fieldForms = [...]*regexp.Regexp{
		contracts.Month: regexp.MustCompile(`^-(\d{1,19})`), contracts.Hour: regexp.MustCompile(`^ (\d\d?)`),
		contracts.Minute: regexp.MustCompile(`^:(\d\d?)`),
		contracts.Second: regexp.MustCompile(`^:(\d\d?(?:\.\d{1,9})?)`),
	}
	firstField   = regexp.MustCompile(`^(\d{1,19})`)
	firstSeconds = regexp.MustCompile(`^(\d{1,13}(?:\.\d{1,9})?)`)
)

// Parse reads the fields of a type, as in '1 02:03', or a whole literal of that type.
func Parse(text string, t contracts.Type) (Value, error) {
	text = trim(text)
	match := literalForm.FindStringSubmatch(text)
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
	total := new(big.Int)
	for unit := t.From; unit <= t.To; unit++ {
		form := fieldForms[unit]
		if unit == t.From {
			form = firstField
			if unit == contracts.Second {
				form = firstSeconds
			}
		}
		match := form.FindStringSubmatch(rest)
		if match == nil {
			return Value{}, fmt.Errorf("%q is not an %s", text, t)
		}
		field := scaled(match[1], Size(unit))
		if unit > t.From && field.Cmp(big.NewInt(Size(unit-1))) >= 0 {
			return Value{}, fmt.Errorf("the %s of %q is %w", unit, text, errFieldRange)
		}
		total.Add(total, field)
		rest = rest[len(match[0]):]
	}
	if rest != "" {
		return Value{}, fmt.Errorf("%q is not an %s", text, t)
	}
	if minus != negative {
		total.Neg(total)
	}
	return checked(t, total)
}
