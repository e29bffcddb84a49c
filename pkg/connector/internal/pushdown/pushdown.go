// Package pushdown writes a condition in a database's SQL. What it writes keeps every row that the condition keeps
// in Spark, and perhaps others, whatever the database's collations, time zone and rules for quoting.
package pushdown

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

const (
	// maxBytes keeps a statement within what any server takes.
	maxBytes = 32 << 10
	// zoneSlack is more than the clocks of any two time zones differ.
	zoneSlack = 27 * time.Hour
	// Every type of date and time in every system can be compared with these years.
	firstYear, lastYear = 1971, 2100
)

// Only values of these forms are sent. They need no escapes, hold no placeholder, and exist in every character set.
var (
	plainNumber = regexp.MustCompile(`^-?([0-9]{1,18}|[0-9]{0,18}\.[0-9]{1,18})$`)
	plainText   = regexp.MustCompile(`^[A-Za-z0-9 _.,/+-]*$`)
)

// Source is a table or a query in a database.
type Source struct {
	Dialect params.Dialect
	// Quote quotes a column's name.
	Quote func(string) string
	// Columns are those that the database stores as what their Spark types say, and that are read as they are.
	Columns contracts.Schema

	// Time and Text are for Exact, and may be nil. Time spells a value for a column of timestamps. The moment is in UTC,
	// and for a column without a time zone it has the clock's reading.
	Time func(column contracts.Column, moment time.Time) string
	// Text spells a value with which a column of strings is compared byte by byte.
	Text func(column contracts.Column, text string) string
}

// Where returns the SQL of a condition, which needs no parentheses, or "" to keep every row.
func (s Source) Where(condition *contracts.Condition) string {
	if condition == nil {
		return ""
	}
	sql := s.write(condition)
	if len(sql) > maxBytes {
		return ""
	}
	return sql
}

func (s Source) write(c *contracts.Condition) string {
	if c.Column != "" {
		return s.test(c)
	}
	var parts []string
	for _, part := range c.Parts {
		parts = append(parts, s.write(part))
	}
	if c.Operator == contracts.Or && slices.Contains(parts, "") {
		return ""
	}
	return join(c.Operator, parts...)
}

func join(operator contracts.Operator, parts ...string) string {
	parts = slices.DeleteFunc(parts, func(part string) bool { return part == "" })
	if len(parts) == 0 {
		return ""
	}
	return "(" + strings.Join(parts, " "+string(operator)+" ") + ")"
}

func (s Source) test(c *contracts.Condition) string {
	at := s.Columns.Index(c.Column)
	if at < 0 {
		return ""
	}
	name := s.Quote(s.Columns[at].Name)
	t := s.Columns[at].Type
	switch {
	case c.Operator == contracts.IsNull, c.Operator == contracts.IsNotNull:
		return name + " " + string(c.Operator)
	case t.Kind == contracts.Timestamp, t.Kind == contracts.TimestampNTZ:
		return timeRange(name, c)
	}
	literal := s.literal(t, c)
	if literal == "" {
		return ""
	}
	return name + " " + string(c.Operator) + " " + literal
}

// literal is "" for a comparison that is not sent.
func (s Source) literal(t contracts.Type, c *contracts.Condition) string {
	switch t.Kind {
	case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt, contracts.Decimal:
		if !plainNumber.MatchString(c.Value) {
			return ""
		}
		if t.Scale > 0 && s.Dialect == params.ClickHouse { // It would take a fraction for a double.
			return fmt.Sprintf("toDecimal128('%s', %d)", c.Value, t.Scale)
		}
		return c.Value
	case contracts.Date:
		return timeLiteral(time.DateOnly, c.Value, 0)
	case contracts.String:
		// Equal strings are equal in any collation. Their order, and which of them differ, depend on it.
		if c.Operator != contracts.Equal || !plainText.MatchString(c.Value) {
			return ""
		}
		return "'" + c.Value + "'"
	default:
		return ""
	}
}

// timeRange widens a comparison of times, since the database reads them in a zone of its own.
func timeRange(name string, c *contracts.Condition) string {
	clock := c.Value[:min(len(c.Value), len(time.DateTime))]
	from := timeLiteral(time.DateTime, clock, -zoneSlack)
	to := timeLiteral(time.DateTime, clock, zoneSlack)
	if from == "" || to == "" {
		return ""
	}
	switch c.Operator {
	case contracts.Greater, contracts.GreaterOrEqual:
		return name + " >= " + from
	case contracts.Less, contracts.LessOrEqual:
		return name + " <= " + to
	case contracts.Equal:
		return join(contracts.And, name+" >= "+from, name+" <= "+to)
	default:
		return ""
	}
}

func timeLiteral(layout, text string, shift time.Duration) string {
	moment, err := time.Parse(layout, text)
	if err != nil || moment.Year() < firstYear || moment.Year() > lastYear {
		return ""
	}
	return "'" + moment.Add(shift).Format(layout) + "'"
}
