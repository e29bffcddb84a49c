package duck

import (
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
)

// Ident quotes a name for DuckDB.
func Ident(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }

// Literal quotes text for DuckDB.
func Literal(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, "\x00") { // a NUL would end the statement's C string
		return "(" + strings.ReplaceAll(quoted, "\x00", "' || chr(0) || '") + ")"
	}
	return quoted
}

var globEscaper = strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]")

// Files is a list of paths for a read_* function, which would take a bare path for a glob.
func Files(paths ...string) string {
	quoted := make([]string, len(paths))
	for i, path := range paths {
		quoted[i] = Literal(globEscaper.Replace(path))
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

var scalarTypeNames = map[contracts.Kind]string{
	contracts.Void: "INTEGER", contracts.Boolean: "BOOLEAN",
	contracts.TinyInt: "TINYINT", contracts.SmallInt: "SMALLINT", contracts.Int: "INTEGER", contracts.BigInt: "BIGINT",
	contracts.Float: "FLOAT", contracts.Double: "DOUBLE", contracts.String: "VARCHAR", contracts.Binary: "BLOB",
	contracts.Date: "DATE", contracts.Timestamp: "TIMESTAMPTZ", contracts.TimestampNTZ: "TIMESTAMP",
	// Months, microseconds, all three fields, and JSON text.
	contracts.YearMonthInterval: "INTEGER", contracts.DayTimeInterval: "BIGINT",
	contracts.CalendarInterval: "INTERVAL", contracts.Variant: "VARCHAR",
	contracts.CollatedString: "VARCHAR",
}

// TypeName is the DuckDB type that holds t wherever rows pass from one step, chunk or connector to the next.
func TypeName(t contracts.Type) string {
	switch t.Kind {
	case contracts.Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	case contracts.Array:
		return TypeName(*t.Elem) + "[]"
	case contracts.Map:
		return "MAP(" + TypeName(*t.Key) + ", " + TypeName(*t.Elem) + ")"
	case contracts.Struct:
		fields := make([]string, len(t.Fields))
		for i, field := range t.Fields {
			fields[i] = Ident(field.Name) + " " + TypeName(field.Type)
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	default:
		return scalarTypeNames[t.Kind]
	}
}
