package pushdown

import (
	"slices"
	"time"

	"github.com/millrace-etl/millrace/contracts"
)

// Exact returns SQL that keeps just the rows which the condition keeps in Spark, or "" if it knows none. The SQL needs
// no parentheses. Source.Time and Source.Text return "" for a value or a column that they cannot vouch for.
func (s Source) Exact(condition *contracts.Condition) string {
	if condition == nil {
		return ""
	}
	sql := s.writeExactly(condition)
	if len(sql) > maxBytes {
		return ""
	}
	return sql
}

func (s Source) writeExactly(c *contracts.Condition) string {
	if c.Column != "" {
		return s.exactTest(c)
	}
	var parts []string
	for _, part := range c.Parts {
		parts = append(parts, s.writeExactly(part))
	}
	if slices.Contains(parts, "") {
		return ""
	}
	return join(c.Operator, parts...)
}

func (s Source) exactTest(c *contracts.Condition) string {
	at := s.Columns.Index(c.Column)
	if at < 0 || c.Operator == contracts.IsNull || c.Operator == contracts.IsNotNull {
		return s.test(c)
	}
	column := s.Columns[at]
	var literal string
	switch column.Type.Kind {
	case contracts.String:
		if s.Text != nil {
			literal = s.Text(column, c.Value)
		}
	case contracts.Timestamp, contracts.TimestampNTZ:
		moment, parsed := Moment(c.Value)
		if s.Time != nil && parsed && moment.Year() >= firstYear && moment.Year() <= lastYear {
			literal = s.Time(column, moment)
		}
	default:
		literal = s.literal(column.Type, c)
	}
	if literal == "" {
		return ""
	}
	return s.Quote(column.Name) + " " + string(c.Operator) + " " + literal
}

// Moment reads the Value of a condition on dates or timestamps, in UTC. One without an offset counts as being in UTC.
func Moment(value string) (_ time.Time, parsed bool) {
	for _, layout := range []string{time.DateOnly, time.DateTime, time.DateTime + "-07", time.DateTime + "-07:00"} {
		moment, err := time.Parse(layout, value)
		if err == nil {
			return moment.UTC(), true
		}
	}
	return time.Time{}, false
}
