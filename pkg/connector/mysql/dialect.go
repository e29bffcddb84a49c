package mysql

import (
	"context"
	"encoding/hex"
	"fmt"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// exactCollation tells all different texts apart, even by a blank at the end. MySQL runs the first comment, and MariaDB
// the second.
const exactCollation = "/*!50700 utf8mb4_0900_bin*/ /*M! utf8mb4_nopad_bin*/"

// digestDigits is the length of a Digest.
const digestDigits = 32

// dialect is the part of a sink that needs no connection.
type dialect struct{ *server }

var _ sqlsink.Dialect = dialect{}

func (d dialect) OpenSession(ctx context.Context, timezone string) (sqlsink.Session, error) {
	return d.openWriter(ctx, timezone)
}

func (dialect) TransactionalDDL() bool { return false }

func (dialect) SurelyFits(*fit.Plan, string) bool { return false }

// Same compares the bytes of text, since the usual collations take 'a', 'A' and 'á' for one value. The plain test
// before that lets the server use an index.
func (dialect) Same(column sqlsink.Column, a, b string) string {
	if column.Collation == "" {
		return a + " = " + b
	}
	return fmt.Sprintf("%[1]s = %[2]s AND CAST(%[1]s AS BINARY) = CAST(%[2]s AS BINARY)", a, b)
}

func (d dialect) Sortable(column sqlsink.Column, value string) string {
	if d.Fit(column).Class != fit.Text {
		return value
	}
	return "CAST(CONVERT(" + value + " USING utf8mb4) AS BINARY)"
}

func (dialect) Update(table, work string, set []sqlsink.Assignment, condition string) string {
	assignments := make([]string, len(set))
	for i, a := range set {
		assignments[i] = sqlsink.Stored + "." + syntax.Name(a.Column) + " = " + a.Value
	}
	return fmt.Sprintf("UPDATE %s AS %s, %s AS %s SET %s WHERE %s",
		table, sqlsink.Stored, work, sqlsink.Fresh, strings.Join(assignments, ", "), condition)
}

func (dialect) Delete(table, alias, condition string) string {
	return fmt.Sprintf("DELETE %[2]s FROM %[1]s AS %[2]s WHERE %[3]s", table, alias, condition)
}

func (dialect) Insert(table, columns, query string) string {
	return "INSERT INTO " + table + " (" + columns + ") " + query
}

func (dialect) Conditions(columns []rdbms.Column) pushdown.Source {
	source := syntax.Conditions(columns)
	source.Time = func(_ contracts.Column, moment time.Time) string {
		return "TIMESTAMP " + moment.Format("'2006-01-02 15:04:05.000000'")
	}
	source.Text = func(_ contracts.Column, text string) string {
		return "_utf8mb4 x'" + hex.EncodeToString([]byte(text)) + "' COLLATE " + exactCollation
	}
	return source
}

func (dialect) SelectDistinct(expressions []string) string {
	return "SELECT DISTINCT " + strings.Join(expressions, ", ")
}

// Digest stays the same when a column is widened, or added with NULL. A row's id relies on that, since a load changes
// the columns before it looks for the rows.
func (dialect) Digest(columns []sqlsink.Column, values []string) string {
	parts := make([]string, len(values))
	for i, value := range values {
		parts[i] = fmt.Sprintf("CONCAT('%d:', %s)", i, exactText(parseDeclaration(columns[i].Base), value))
	}
	return fmt.Sprintf("LEFT(SHA2(CONCAT_WS(',', %s), 256), %d)", strings.Join(parts, ", "), digestDigits)
}

// exactText is short ASCII text without a comma, which tells a value from the others of its type.
func exactText(d declaration, value string) string {
	withoutZeros := "TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM " + value + "))"
	_, isInteger := integerBits[d.name]
	switch {
	case d.name == "decimal" && d.number(1) > 0, d.name == "datetime" && d.number(0) > 0:
		return withoutZeros
	case isInteger, d.name == "decimal", d.name == "datetime", d.name == "timestamp", d.name == "double":
		return value
	case d.name == "float": // Its own text has only six digits.
		return value + " + 0e0"
	case d.name == "date":
		return "CONCAT(" + value + ", ' 00:00:00')"
	case d.name == "bit":
		return "HEX(" + value + ")"
	default:
		return "SHA2(" + value + ", 256)"
	}
}
