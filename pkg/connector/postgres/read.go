package postgres

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// PostgreSQL counts from 2000, and Parquet from 1970.
const (
	epochDays   = 10957
	epochMicros = epochDays * 24 * 60 * 60 * 1e6
)

var (
	errInfinite  = errors.New("the value infinity or -infinity is not a day of the calendar")
	errMalformed = errors.New("the server sent a value that is not of the type it described")
)

var widths = map[contracts.Kind]int{
	contracts.Boolean:      1,
	contracts.SmallInt:     2,
	contracts.Int:          4,
	contracts.BigInt:       8,
	contracts.Float:        4,
	contracts.Double:       8,
	contracts.Date:         4,
	contracts.Timestamp:    8,
	contracts.TimestampNTZ: 8,
}

// decoder adds a value that is not NULL.
type decoder func(cell []byte) error

func (s *session) Read(ctx context.Context, statement rdbms.SQL, columns []rdbms.Column, to *parquet.Writer) error {
	decoders, formats := make([]decoder, len(columns)), make([]int16, len(columns))
	for i, column := range columns {
		decoders[i], formats[i] = scalarDecoder(to.Columns[i]), pgtype.BinaryFormatCode
		switch column.Type.Kind {
		case contracts.String, contracts.Decimal:
			formats[i] = pgtype.TextFormatCode
		case contracts.Array:
			decoders[i] = arrayDecoder(to.Columns[i], decoders[i])
		}
	}
	return s.stream(ctx, statement, formats, ignoreFields, func(cells [][]byte) error {
		for i, cell := range cells {
			if cell == nil {
				to.Columns[i].Null()
			} else if err := decoders[i](cell); err != nil {
				return fmt.Errorf("column %q: %w; in a `query`, %s", columns[i].Name, err, remedy(columns[i]))
			}
		}
		return to.EndRow()
	})
}

func remedy(column rdbms.Column) string {
	name := syntax.Name(column.Name)
	switch column.Type.Kind {
	case contracts.Date, contracts.Timestamp, contracts.TimestampNTZ:
		return fmt.Sprintf("make such values NULL with CASE WHEN isfinite(%s) THEN %[1]s END, "+
			"or keep their text with %[1]s::text", name)
	case contracts.Decimal:
		return fmt.Sprintf("choose its digits, as in %s::numeric(38,6), or keep its text with %[1]s::text", name)
	default:
		return fmt.Sprintf("keep its text with %s::text", name)
	}
}

func scalarDecoder(to *parquet.Column) decoder {
	kind := to.Type().Kind
	width, fixed := widths[kind]
	switch {
	case kind == contracts.Decimal:
		return to.Decimal
	case !fixed:
		return to.Bytes
	}
	add := fixedDecoder(to)
	return func(cell []byte) error {
		if len(cell) != width {
			return errMalformed
		}
		return add(cell)
	}
}

func fixedDecoder(to *parquet.Column) decoder {
	switch to.Type().Kind {
	case contracts.Boolean:
		return func(cell []byte) error { to.Bool(cell[0] != 0); return nil }
	case contracts.SmallInt:
		return func(cell []byte) error { to.Int(int32(int16(binary.BigEndian.Uint16(cell)))); return nil }
	case contracts.Int:
		return func(cell []byte) error { to.Int(int32At(cell, 0)); return nil }
	case contracts.BigInt:
		return func(cell []byte) error { to.Long(int64(binary.BigEndian.Uint64(cell))); return nil }
	case contracts.Float:
		return func(cell []byte) error { to.Float(math.Float32frombits(binary.BigEndian.Uint32(cell))); return nil }
	case contracts.Double:
		return func(cell []byte) error { to.Double(math.Float64frombits(binary.BigEndian.Uint64(cell))); return nil }
	case contracts.Date:
		return func(cell []byte) error { return addDate(to, int32At(cell, 0)) }
	default:
		return func(cell []byte) error { return addTimestamp(to, int64(binary.BigEndian.Uint64(cell))) }
	}
}

func int32At(cell []byte, offset int) int32 { return int32(binary.BigEndian.Uint32(cell[offset:])) }

func addDate(to *parquet.Column, days int32) error {
	if days == math.MaxInt32 || days == math.MinInt32 {
		return errInfinite
	}
	to.Int(days + epochDays)
	return nil
}

func addTimestamp(to *parquet.Column, micros int64) error {
	if micros == math.MaxInt64 || micros == math.MinInt64 {
		return errInfinite
	}
	if micros >= math.MaxInt64-epochMicros {
		return errors.New("a value is later than the last timestamp, which is in the year 294247")
	}
	to.Long(micros + epochMicros)
	return nil
}

// arrayDecoder reads the binary form: dimensions, flags and element type; a length and a first index for
// each dimension; then each element after its length.
func arrayDecoder(to *parquet.Column, element decoder) decoder {
	const header, withDimension = 12, 20
	return func(cell []byte) error {
		switch {
		case len(cell) == header:
			to.Array(0)
			return nil
		case len(cell) < withDimension:
			return errMalformed
		case int32At(cell, 0) > 1:
			return fmt.Errorf("a value has %d dimensions, and the column is read as a plain array", int32At(cell, 0))
		case int32At(cell, header+4) != 1:
			return fmt.Errorf("a value starts at index %d, and the column is read as a plain array", int32At(cell, header+4))
		}
		return addElements(to, element, int(int32At(cell, header)), cell[withDimension:])
	}
}

func addElements(to *parquet.Column, element decoder, count int, rest []byte) error {
	to.Array(count)
	for range count {
		if len(rest) < 4 || int(int32At(rest, 0)) > len(rest)-4 {
			return errMalformed
		}
		length := int(int32At(rest, 0))
		rest = rest[4:]
		if length < 0 {
			to.Null()
			continue
		}
		if err := element(rest[:length]); err != nil {
			return err
		}
		rest = rest[length:]
	}
	return nil
}
