package connector

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// Since lets a source leave out the rows whose column is below a value. Those where it is NULL are still read.
type Since struct {
	Column string
	Value  contracts.Param // a timestamp is in UTC
}

// Param is the value as a dialect's placeholder takes it, whatever the session's zone.
func (s Since) Param(dialect params.Dialect) contracts.Param {
	if s.Value.Type.Kind == contracts.Timestamp && (dialect == params.PostgreSQL || dialect == params.DuckDB) {
		s.Value.Text += "+00"
	}
	return s.Value
}

// ParseLookBack reads a length of time, such as 90m or 1d12h, or else a whole number.
func ParseLookBack(text string) (span time.Duration, amount int64, err error) {
	const day, mostDays = 24 * time.Hour, 36500
	if amount, err := strconv.ParseUint(cmp.Or(text, "0"), 10, 63); err == nil {
		return 0, int64(amount), nil
	}
	days, rest, found := strings.Cut(text, "d")
	if !found {
		days, rest = "0", text
	}
	whole, daysErr := strconv.ParseUint(days, 10, 16)
	span, err = time.ParseDuration(cmp.Or(rest, "0"))
	if err != nil || daysErr != nil || whole > mostDays || span < 0 || span > mostDays*day {
		return 0, 0, fmt.Errorf("`look_back` takes a length of time such as 90m or 3d, "+
			"or a whole number for a numeric cursor, not %q", text)
	}
	return span + time.Duration(whole)*day, 0, nil
}
