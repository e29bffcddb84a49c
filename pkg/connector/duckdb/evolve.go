package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
)

func (t table) model() drift.Table {
	model := drift.Table{
		Own: strings.Contains(t.Comment, connector.CreatedComment), Blank: t.Blank, ChecksDigits: true, ChecksScale: true,
	}
	for _, c := range t.Columns {
		parsed := parseType(c.Type)
		holder := parsed.Holder()
		model.Own = model.Own || c.Marked
		model.Columns = append(model.Columns, drift.Column{
			Name: c.Name, Shown: c.Type, Type: holder, Fixed: !sparkHoldsExactly(parsed), Filled: c.HasDefault || c.Generated,
		})
	}
	return model
}

// sparkHoldsExactly reports whether Spark's type for t loses nothing of its range, its precision or its meaning.
func sparkHoldsExactly(t fit.Type) bool {
	switch t.Class {
	case fit.Exact:
		return t.Holder().Kind != contracts.String
	case fit.Array:
		return sparkHoldsExactly(*t.Elem)
	case fit.Map:
		return sparkHoldsExactly(*t.Key) && sparkHoldsExactly(*t.Elem)
	case fit.Struct:
		return !slices.ContainsFunc(t.Fields, func(field fit.Column) bool { return !sparkHoldsExactly(field.Type) })
	default:
		return t.Class == fit.Instant || t.Name == duck.TypeName(t.Holder())
	}
}

func (t table) findBlank(ctx context.Context, conn *sql.Conn, load connector.Load) (blank []string, err error) {
	for _, name := range t.model().MaybeBlank(load) {
		var filled bool
		query := "SELECT EXISTS (FROM " + t.sql() + " WHERE " + duck.Ident(name) + " IS NOT NULL)"
		if err := conn.QueryRowContext(ctx, query).Scan(&filled); err != nil {
			return nil, err
		}
		if !filled {
			blank = append(blank, name)
		}
	}
	return blank, nil
}

// changed is the table's columns after the changes.
func (t table) changed(changes []drift.Change) []column {
	columns := slices.Clone(t.Columns)
	for _, change := range changes {
		if at := slices.IndexFunc(columns, func(c column) bool { return c.Name == change.Column }); at >= 0 {
			columns[at].Type = duck.TypeName(change.To)
		} else {
			columns = append(columns, column{Name: change.Column, Type: duck.TypeName(change.To), Nullable: true})
		}
	}
	return columns
}

// checkScale refuses a change that would round a stored value, which DuckDB does without an error.
func (t table) checkScale(ctx context.Context, conn *sql.Conn, load connector.Load, change drift.Change) error {
	if change.From == "" || load.Write.Mode == contracts.Overwrite ||
		!drift.LosesScale(parseType(change.From).Holder(), change.To) {
		return nil
	}
	var rounded sql.NullString
	query := fmt.Sprintf("SELECT any_value(%[1]s)::VARCHAR FROM %[2]s WHERE trunc(%[1]s, %[3]d)::%[4]s <> %[1]s",
		duck.Ident(change.Column), t.sql(), change.To.Scale, change.From)
	if err := conn.QueryRowContext(ctx, query).Scan(&rounded); err != nil || !rounded.Valid {
		return err
	}
	return fmt.Errorf("%w: %w", connector.ErrUnchanged, drift.ErrRounds(change.Column, change.To, rounded.String))
}

// evolve alters the table in the load's transaction, and returns a note for each change.
func (t table) evolve(ctx context.Context, conn *sql.Conn, load connector.Load) (notes []string, err error) {
	changes, err := t.model().SparkChanges(load, t.Outgrown)
	if err != nil {
		return nil, err
	}
	for _, change := range changes {
		if err := t.checkScale(ctx, conn, load, change); err != nil {
			return nil, err
		}
		name, to := duck.Ident(change.Column), duck.TypeName(change.To)
		command := "ALTER COLUMN " + name + " TYPE " + to
		if change.From == "" {
			command = "ADD COLUMN " + name + " " + to
		} else if change.Blank {
			command += " USING NULL"
		}
		if _, err := conn.ExecContext(ctx, "ALTER TABLE "+t.sql()+" "+command); err != nil {
			return nil, fmt.Errorf("%w, as it refused %s: %w", connector.ErrUnchanged, command, err)
		}
		notes = append(notes, change.Note(to))
	}
	return notes, nil
}
