package cell

import (
	"cmp"
	"fmt"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Setting is the context in which a column's type is inferred.
type Setting struct {
	Rules *Rules
	// DecimalCommas says that the table has signs of decimal commas, so that 1.234 may mean 1234.
	DecimalCommas bool
	// DecimalPoints says that a column has decimal points, so that 5,10 may be a list.
	DecimalPoints bool
	// Semicolons says that the cells are separated as in countries that write decimal commas.
	Semicolons bool
	// NamedAsList says that the column's name is one such as item_ids.
	NamedAsList bool
}

const (
	narrowPrecision = 18
	// A double prints in at most this many digits, and reads back the same from them.
	printedDoubleDigits = 17
	doubleRange         = 307
)

// As returns how to read the column as the given type.
func (p *Profile) As(dataType contracts.Type, setting Setting) Reading {
	rules := setting.Rules
	reading := Reading{
		Type: dataType, Mark: cmp.Or(rules.Mark, p.Mark()), Order: cmp.Or(rules.Order, p.order()), rules: rules,
		storage: storageOf(dataType), bits: bitsOf[dataType.Kind],
	}
	if reading.Mark == 0 && !setting.DecimalCommas && !p.traits.has(onlyComma|commaOrGroup) {
		reading.Mark = Point
	}
	reading.AsWritten = p.fitsAsWritten(reading)
	return reading
}

func (p *Profile) fitsAsWritten(reading Reading) bool {
	only := func(kind traits) bool { return !p.traits.has(kinds&^kind | needsRewrite | code) }
	numbers := only(isNumber) && (reading.Mark == Point || !p.traits.has(pointOrGroup|onlyPoint))
	switch t := reading.Type; t.Kind {
	case contracts.String:
		return true
	case contracts.Boolean:
		return only(isBoolean)
	case contracts.TinyInt, contracts.SmallInt, contracts.Int:
		return numbers && p.point.scale == 0 && p.point.whole <= reading.bits*3/10
	case contracts.BigInt:
		return numbers && p.point.scale == 0 && !p.traits.has(pastBigInt)
	case contracts.Decimal:
		return numbers && p.point.scale <= t.Scale && p.point.whole <= t.Precision-t.Scale
	case contracts.Double:
		return numbers && p.fitsDouble(p.point)
	case contracts.Date:
		return only(isDateTime) && !p.traits.has(timeOfDay)
	case contracts.Timestamp, contracts.TimestampNTZ:
		return only(isDateTime) && (t.Kind == contracts.TimestampNTZ || reading.rules.Zone == time.UTC)
	default:
		return false
	}
}

func (p *Profile) fitsDouble(size extent) bool {
	return p.significant <= printedDoubleDigits && !p.traits.has(longInteger) && max(size.whole, size.scale) <= doubleRange
}

// Infer finds the type that loses nothing. Where that is text though the column looks otherwise, it says why.
func (p *Profile) Infer(setting Setting) (dataType contracts.Type, why string) {
	dataType = contracts.Of(contracts.String)
	reading := p.As(dataType, setting)
	seen := p.traits & kinds
	switch {
	case seen == 0:
	case seen&^(isDateTime|isNumericDate) == 0:
		dataType, why = p.dateTimeType(reading)
	case p.traits.has(isText | code):
		why = p.whyText()
	case seen == isBoolean:
		dataType = contracts.Of(contracts.Boolean)
	case seen == isNumber && p.mayBeLists(setting):
		why = "its commas could separate the items of lists as well as the digits of numbers; `schema` makes numbers of them"
	case seen.has(isNumber) && !seen.has(isBoolean|isDateTime):
		dataType, why = p.numberType(reading)
	case seen != isNonFinite:
		why = "it mixes numbers, dates or booleans"
	}
	return dataType, why
}

// mayBeLists reports a column whose commas could all separate ids, where something speaks against decimal commas. A
// program that writes 5,10 for a number does not also write 5,1.
func (p *Profile) mayBeLists(setting Setting) bool {
	if !p.traits.has(commaList) || p.traits.has(notList) || setting.Rules.Mark != 0 {
		return false
	}
	ragged := p.traits.has(paddedPlaces) && p.traits.has(onePlace) && !setting.Semicolons
	return p.Mark() == Comma && (setting.DecimalPoints || ragged) || p.Mark() != 0 && setting.NamedAsList
}

func (e Example) String() string {
	if e.File == "" {
		return fmt.Sprintf("it holds %q", e.Text)
	}
	return fmt.Sprintf("line %d of %s holds %q", e.Line, e.File, e.Text)
}

func (p *Profile) dateTimeType(reading Reading) (contracts.Type, string) {
	text := contracts.Of(contracts.String)
	switch {
	case p.traits.has(onlyDayFirst) && reading.Order != DayFirst,
		p.traits.has(onlyMonthFirst) && reading.Order != MonthFirst:
		return text, "some of its dates have the day first and some the month; choose with `date_format` and `schema`"
	case p.traits.has(eitherOrder) && reading.Order == 0:
		return text, fmt.Sprintf(
			"%s, and no value shows whether the day or the month comes first; set `date_format`, such as dd/MM/yyyy",
			p.Unsettled)
	case p.traits.has(timeOfDay):
		return contracts.Of(contracts.Timestamp), ""
	default:
		return contracts.Of(contracts.Date), ""
	}
}

func (p *Profile) numberType(reading Reading) (contracts.Type, string) {
	text := contracts.Of(contracts.String)
	size := p.point
	if reading.Mark == Comma {
		size = p.comma
		if p.traits.has(onlyPoint) { // a program's own numbers, which keep their point
			size.cover(p.point)
		}
	}
	digits := size.whole + size.scale
	floating := p.traits.has(isNonFinite) || p.traits.has(scientific) && digits > narrowPrecision && p.significant == 0
	switch {
	case p.traits.has(onlyPoint) && p.traits.has(onlyComma):
		return text, "some of its numbers have a decimal point and some a decimal comma; " +
			"choose with `decimal_mark` and `schema`"
	case p.traits.has(pointOrGroup|commaOrGroup) && reading.Mark == 0:
		return text, fmt.Sprintf("%s, and no value shows whether that mark is decimal or for thousands; set `decimal_mark`",
			p.Unsettled)
	case p.traits.has(doubtful) && !p.traits.has(fraction):
		return text, "its values could be codes (12E3, +49, 555 123 456) as well as numbers; `schema` converts them"
	case !floating && size.scale == 0 && !p.traits.has(pastBigInt):
		return contracts.Of(contracts.BigInt), ""
	case !floating && digits <= narrowPrecision:
		return contracts.DecimalOf(narrowPrecision, size.scale), ""
	case !floating && digits <= contracts.MaxPrecision:
		return contracts.DecimalOf(contracts.MaxPrecision, size.scale), ""
	case p.traits.has(fraction|isNonFinite) && p.fitsDouble(size):
		return contracts.Of(contracts.Double), ""
	default:
		return text, "no type of number holds all its digits"
	}
}
