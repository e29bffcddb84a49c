package duckdb

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// Ping opens the file, if there is one yet.
func (w *Warehouse) Ping(ctx context.Context) (version string, err error) {
	err = w.use(ctx, reading, duck.Config{}, func(conn *sql.Conn) error {
		return conn.QueryRowContext(ctx, "SELECT 'DuckDB ' || ltrim(version(), 'v')").Scan(&version)
	})
	return version, err
}

// Query runs DuckDB SQL that can reach the warehouse and no other file. Only a single SELECT has an answer.
func (w *Warehouse) Query(ctx context.Context, query string, answer connector.Answer) error {
	var selects bool
	err := w.use(ctx, reading, duck.Config{Exclusive: true}, func(conn *sql.Conn) error {
		parse := "SELECT coalesce(json_array_length(json_serialize_sql(" + duck.Literal(query) + "), 'statements'), 0) = 1"
		if err := conn.QueryRowContext(ctx, parse).Scan(&selects); err != nil || !selects {
			return err
		}
		return duck.WithoutExcerpt(answerSelect(ctx, conn, "query("+duck.Literal(query)+")", answer))
	})
	if err != nil || selects {
		return err
	}
	return w.use(ctx, writing, duck.Config{Exclusive: true}, func(conn *sql.Conn) error {
		if _, err := conn.ExecContext(ctx, query); err != nil {
			return err
		}
		if err := refuseOpenTransaction(ctx, conn); err != nil {
			return err
		}
		return answer.Columns(nil)
	})
}

func answerSelect(ctx context.Context, conn *sql.Conn, source string, answer connector.Answer) error {
	described, err := readColumns(ctx, conn, describing+"FROM "+source+")")
	if err != nil {
		return err
	}
	schema, texts := make(contracts.Schema, len(described)), make([]string, len(described))
	for i, column := range described {
		parsed := parseType(asSource(column.Type))
		schema[i], texts[i] = contracts.Column{Name: column.Name, Type: parsed.Spark()}, fmt.Sprintf("#%d::VARCHAR", i+1)
		if parsed.Nested() {
			schema[i].Type, texts[i] = parsed.Holder(), fmt.Sprintf("to_json(#%d)::VARCHAR", i+1)
		}
	}
	rows, err := conn.QueryContext(ctx, "SELECT "+strings.Join(texts, ", ")+" FROM "+source)
	if err != nil {
		return err
	}
	defer rows.Close()
	if err := answer.Columns(schema); err != nil {
		return err
	}
	for rows.Next() {
		cells, targets := make([]*string, len(schema)), make([]any, len(schema))
		for i := range cells {
			targets[i] = &cells[i]
		}
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if err := answer.Row(connector.Respell(schema, cells)); err != nil {
			return err
		}
	}
	return rows.Err()
}
