package skip

import (
	"cmp"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
)

// point is a value that has a place in its type's order.
type point struct {
	text  string
	whole int64
	// fraction takes the place of whole for a number that is none.
	fraction *big.Rat
}

func (p point) compare(other point) int {
	if p.fraction == nil && other.fraction == nil {
		return cmp.Or(cmp.Compare(p.whole, other.whole), strings.Compare(p.text, other.text))
	}
	return p.exact().Cmp(other.exact())
}

func (p point) exact() *big.Rat {
	if p.fraction != nil {
		return p.fraction
	}
	return new(big.Rat).SetInt64(p.whole)
}

// plainNumber has no exponent, which could stand for a number of any length.
var plainNumber = regexp.MustCompile(`^-?\d*\.?\d*$`)

// pointOf reads a value of a log. Floats have no place, as writers disagree on their bounds, and nor have UUIDs and
// times of day, which are stored in another order than their text has.
func pointOf(value tablelog.Value, field tablelog.Field) (p point, isKnown bool) {
	if value == nil || field.Stored != "" {
		return p, false
	}
	switch field.Type.Kind {
	case contracts.String:
		return point{text: *value}, true
	case contracts.Boolean:
		return point{text: *value}, *value == "false" || *value == "true"
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt, contracts.Decimal,
		contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		if whole, err := strconv.ParseInt(*value, 10, 64); err == nil {
			return point{whole: whole}, true
		}
		if plainNumber.MatchString(*value) {
			p.fraction, isKnown = new(big.Rat).SetString(*value)
		}
		return p, isKnown
	default:
		return p, false
	}
}

// operand reads the value of a contracts.Condition. It also spells it as a log would, if it is exactly one of the
// field's values.
func operand(text string, field tablelog.Field, zone *time.Location) (low, high point, value tablelog.Value, ok bool) {
	var slack time.Duration
	switch field.Type.Kind {
	case contracts.Date:
		day, err := time.Parse(time.DateOnly, text)
		if err != nil {
			return low, high, nil, false
		}
		text = strconv.FormatInt(day.Unix()/(24*60*60), 10)
	case contracts.Timestamp, contracts.TimestampNTZ:
		var at time.Time
		at, slack, ok = moment(text, field.Type.Kind, zone)
		if !ok {
			return low, high, nil, false
		}
		text = strconv.FormatInt(at.UnixMicro(), 10)
	}
	low, ok = pointOf(&text, field)
	high = low
	switch {
	case !ok:
	case slack > 0:
		low.whole -= slack.Microseconds()
		high.whole += slack.Microseconds()
	case field.Type.Kind == contracts.Decimal:
		if digits, _ := low.exact().FloatPrec(); digits <= field.Type.Scale {
			value = new(low.exact().FloatString(field.Type.Scale))
		}
	case low.fraction == nil:
		value = &text
	}
	return low, high, value, ok
}

// moment reads a timestamp, and says how far from it the one that a query compares with may lie.
func moment(text string, kind contracts.Kind, zone *time.Location) (at time.Time, slack time.Duration, ok bool) {
	// No zone has had seconds in its offset since then. DuckDB does not print them.
	const lastYearOfOddOffsets = 1972
	for _, offset := range []string{"-07", "-07:00", "-07:00:00"} {
		at, err := time.Parse(time.DateTime+offset, text)
		if err != nil {
			continue
		}
		if at.Year() <= lastYearOfOddOffsets && zone != time.UTC {
			slack = time.Minute
		}
		return at, slack, kind == contracts.Timestamp
	}
	at, err := time.Parse(time.DateTime, text)
	if err != nil {
		return at, 0, false
	}
	// Spark may compare a wall clock as an instant, and near a change of the clocks those are in another order.
	const near = 48 * time.Hour
	_, change := at.Add(-near).In(zone).ZoneBounds()
	if !change.IsZero() && change.Before(at.Add(near)) {
		slack = near
	}
	if kind == contracts.Timestamp {
		_, offset := at.In(zone).Zone()
		at = at.Add(-time.Duration(offset) * time.Second)
	}
	return at, slack, true
}
