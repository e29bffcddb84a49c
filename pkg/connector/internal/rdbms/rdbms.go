package rdbms

import (
	"context"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// DB is one database. Each call opens connections of its own and closes them, so it is safe for concurrent use.
type DB struct{ system System }

var (
	_ connector.Querier  = (*DB)(nil)
	_ connector.Source   = (*DB)(nil)
	_ connector.Executor = (*DB)(nil)
)

// New returns the database that a system serves.
func New(system System) *DB { return &DB{system} }

// Close does nothing, as no connection outlasts its call.
func (*DB) Close() error { return nil }

// Ping connects and returns the system's name and version.
func (d *DB) Ping(ctx context.Context) (string, error) {
	session, err := d.system.Connect(ctx, "")
	if err != nil {
		return "", err
	}
	defer session.Close()
	return session.Version(ctx)
}

// Query runs one statement of any kind.
func (d *DB) Query(ctx context.Context, query string, answer connector.Answer) error {
	statement, err := params.One(d.system.Syntax().Dialect, query)
	if err != nil {
		return err
	}
	session, err := d.system.Connect(ctx, "")
	if err != nil {
		return err
	}
	defer session.Close()
	return session.Run(ctx, Plain(statement.Text), answer)
}

// Exec implements connector.Executor. Each statement commits by itself, unless the script starts a transaction.
func (d *DB) Exec(ctx context.Context, script string, values map[string]contracts.Param, timezone string) error {
	syntax := d.system.Syntax()
	statements, err := params.Split(syntax.Dialect, script)
	if err != nil {
		return err
	}
	bound := make([]SQL, len(statements))
	for i, statement := range statements {
		if bound[i], err = syntax.bind(statement, values); err != nil {
			return err
		}
	}
	session, err := d.system.Connect(ctx, timezone)
	if err != nil {
		return err
	}
	defer session.Close()
	for i, statement := range statements {
		if err := session.Run(ctx, bound[i], nil); err != nil {
			return notRetryable(fmt.Errorf("statement %d of %d, at line %d: %w", i+1, len(statements), statement.Line, err))
		}
	}
	open, err := session.InTransaction(ctx)
	if err != nil {
		return notRetryable(fmt.Errorf("every statement ran, and then: %w", err))
	}
	if open {
		return errors.New("the statements left a transaction open, so it was rolled back; end them with COMMIT")
	}
	return nil
}

// notRetryable removes an error's retryable mark, because a statement that was sent may have taken effect.
func notRetryable(err error) error {
	if retryable.Is(err) {
		return errors.New(err.Error())
	}
	return err
}

// Texts returns a statement's rows as text, with "" for NULL.
func Texts(ctx context.Context, session Session, statement SQL) ([][]string, error) {
	var rows [][]string
	err := session.Run(ctx, statement, connector.TextRows(func(row []string) { rows = append(rows, row) }))
	return rows, err
}
