package datafile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// positional names a column by its position, so that no name of a user's can clash with those that the SQL adds.
func positional(i int) string { return fmt.Sprintf("c%d", i) }

func eachRow(ctx context.Context, session *duck.Session, query string, visit func(*sql.Rows) error) error {
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}

// valuesTable is a subquery of the rows, in their order, with each text cast to its column's type.
func valuesTable(columns contracts.Schema, rows [][]*string) string {
	selected := make([]string, len(columns))
	for i, column := range columns {
		texts := make([]string, len(rows))
		for j, row := range rows {
			texts[j] = literal(row[i])
		}
		selected[i] = fmt.Sprintf("CAST(unnest([%s]) AS %s) AS %s",
			strings.Join(texts, ", "), duck.TypeName(column.Type), duck.Ident(column.Name))
	}
	return "(SELECT " + strings.Join(selected, ", ") + ")"
}

func literal(text *string) string {
	if text == nil {
		return "NULL"
	}
	return duck.Literal(*text)
}

// selectByName is a subquery that finds the columns by name and names them by position. A missing one is NULL.
func selectByName(ctx context.Context, session *duck.Session, from string, columns contracts.Schema) (string, error) {
	found, err := session.QueryContext(ctx, "FROM "+from+" LIMIT 0")
	if err != nil {
		return "", err
	}
	defer found.Close()
	names, err := found.Columns()
	terms := make([]string, len(columns))
	for i, column := range columns {
		value := "NULL"
		if slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
			value = duck.Ident(column.Name)
		}
		terms[i] = value + " AS " + positional(i)
	}
	return "(SELECT " + strings.Join(terms, ", ") + " FROM " + from + ")", errors.Join(err, found.Err())
}
