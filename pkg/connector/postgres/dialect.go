package postgres

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/internal/pushdown"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// dialect is the server as the sink knows it.
type dialect struct{ *server }

var (
	_ sqlsink.Dialect = dialect{}
	_ sqlsink.Session = (*writer)(nil)
)

func (d dialect) OpenSession(ctx context.Context, timezone string) (sqlsink.Session, error) {
	loading := *d.server
	loading.loads = true
	opened, err := loading.connect(ctx, timezone)
	if err != nil {
		return nil, err
	}
	limit, err := opened.texts(ctx, "SHOW lock_timeout")
	if err != nil {
		opened.Close()
		return nil, err
	}
	return &writer{session: opened, hasLockTimeout: limit[0][0] != "0", looksUp: map[string][]string{}}, nil
}

func (dialect) TransactionalDDL() bool { return true }

// incomparable are the built-in types that have no equality, or one that compares areas.
var incomparable = []string{"json", "xml", "point", "box", "circle", "path", "polygon"}

func (dialect) Same(column sqlsink.Column, a, b string) string {
	switch {
	case slices.Contains(incomparable, strings.TrimSuffix(column.Base, "[]")):
		return a + "::text = " + b + "::text"
	case column.Base != column.Type: // A work table has the base type, and a domain over an enum has no operators.
		return a + "::" + column.Base + " = " + b
	default:
		return a + " = " + b
	}
}

func (d dialect) Sortable(column sqlsink.Column, value string) string {
	if d.Fit(column).Class != fit.Text {
		return value
	}
	// Unlike a cast, concat gives the text that a read gives.
	return fmt.Sprintf(`(CASE WHEN %s IS DISTINCT FROM NULL THEN concat(%[1]s) END COLLATE "C")`, value)
}

func (dialect) Update(table, work string, set []sqlsink.Assignment, condition string) string {
	terms := make([]string, len(set))
	for i, assignment := range set {
		terms[i] = syntax.Name(assignment.Column) + " = " + assignment.Value
	}
	return fmt.Sprintf("UPDATE %s AS %s SET %s FROM %s AS %s WHERE %s",
		table, sqlsink.Stored, strings.Join(terms, ", "), work, sqlsink.Fresh, condition)
}

func (dialect) Delete(table, alias, condition string) string {
	return "DELETE FROM " + table + " AS " + alias + " WHERE " + condition
}

func (dialect) Insert(table, columns, query string) string {
	if columns == "" {
		return "INSERT INTO " + table + " " + query
	}
	return "INSERT INTO " + table + " (" + columns + ") OVERRIDING SYSTEM VALUE " + query
}

func (dialect) Conditions(columns []rdbms.Column) pushdown.Source {
	source := syntax.Conditions(columns)
	// A cast to text drops the blanks that pad a char(n), which a read keeps.
	source.Columns = slices.DeleteFunc(source.Columns, func(c contracts.Column) bool {
		return columns[rdbms.SchemaOf(columns).Index(c.Name)].Native == "bpchar"
	})
	source.Time = func(column contracts.Column, moment time.Time) string {
		text := moment.Format("2006-01-02 15:04:05.999999")
		if column.Type.Kind == contracts.Timestamp {
			text += "+00"
		}
		return literal(text)
	}
	// Printable ASCII is the same in all of the server's encodings, and sorts before their other characters.
	source.Text = func(_ contracts.Column, text string) string {
		if strings.ContainsFunc(text, func(letter rune) bool { return letter < ' ' || letter > '~' }) {
			return ""
		}
		return literal(text) + ` COLLATE "C"`
	}
	return source
}

func (dialect) Digest(_ []sqlsink.Column, values []string) string {
	return "encode(sha256(textsend(ROW(" + strings.Join(values, ", ") + `)::text)), 'hex') COLLATE "C"`
}

func (dialect) SelectDistinct(expressions []string) string {
	return "SELECT DISTINCT ON (1) " + strings.Join(expressions, ", ")
}

// literal relies on standard_conforming_strings, which each session sets.
func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func nameOf(table sqlsink.Table) string { return syntax.Name(table.Schema, table.Name) }

func list(names []string) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = syntax.Name(name)
	}
	return strings.Join(quoted, ", ")
}
