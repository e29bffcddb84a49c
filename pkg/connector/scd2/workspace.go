package scd2

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// workspace is the DuckDB session in which a load meets the history. It spills what the job's memory cannot take.
type workspace struct {
	*duck.Session
	layout
}

// exec runs a statement, given as for fmt.Sprintf.
func (w workspace) exec(ctx context.Context, format string, arguments ...any) error {
	_, err := w.ExecContext(ctx, fmt.Sprintf(format, arguments...))
	return duck.WithoutExcerpt(err)
}

func (w workspace) count(ctx context.Context, from string) (rows int64, err error) {
	err = w.QueryRowContext(ctx, "SELECT count(*) FROM "+from).Scan(&rows)
	return rows, duck.WithoutExcerpt(err)
}

// example returns the text of any one row of a query, if it has a row.
func (w workspace) example(ctx context.Context, query string) (text string, found bool, _ error) {
	err := w.QueryRowContext(ctx, query+" LIMIT 1").Scan(&text)
	if errors.Is(err, sql.ErrNoRows) {
		return "", false, nil
	}
	return text, err == nil, duck.WithoutExcerpt(err)
}

// column returns the values of a query that has one column.
func column[T any](ctx context.Context, session *duck.Session, query string) (values []T, err error) {
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return nil, duck.WithoutExcerpt(err)
	}
	defer rows.Close()
	for rows.Next() {
		var value T
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// sameKey is the condition that the rows of two relations have one key. NULL equals NULL.
func sameKey(a, b string) string { return a + ".k IS NOT DISTINCT FROM " + b + ".k" }

// ofKeysIn is a FROM clause for the rows of a relation whose keys another has.
func ofKeysIn(rows, keys string) string {
	return rows + " SEMI JOIN " + keys + " ON " + sameKey(rows, keys)
}

// exceptKeysIn is the opposite.
func exceptKeysIn(rows, keys string) string {
	return rows + " ANTI JOIN " + keys + " ON " + sameKey(rows, keys)
}

// inOrder does the steps until one fails.
func inOrder(ctx context.Context, steps ...func(context.Context) error) error {
	for _, step := range steps {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}
