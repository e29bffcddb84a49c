package stored

import (
	"strconv"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Castable is the text that DuckDB casts to a value of a log, in any time zone.
func Castable(value tablelog.Value, t contracts.Type) *string {
	const wallClock = "2006-01-02 15:04:05.999999"
	if value == nil {
		return nil
	}
	number, err := strconv.ParseInt(*value, 10, 64)
	switch {
	case t.Kind == contracts.Binary:
		var escaped strings.Builder
		for digits := *value; len(digits) >= 2; digits = digits[2:] {
			escaped.WriteString(`\x` + digits[:2])
		}
		return new(escaped.String())
	case err != nil:
		return value
	case t.Kind == contracts.Date:
		return new(time.Date(1970, 1, 1+int(number), 0, 0, 0, 0, time.UTC).Format(time.DateOnly))
	case t.Kind == contracts.TimestampNTZ:
		return new(time.UnixMicro(number).UTC().Format(wallClock))
	case t.Kind == contracts.Timestamp:
		return new(time.UnixMicro(number).UTC().Format(wallClock) + "+00")
	default:
		return value
	}
}

// PartitionValue returns the value that all of a file's rows have in a column, if its partition says so.
func PartitionValue(file tablelog.File, column string) (_ tablelog.Value, isKnown bool) {
	for i, field := range file.Partitions {
		if field.Transform == contracts.Identity && field.Column == column {
			return file.Values[i], true
		}
	}
	return nil, false
}

func literal(text *string) string {
	if text == nil {
		return "NULL"
	}
	return duck.Literal(*text)
}
