package report

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
	"github.com/millrace-etl/millrace/pkg/format/java/javatime"
	"github.com/millrace-etl/millrace/pkg/format/render"
)

// column reads the values of a scalar column from DuckDB's vectors.
type column struct {
	contracts.Column
	// zone is that of the clock on which its timestamps are written. A timestamp_ntz stays as it is, so it has UTC.
	zone javatime.Zone

	// The rest is that of the vector that was last bound. Its type says which slice has the values.
	valid   vector.Validity
	numbers []int64 // integers, booleans as 0 and 1, days or microseconds from 1970
	floats  []float32
	doubles []float64
	texts   []vector.String // strings, and the digits of decimals
}

func (f *File) columnsOf(schema contracts.Schema) []*column {
	columns := make([]*column, len(schema))
	for i, of := range schema {
		columns[i] = &column{Column: of}
		if of.Type.Kind == contracts.Timestamp {
			columns[i].zone = f.zone
		}
	}
	return columns
}

// fetched is the SQL that gives a column's value in the form that bind expects.
func (c *column) fetched(value string) string {
	switch c.Type.Kind {
	case contracts.String, contracts.Decimal:
		return "CAST(" + value + " AS VARCHAR)"
	case contracts.Float, contracts.Double, contracts.Timestamp, contracts.TimestampNTZ:
		return "CAST(" + value + " AS " + duck.TypeName(c.Type) + ")"
	case contracts.Date:
		return "CAST(" + value + " - DATE '1970-01-01' AS BIGINT)"
	default:
		return "CAST(" + value + " AS BIGINT)"
	}
}

func (c *column) bind(v *vector.Vector, rows int) {
	c.valid = v.Validity()
	switch c.Type.Kind {
	case contracts.String, contracts.Decimal:
		c.texts = vector.Values[vector.String](v, rows)
	case contracts.Float:
		c.floats = vector.Values[float32](v, rows)
	case contracts.Double:
		c.doubles = vector.Values[float64](v, rows)
	default:
		c.numbers = vector.Values[int64](v, rows)
	}
}

func (c *column) isNull(row int) bool { return c.valid.Bit(row) == 0 }

// stream binds the columns to the rows in their order, and calls each for every row. It returns their number.
func (r Rows) stream(ctx context.Context, columns []*column, each func(row int) error) (count int64, err error) {
	bridge, err := r.Session.Bridge()
	if err != nil {
		return 0, err
	}
	terms := make([]string, len(columns))
	for i, c := range columns {
		terms[i] = fmt.Sprintf("%s AS c%d", c.fetched(position(i)), i)
	}
	sink := func(vectors []vector.Vector, rows int) error {
		for i, c := range columns {
			c.bind(&vectors[i], rows)
		}
		count += int64(rows)
		for row := range rows {
			if err := each(row); err != nil {
				return err
			}
		}
		return nil
	}
	if err := bridge.Stream(ctx, r.selecting(terms), sink); err != nil {
		return 0, cmp.Or(bridge.Failure(), context.Cause(ctx), err)
	}
	return count, nil
}

// position is the SQL for the column at an index.
func position(i int) string { return "#" + strconv.Itoa(i+1) }

func (r Rows) selecting(terms []string) string {
	return "SELECT " + strings.Join(terms, ", ") + " FROM (" + r.Query + ")"
}

func (c *column) failure(err error) error { return fmt.Errorf("column %q: %w", c.Name, err) }

const secondsPerDay = 24 * 60 * 60

// appendText adds the usual spelling of a value, which has all of it.
func (c *column) appendText(out []byte, row int) []byte {
	switch c.Type.Kind {
	case contracts.String:
		return append(out, c.texts[row].Bytes()...)
	case contracts.Decimal:
		return appendDecimal(out, c.texts[row].Bytes())
	case contracts.Float:
		return render.AppendFloat(out, float64(c.floats[row]), 32)
	case contracts.Double:
		return render.AppendFloat(out, c.doubles[row], 64)
	case contracts.Boolean:
		return strconv.AppendBool(out, c.numbers[row] != 0)
	case contracts.Date:
		return appendDate(out, time.Unix(c.numbers[row]*secondsPerDay, 0).UTC())
	case contracts.Timestamp, contracts.TimestampNTZ:
		return c.appendTimestamp(out, c.numbers[row])
	default:
		return strconv.AppendInt(out, c.numbers[row], 10)
	}
}

// appendDecimal adds the 0 that DuckDB leaves out where a type has no place before the point.
func appendDecimal(out, text []byte) []byte {
	digits, negative := bytes.CutPrefix(text, []byte("-"))
	if negative {
		out = append(out, '-')
	}
	if digits[0] == '.' {
		out = append(out, '0')
	}
	return append(out, digits...)
}

// appendDate uses the layout for which package time has a fast path, and drops the time of day.
func appendDate(out []byte, at time.Time) []byte {
	out = at.AppendFormat(out, time.RFC3339)
	return out[:len(out)-len("T00:00:00Z")]
}

// wallClock is what the zone's clocks show at an instant. They show the same again when they are put back, and
// repeated says that this is that second time.
func (c *column) wallClock(instant int64) (local int64, repeated bool) {
	local = c.zone.Local(instant)
	return local, c.zone.Instant(local) != instant
}

// appendTimestamp adds a time as the clock shows it, with its offset only where it would be misread without.
func (c *column) appendTimestamp(out []byte, instant int64) []byte {
	local, repeated := c.wallClock(instant)
	start := len(out)
	out = time.UnixMicro(local).UTC().AppendFormat(out, time.RFC3339Nano)
	out = out[:len(out)-len("Z")]
	out[start+bytes.IndexByte(out[start:], 'T')] = ' '
	if !repeated {
		return out
	}
	offset := int((local - instant) / 1e6)
	layout := "-07:00"
	if offset%60 != 0 {
		layout = "-07:00:00"
	}
	return time.UnixMicro(instant).In(time.FixedZone("", offset)).AppendFormat(out, layout)
}
