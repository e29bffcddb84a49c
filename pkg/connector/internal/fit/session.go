package fit

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"sync"

	"github.com/millrace-etl/millrace/pkg/duck"
)

// checker is one DuckDB for the process, as starting one costs more than checking a chunk. It runs no
// user's SQL and keeps nothing. With one thread, each query runs on its caller's.
var checker = sync.OnceValues(func() (*sql.DB, error) {
	return sql.Open("duckdb", "?threads=1&temp_directory=&enable_external_file_cache=false"+
		"&autoload_known_extensions=false&autoinstall_known_extensions=false")
})

// Open returns a session in which a Plan's SQL can run.
func Open(ctx context.Context, timezone string) (*sql.Conn, error) {
	db, err := checker()
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	session, err := db.Conn(ctx)
	if err != nil {
		return nil, err
	}
	settings := "SET Calendar = 'gregorian'; SET TimeZone = " + duck.Literal(cmp.Or(timezone, "UTC"))
	if _, err := session.ExecContext(ctx, settings); err != nil {
		return nil, errors.Join(fmt.Errorf("configure DuckDB: %w", err), session.Close())
	}
	return session, nil
}
