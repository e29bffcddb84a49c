package mysql

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/rdbms"
)

// conn is the driver's own connection, as database/sql would lock and copy for every row.
type conn interface {
	driver.Conn
	driver.ConnPrepareContext
	driver.QueryerContext
	driver.ExecerContext
}

type result interface {
	driver.RowsColumnTypeDatabaseTypeName
	ColumnTypePrecisionScale(index int) (precision, scale int64, ok bool)
}

type session struct {
	*server
	conn                 conn
	id, version, machine string
	surveyedTable        bool // the source is a table, and no view or query
	abandoned            bool // a statement may still run on the server
	held                 bool // it has a snapshot for other tables too, and so must outlast a statement that is given up
}

func (s *session) Version(context.Context) (string, error) {
	if release, _, found := strings.Cut(s.version, "-MariaDB"); found {
		return "MariaDB " + release, nil
	}
	return "MySQL " + s.version, nil
}

func (s *session) InTransaction(ctx context.Context) (bool, error) {
	err := s.exec(ctx, "SET TRANSACTION READ WRITE") // MySQL has no variable that tells
	if numberOf(err) == transactionOpen {
		return true, nil
	}
	return false, err
}

// Close kills an abandoned statement, as the server notices a closed socket only when it next sends.
func (s *session) Close() {
	_ = s.conn.Close() // the server ends the session either way
	if !s.abandoned || s.id == "" {
		return
	}
	s.abandoned = false
	ctx, cancel := context.WithTimeout(context.Background(), rdbms.StopTimeout)
	defer cancel()
	if killer, err := s.connect(ctx); err == nil {
		if killer.machine == s.machine {
			_ = killer.exec(ctx, "KILL "+s.id) // it may have ended by itself
		}
		_ = killer.conn.Close()
	}
}

func (s *session) failed(ctx context.Context, err error) error {
	s.abandoned = s.abandoned || err != nil && ctx.Err() != nil
	return s.explain(ctx, err)
}

func (s *session) exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := s.conn.ExecContext(ctx, statement, nil); err != nil {
			return s.failed(ctx, err)
		}
	}
	return nil
}

func (s *session) texts(ctx context.Context, query string, values ...string) ([][]string, error) {
	return rdbms.Texts(ctx, s, rdbms.Plain(query, values...))
}

// stream prepares a statement where it can: only then does the server send all of a FLOAT's digits.
func (s *session) stream(
	ctx context.Context, statement rdbms.SQL, start func(result) error, row func([]driver.Value) error,
) error {
	values, err := arguments(statement.Values)
	if err != nil {
		return err
	}
	running, abandon := context.WithCancel(ctx)
	defer abandon()
	var rows driver.Rows
	prepared, err := s.conn.PrepareContext(running, statement.Text)
	if err == nil {
		defer prepared.Close()
		if prepared.NumInput() != len(values) {
			return errors.New("the statement has a ? of its own; write a parameter as :name")
		}
		rows, err = prepared.(driver.StmtQueryContext).QueryContext(running, values)
	} else if numberOf(s.explain(ctx, err)) == notPreparable && len(values) == 0 {
		rows, err = s.conn.QueryContext(running, statement.Text, nil)
	}
	if err != nil {
		return s.failed(ctx, err)
	}
	cells := make([]driver.Value, len(rows.Columns()))
	for err = start(rows.(result)); err == nil; err = row(cells) {
		if err := rows.Next(cells); errors.Is(err, io.EOF) {
			return s.failed(ctx, rows.Close())
		} else if err != nil {
			_ = rows.Close()
			return s.failed(ctx, err)
		}
	}
	if !s.held {
		_ = s.conn.Close() // first, or closing the rows would read them all
		s.abandoned = true
	}
	_ = rows.Close()
	return err
}

func arguments(params []contracts.Param) (values []driver.NamedValue, err error) {
	for i, param := range params {
		var value driver.Value = param.Text
		switch param.Type.Kind {
		case contracts.TinyInt, contracts.SmallInt, contracts.Int, contracts.BigInt:
			value, err = strconv.ParseInt(param.Text, 10, 64)
		case contracts.Float, contracts.Double:
			value, err = strconv.ParseFloat(param.Text, 64)
		case contracts.Boolean:
			value, err = strconv.ParseBool(param.Text)
		}
		if err != nil {
			return nil, fmt.Errorf("a parameter is not of its type, %s", param.Type)
		}
		values = append(values, driver.NamedValue{Ordinal: i + 1, Value: value})
	}
	return values, nil
}

func (s *session) Run(ctx context.Context, statement rdbms.SQL, answer connector.Answer) error {
	if answer == nil && len(statement.Values) == 0 {
		return s.exec(ctx, statement.Text)
	}
	if answer == nil {
		return s.stream(ctx, statement, func(result) error { return nil }, func([]driver.Value) error { return nil })
	}
	var columns []rdbms.Column
	return s.stream(ctx, statement, func(rows result) error {
		columns = columnsOf(rows)
		return answer.Columns(rdbms.SchemaOf(columns))
	}, func(cells []driver.Value) error {
		texts := make([]*string, len(cells))
		for i, cell := range cells {
			if cell != nil {
				texts[i] = new(text(cell, columns[i]))
			}
		}
		return answer.Row(texts)
	})
}

// text spells a value as Millrace's other answers do.
func text(cell driver.Value, column rdbms.Column) string {
	raw, isBytes := cell.([]byte)
	switch kind := column.Type.Kind; {
	case !isBytes:
		return fmt.Sprint(cell)
	case column.Native == "BIT":
		var bits uint64
		for _, b := range raw {
			bits = bits<<8 | uint64(b)
		}
		return strconv.FormatUint(bits, 10)
	case kind == contracts.Binary:
		return strings.ToUpper(hex.EncodeToString(raw))
	case (kind == contracts.Timestamp || kind == contracts.TimestampNTZ) && len(raw) > secondsEnd:
		return strings.TrimSuffix(strings.TrimRight(string(raw), "0"), ".")
	default:
		return string(raw)
	}
}
