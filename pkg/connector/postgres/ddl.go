package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

func createState(schema string) string {
	return "CREATE TABLE IF NOT EXISTS " + syntax.Name(schema, sqlsink.StateTable) +
		` (target text COLLATE "C", name text COLLATE "C", content text NOT NULL, PRIMARY KEY (target, name))`
}

func (w *writer) CreateState(ctx context.Context, target sqlsink.Table) error {
	statements := []string{createState(target.Schema)}
	if !target.HasSchema {
		statements = slices.Insert(statements, 0, "CREATE SCHEMA IF NOT EXISTS "+syntax.Name(target.Schema))
	}
	// IF NOT EXISTS does not see what another load is creating at this moment. It fails once that has committed.
	err := w.bounded(ctx, statements...)
	if errors.Is(err, sqlsink.ErrConflict) {
		err = w.bounded(ctx, statements...)
	}
	return err
}

func (w *writer) Create(ctx context.Context, table sqlsink.Table) error {
	name := nameOf(table)
	var columns []string
	comments := []string{"COMMENT ON TABLE " + name + " IS " + literal(table.Comment)}
	for _, column := range table.Columns {
		definition := syntax.Name(column.Name) + " " + column.Type
		if !column.Nullable {
			definition += " NOT NULL"
		}
		columns = append(columns, definition)
		if column.Comment != "" {
			comments = append(comments,
				"COMMENT ON COLUMN "+name+"."+syntax.Name(column.Name)+" IS "+literal(column.Comment))
		}
	}
	create := "CREATE TABLE IF NOT EXISTS " + name + " (" + strings.Join(columns, ", ") + ")"
	return w.bounded(ctx, append([]string{create}, comments...)...)
}

// Adopt renames first, so that the server names the indexes after the target. Nothing shows before the commit.
func (w *writer) Adopt(ctx context.Context, staging, target sqlsink.Table, write contracts.Write) error {
	const nullsMayMatch = 15
	alter := "ALTER TABLE " + nameOf(target)
	statements := []string{"ALTER TABLE " + nameOf(staging) + " RENAME TO " + syntax.Name(target.Name)}
	takesNull := func(name string) bool { return target.Column(name).Nullable }
	switch {
	case len(write.Key) == 0:
	case !slices.ContainsFunc(write.Key, takesNull):
		statements = append(statements, alter+" ADD PRIMARY KEY ("+list(write.Key)+")")
	case w.release() >= nullsMayMatch:
		statements = append(statements, alter+" ADD UNIQUE NULLS NOT DISTINCT ("+list(write.Key)+")")
	default:
		statements = append(statements, alter+" ADD UNIQUE ("+list(write.Key)+")")
	}
	if len(write.PartitionBy) > 0 {
		statements = append(statements, "CREATE INDEX ON "+nameOf(target)+" ("+list(write.PartitionBy)+")")
	}
	// From release 18 on, each NOT NULL is a constraint with a name, which starts with that of its table.
	constraints, err := w.texts(ctx, "SELECT conname::text, (left(attname, 30) || '_' || attnum || '_not_null')::name "+
		"FROM pg_catalog.pg_constraint JOIN pg_catalog.pg_attribute ON attrelid = conrelid AND attnum = conkey[1] "+
		"WHERE contype = 'n' AND conrelid = $1::regclass", nameOf(staging))
	if err != nil {
		return err
	}
	for _, names := range constraints {
		statements = append(statements, alter+" RENAME CONSTRAINT "+syntax.Name(names[0])+" TO "+syntax.Name(names[1]))
	}
	return w.exec(ctx, statements...)
}

func (w *writer) release() (major int) {
	_, _ = fmt.Sscanf(w.conn.ParameterStatus("server_version"), "%d", &major) // 0 counts as an old release
	return major
}

func (w *writer) Alter(ctx context.Context, target sqlsink.Table, changes []sqlsink.Change) error {
	var actions []string
	for _, change := range changes {
		name := syntax.Name(change.To.Name)
		switch {
		case change.From.Name == "":
			actions = append(actions, "ADD COLUMN "+name+" "+change.To.Type)
		case change.Blank:
			actions = append(actions, "ALTER COLUMN "+name+" TYPE "+change.To.Type+" USING NULL")
		case change.From.Type != change.To.Type:
			actions = append(actions, "ALTER COLUMN "+name+" TYPE "+change.To.Type)
		}
		if change.From.Name != "" && change.To.Nullable && !change.From.Nullable {
			actions = append(actions, "ALTER COLUMN "+name+" DROP NOT NULL")
		}
	}
	return w.exec(ctx, "ALTER TABLE "+nameOf(target)+" "+strings.Join(actions, ", "))
}

func (w *writer) CreateWork(
	ctx context.Context, _ sqlsink.Table, name string, columns []sqlsink.Column, key []string,
) (string, error) {
	table := syntax.Name("pg_temp", name)
	definitions := make([]string, len(columns))
	w.looksUp[table] = slices.Clone(key)
	for i, column := range columns {
		definitions[i] = syntax.Name(column.Name) + " " + column.Base
		if column.Collation != "" {
			definitions[i] += " COLLATE " + column.Collation
		}
		if column.Name == contracts.MarkColumn || column.Name == contracts.ActionColumn {
			w.looksUp[table] = append(w.looksUp[table], column.Name)
		}
	}
	return table, w.exec(ctx, "CREATE TEMPORARY TABLE "+table+" ("+strings.Join(definitions, ", ")+") ON COMMIT DROP")
}

// Analyze leaves out the columns that no condition tests, since they would take most of its time.
func (w *writer) Analyze(ctx context.Context, work string) error {
	if len(w.looksUp[work]) == 0 {
		return nil
	}
	return w.exec(ctx, "ANALYZE "+work+" ("+list(w.looksUp[work])+")")
}
