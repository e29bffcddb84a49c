// Package tally writes the SQL for connector.Ranges and for fingerprints, in each database's dialect.
package tally

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// forms are format strings, each of one piece of SQL.
type forms struct {
	// hash makes a fingerprint of a list of values, each in the form of cell.
	hash, cell string
	// seconds and number make a double of a date or time, and of a number.
	seconds, number string
	floor           string
	count, sum      string
}

var dialects = map[params.Dialect]forms{
	params.MySQL: {
		// CRC32 is the only quick hash that every server has. It is linear, so changes to two rows could cancel each
		// other in a sum. Hashing its decimal digits again prevents that.
		hash: "CAST(CRC32(CRC32(CONCAT_WS(',', %s))) AS SIGNED)", cell: "IFNULL(CRC32(%s), -1)",
		seconds: "(TO_SECONDS(%s) - 62167219200e0)", number: "(%s + 0e0)", floor: "(FLOOR(%s) + 0e0)",
		count: "count(*)", sum: "CAST(sum(%s) AS CHAR)",
	},
	params.PostgreSQL: {
		hash: "pg_catalog.hashtextextended(ROW(%s)::text, 0)", cell: "%s",
		seconds: "pg_catalog.date_part('epoch', %s)", number: "(%s)::float8", floor: "floor(%s)",
		count: "count(*)", sum: "sum(%s)::text",
	},
	params.ClickHouse: {
		hash: "toInt64(cityHash64(toString(tuple(%s))))", cell: "%s",
		seconds: "toFloat64(toDateTime64(%s, 6, 'UTC'))", number: "toFloat64(%s)", floor: "floor(%s)",
		count: "toInt64(count())", sum: "toString(sum(toInt128(%s)))",
	},
	params.DuckDB: {
		hash: "(hash(row(%s)::VARCHAR) >> 1)::BIGINT", cell: "%s",
		seconds: "epoch(%s)", number: "(%s)::DOUBLE", floor: "floor(%s)",
		count: "count(*)", sum: "sum(%s)::VARCHAR",
	},
}

// SQL writes the parts of one request's statement.
type SQL struct {
	Request connector.Request
	Dialect params.Dialect
	// Value is the expression of the column with that name.
	Value func(column string) string
	// RowVersion, if set, is the system's own expression for the fingerprint.
	RowVersion string
}

// Fingerprint is the expression of connector.FingerprintColumn.
func (s SQL) Fingerprint() string {
	if s.RowVersion != "" {
		return s.RowVersion
	}
	cells := make([]string, len(s.Request.Fingerprint))
	for i, name := range s.Request.Fingerprint {
		cells[i] = fmt.Sprintf(dialects[s.Dialect].cell, s.Value(name))
	}
	return fmt.Sprintf(dialects[s.Dialect].hash, strings.Join(cells, ", "))
}

// Wanted reports whether the request asks for a tally.
func (s SQL) Wanted() bool { return s.Request.Ranges != nil && s.Request.Ranges.Tally }

// Columns are the expressions of connector.TallySchema, with their names.
func (s SQL) Columns() []string {
	forms := dialects[s.Dialect]
	columns := []string{s.rangeNumber(), forms.count, fmt.Sprintf(forms.sum, s.Fingerprint())}
	for i, column := range connector.TallySchema {
		columns[i] += " AS " + column.Name
	}
	return columns
}

// Clauses follow the FROM of a tally.
func (s SQL) Clauses() string { return " GROUP BY " + connector.TallySchema[0].Name }

// Condition is true of the rows that the request's ranges choose.
func (s SQL) Condition() string {
	ranges := s.Request.Ranges
	number := s.rangeNumber()
	condition := number + " > " + literal(ranges.Top)
	if len(ranges.Chosen) > 0 {
		chosen := make([]string, len(ranges.Chosen))
		for i, each := range ranges.Chosen {
			chosen[i] = literal(each)
		}
		condition += " OR " + number + " IN (" + strings.Join(chosen, ",") + ")"
	}
	if ranges.Null {
		condition += " OR " + number + " IS NULL"
	}
	return "(" + condition + ")" + s.spans()
}

// maxSpans keeps a server that has no index for them from spending long on each row.
const maxSpans = 512

// spans repeats the Condition for a column of integers, in a form that an index can serve. The spans are a little
// wider than the ranges where a double cannot hold every integer.
func (s SQL) spans() string {
	ranges := s.Request.Ranges
	if !ranges.Column.Type.IsWholeNumber() || len(ranges.Chosen) > maxSpans {
		return ""
	}
	column := s.Value(ranges.Column.Name)
	bound := func(number, towards float64) string {
		return strconv.FormatFloat(math.Trunc(math.Nextafter(number*ranges.Width, towards)), 'f', 0, 64)
	}
	spans := []string{column + " >= " + bound(ranges.Top+1, math.Inf(-1))}
	for _, number := range ranges.Chosen {
		spans = append(spans, column+" BETWEEN "+bound(number, math.Inf(-1))+" AND "+bound(number+1, math.Inf(1)))
	}
	if ranges.Null {
		spans = append(spans, column+" IS NULL")
	}
	return " AND (" + strings.Join(spans, " OR ") + ")"
}

func (s SQL) rangeNumber() string {
	forms := dialects[s.Dialect]
	column := s.Request.Ranges.Column
	toDouble := forms.number
	if kind := column.Type.Kind; kind == contracts.Date || kind == contracts.Timestamp || kind == contracts.TimestampNTZ {
		toDouble = forms.seconds
	}
	return fmt.Sprintf(forms.floor, fmt.Sprintf(toDouble, s.Value(column.Name))+" / "+literal(s.Request.Ranges.Width))
}

// literal writes a whole number so that every dialect reads it exactly.
func literal(number float64) string {
	if math.Abs(number) < 1<<53 {
		return strconv.FormatFloat(number, 'f', 0, 64)
	}
	return strconv.FormatFloat(number, 'e', -1, 64)
}
