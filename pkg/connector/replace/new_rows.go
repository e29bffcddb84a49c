package replace

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/excerpt"
)

// A new row outside `where` would be added again by every run, since no run would remove it.

// shownColumns is how many of a row's values a message has, unless the condition itself names more.
const shownColumns = 8

// CheckPart fails unless all rows of a part meet the load's `where`.
func CheckPart(ctx context.Context, load connector.Load, part connector.Part) error {
	return checkParts(ctx, load, fit.Unchanged(load.Schema).Columns, []connector.Part{part})
}

// CheckAsStored is CheckPart for the values that the plan makes of the rows. Text that becomes a number, for one, may
// then compare differently. It reads no part if the columns that `where` names keep their types.
func CheckAsStored(ctx context.Context, load connector.Load, plan *fit.Plan, parts []connector.Part) error {
	loaded, err := newFilter(ctx, load, load.Schema, settingsOf(load))
	if err != nil {
		return err
	}
	columns := fit.Unchanged(load.Schema).Columns
	for _, m := range plan.Columns {
		at := load.Schema.Index(m.Source)
		if loaded.Columns.Index(m.Source) >= 0 && changesType(load.Schema[at].Type, m.Into) {
			columns[at] = asStored(m)
		}
	}
	isConverted := func(m fit.Mapping) bool { return m.Into.Class != fit.Unsupported }
	if !slices.ContainsFunc(columns, isConverted) {
		return nil
	}
	return checkParts(ctx, load, columns, parts)
}

func changesType(from contracts.Type, into fit.Type) bool {
	to := into.Holder()
	bothIntegers := drift.Integer(from) && drift.Integer(to)
	return into.Class != fit.Unsupported && !to.Equal(from) && !bothIntegers
}

// asStored returns the mapping that gives a column's values as a read of the target will.
func asStored(m fit.Mapping) fit.Mapping {
	if m.Into.Class == fit.Instant && m.Type.Kind == contracts.String {
		m.SQL = fmt.Sprintf("timezone(%s, CAST(%s AS TIMESTAMP))", duck.Literal(m.Into.Zone), m.SQL)
	}
	m.Type = m.Into.Holder()
	m.SQL = "CAST(" + m.SQL + " AS " + duck.TypeName(m.Type) + ")"
	return m
}

// checkParts takes a mapping for each of the load's columns.
func checkParts(ctx context.Context, load connector.Load, columns []fit.Mapping, parts []connector.Part) error {
	var schema contracts.Schema
	var values []string
	for _, m := range columns {
		schema = append(schema, contracts.Column{Name: m.Source, Type: m.Type})
		values = append(values, m.SQL+" AS "+duck.Ident(m.Source))
	}
	filter, err := newFilter(ctx, load, schema, settingsOf(load))
	if err != nil {
		return fmt.Errorf("`where` cannot be applied to the columns of the target: %w", err)
	}
	for _, part := range parts {
		file, err := part.Fetch(ctx)
		if err != nil {
			return err
		}
		rows := fmt.Sprintf("SELECT %s, row_number() OVER () AS %s FROM %s",
			strings.Join(values, ", "), IDColumn, fit.Scan(file))
		offender, err := filter.findOffender(ctx, load, file, rows, part.Rows)
		if err != nil {
			return err
		}
		if offender != "" {
			return fmt.Errorf("a new row does not meet `where: %.200s`%s: %s; leave such rows out in the query, "+
				"or widen `where`", strings.Join(strings.Fields(load.Write.Where), " "), conversions(columns), offender)
		}
	}
	return nil
}

func conversions(columns []fit.Mapping) (text string) {
	for _, m := range columns {
		if m.Into.Class != fit.Unsupported {
			text += fmt.Sprintf(", with %s stored as %s", m.Source, m.Into.Name)
		}
	}
	return text
}

// findOffender describes one of so many rows that does not meet the condition. It returns "" if all do.
func (f *Filter) findOffender(
	ctx context.Context, load connector.Load, file, rows string, count int64,
) (offender string, err error) {
	session, err := f.Open(ctx, load, []string{file}, 1)
	if err != nil {
		return "", err
	}
	defer session.Close()
	var meeting int64
	err = session.QueryRowContext(ctx, "SELECT count(*) FROM ("+f.Select(rows)+")").Scan(&meeting)
	if err != nil || meeting == count {
		return "", f.Explain(err)
	}
	names := f.shown(load.Schema)
	cells := make([]sql.NullString, len(names))
	texts := make([]string, len(names))
	targets := make([]any, len(names))
	for i, name := range names {
		texts[i] = "CAST(" + duck.Ident(name) + " AS VARCHAR)"
		targets[i] = &cells[i]
	}
	query := fmt.Sprintf("SELECT %s FROM (%s) ANTI JOIN (%s) USING (%s) ORDER BY %[4]s LIMIT 1",
		strings.Join(texts, ", "), rows, f.Select(rows), IDColumn)
	err = session.QueryRowContext(ctx, query).Scan(targets...)
	if errors.Is(err, sql.ErrNoRows) { // The part's count is wrong, which its sink reports.
		return "", nil
	}
	for i, name := range names {
		texts[i] = name + " = NULL"
		if cells[i].Valid {
			texts[i] = fmt.Sprintf("%s = %.80q", name, excerpt.Text(cells[i].String))
		}
	}
	return strings.Join(texts, ", "), f.Explain(err)
}

// shown names the columns that the condition tests, and then some others, by which the row can be found.
func (f *Filter) shown(all contracts.Schema) []string {
	names := f.Columns.Names()
	for _, column := range all {
		if len(names) < shownColumns && f.Columns.Index(column.Name) < 0 {
			names = append(names, column.Name)
		}
	}
	return names
}
