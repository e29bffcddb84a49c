package mysql

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
	"github.com/millrace-etl/millrace/pkg/connector/internal/sqlsink"
)

// These are conditions on information_schema.columns. MariaDB shows defaults as SQL, and so has the word NULL for none.
const (
	hasDefault  = "(column_default IS NOT NULL /*M! AND column_default <> 'NULL' */ OR extra LIKE '%auto_increment%')"
	isGenerated = "(COALESCE(generation_expression, '') <> '')"
)

// Each part names one table, since MariaDB would otherwise open all those of the database.
const findTables = `SELECT 'schema', schema_name, '', '', '' FROM information_schema.schemata WHERE schema_name = ?
UNION ALL SELECT 'state', '', '', '', '' FROM information_schema.tables WHERE table_schema = ? AND table_name = ?
UNION ALL SELECT 'target', table_name, table_comment, t.engine,
	(SELECT transactions FROM information_schema.engines e WHERE e.engine = t.engine)
FROM information_schema.tables t WHERE table_schema = ? AND table_name = ?`

const findColumns = "SELECT column_name, column_type, collation_name, column_comment, is_nullable, " + hasDefault +
	", " + isGenerated + " FROM information_schema.columns WHERE table_schema = ? AND table_name = ? " +
	"ORDER BY ordinal_position"

func (w *writer) Describe(ctx context.Context, schema, name string) (sqlsink.Table, error) {
	table := sqlsink.Table{Schema: cmp.Or(schema, w.database), Name: name}
	if table.Schema == "" {
		return table, errors.New("the table has no database" + remedies[noDatabase])
	}
	found, err := w.texts(ctx, findTables, table.Schema, table.Schema, sqlsink.StateTable, table.Schema, name)
	if err != nil {
		return table, err
	}
	var target []string
	for _, row := range found {
		switch row[0] {
		case "schema":
			table.HasSchema = true
		case "state":
			table.HasState = true
		default:
			target = row
		}
	}
	if table.HasSchema && w.database == "" { // MariaDB looks for the alias of a DELETE in the session's database.
		err = w.exec(ctx, "USE "+syntax.Name(table.Schema))
	}
	if target == nil || err != nil {
		return table, err
	}
	table.Name = target[1] // Some servers ignore its case.
	table.Comment = target[2]
	switch engine := target[3]; {
	case engine == "":
		return table, fmt.Errorf("%s is a view; load a table", name)
	case target[4] != "YES":
		return table, fmt.Errorf("%s has the engine %s, which cannot take back a load that fails; "+
			"run ALTER TABLE %s ENGINE = InnoDB", name, engine, syntax.Name(name))
	}
	table.Columns, err = w.tableColumns(ctx, table.Schema, table.Name)
	return table, err
}

func (s *session) sourceColumns(ctx context.Context, source rdbms.Source) ([]sqlsink.Column, error) {
	return s.tableColumns(ctx, cmp.Or(schemaOf(source), s.database), source.Table[len(source.Table)-1])
}

func (s *session) tableColumns(ctx context.Context, schema, name string) (columns []sqlsink.Column, _ error) {
	rows, err := s.texts(ctx, findColumns, schema, name)
	for _, row := range rows {
		c := sqlsink.Column{
			Name: row[0], Type: cmp.Or(notedIn(row[1], row[3]).name, row[1]), Collation: row[2], Comment: row[3],
			Nullable: row[4] == "YES", HasDefault: row[5] == "1", Generated: row[6] == "1",
		}
		c.Base = c.Type
		c.Fixed = c.Generated || isFixed(c)
		columns = append(columns, c)
	}
	return columns, err
}

const findReferrers = `SELECT k.constraint_name, k.table_schema, k.table_name, k.column_name, k.referenced_column_name,
	r.delete_rule, r.update_rule
FROM information_schema.key_column_usage k JOIN information_schema.referential_constraints r
	ON r.constraint_schema = k.table_schema AND r.table_name = k.table_name AND r.constraint_name = k.constraint_name
WHERE k.referenced_table_schema = ? AND k.referenced_table_name = ?
	AND (@@lower_case_table_names > 0 OR CAST(k.referenced_table_name AS BINARY) = CAST(? AS BINARY))
ORDER BY k.table_schema, k.table_name, k.constraint_name, k.ordinal_position`

// Referrers implements sqlsink.ReferrerFinder, since MariaDB opens each of its tables to answer.
func (w *writer) Referrers(ctx context.Context, target sqlsink.Table) (referrers []sqlsink.Referrer, _ error) {
	rows, err := w.texts(ctx, findReferrers, target.Schema, target.Name, target.Name)
	previous := ""
	for _, row := range rows {
		if constraint := syntax.Name(row[:3]...); constraint != previous {
			previous = constraint
			referrers = append(referrers, sqlsink.Referrer{
				Constraint: row[0], Schema: row[1], Table: row[2],
				Cascades: passesOn(row[5]), Follows: passesOn(row[6]), RowByRow: true,
			})
		}
		last := &referrers[len(referrers)-1]
		last.Columns = append(last.Columns, row[3])
		last.Key = append(last.Key, row[4])
	}
	return referrers, err
}

// passesOn reports whether a foreign key's rule changes the rows that point at another.
func passesOn(rule string) bool { return rule == "CASCADE" || strings.HasPrefix(rule, "SET") }

// primaryKey names the columns of a table's primary key.
func (w *writer) primaryKey(ctx context.Context, table sqlsink.Table) ([]string, error) {
	return w.PrimaryKey(ctx, rdbms.Source{Table: []string{table.Schema, table.Name}})
}
