package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector/internal/script"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

// Exec runs DuckDB SQL that can reach the warehouse and no other file.
func (w *Warehouse) Exec(ctx context.Context, text string, values map[string]contracts.Param, timezone string) error {
	statements, err := script.Parse(params.DuckDB, text, values, placeholder)
	if err != nil {
		return err
	}
	return w.use(ctx, writing, duck.Config{Timezone: timezone, Exclusive: true}, func(conn *sql.Conn) error {
		err := script.Run(statements, func(st script.Statement) error {
			_, err := conn.ExecContext(ctx, st.SQL, arguments(st.Values)...)
			return err
		})
		if err != nil {
			return err
		}
		return refuseOpenTransaction(ctx, conn)
	})
}

// refuseOpenTransaction reports what closing the connection would silently roll back.
func refuseOpenTransaction(ctx context.Context, conn *sql.Conn) error {
	if _, err := conn.ExecContext(context.WithoutCancel(ctx), "BEGIN"); err != nil {
		return errors.New("the statements left a transaction open, so it was rolled back; end them with COMMIT")
	}
	return nil
}

func placeholder(number int, value contracts.Param) string {
	return fmt.Sprintf("CAST($%d::VARCHAR AS %s)", number, duck.TypeName(value.Type))
}

func arguments(values []contracts.Param) []any {
	texts := make([]any, len(values))
	for i, value := range values {
		texts[i] = value.Text
	}
	return texts
}
