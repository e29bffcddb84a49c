// Package duck runs SQL on DuckDB, in sessions that can reach only the files they were given.
package duck

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/duckdb/duckdb-go/v2"
)

// Config bounds a session.
type Config struct {
	Scratch  string   // a private folder: the session spills here, and may read and write it
	Inputs   []string // files outside Scratch that it may open
	Threads  int      // 0 for every core
	Memory   int64    // bytes; 0 for DuckDB's default
	Timezone string   // "" for UTC
}

// Session is one connection to a private in-memory DuckDB. It is not safe for concurrent use.
type Session struct {
	*sql.Conn
	db *sql.DB
}

// Options is the connection string of an in-memory DuckDB with these limits. They must be given at the start, or
// DuckDB would first start a thread for every core.
func (c Config) Options() string {
	options := "?autoload_known_extensions=false&autoinstall_known_extensions=false"
	if c.Threads > 0 {
		options += fmt.Sprintf("&threads=%d", c.Threads)
	}
	if c.Memory > 0 {
		options += fmt.Sprintf("&memory_limit=%dB", c.Memory)
	}
	return options
}

// Open starts a session and locks its configuration.
func Open(ctx context.Context, config Config) (*Session, error) {
	connector, err := duckdb.NewConnector(config.Options(), nil)
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	db := sql.OpenDB(connector)
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), db.Close())
	}
	session := &Session{Conn: conn, db: db}
	if _, err := conn.ExecContext(ctx, strings.Join(config.settings(), ";")); err != nil {
		return nil, errors.Join(fmt.Errorf("configure DuckDB: %w", err), session.Close())
	}
	return session, nil
}

// settings are in the order that DuckDB needs: limits, the allowed files, then the locks.
func (c Config) settings() []string {
	return []string{
		"SET TimeZone = " + Literal(cmp.Or(c.Timezone, "UTC")),
		"SET Calendar = 'gregorian'", // the default follows the machine's locale
		// The first would hoist an expression that can fail out of the COALESCE or TRY that guards it.
		// The second would hand a query's casts to the CSV parser, whose rules differ.
		"SET disabled_optimizers = 'common_subexpressions,type_pushdown'",
		"SET max_expression_depth = 5000", // one Spark operator becomes several levels
		"SET temp_directory = " + Literal(filepath.Join(c.Scratch, "spill")),
		"SET allowed_directories = " + Allowed([]string{c.Scratch}),
		"SET allowed_paths = " + Allowed(c.Inputs),
		"SET enable_external_access = false",
		"SET lock_configuration = true",
	}
}

// Allowed lists paths for DuckDB's allowed_paths, which must also have them as Files spells them.
func Allowed(paths []string) string {
	spellings := make([]string, 0, 2*len(paths))
	for _, path := range paths {
		spellings = append(spellings, Literal(path), Literal(globEscaper.Replace(path)))
	}
	return "[" + strings.Join(spellings, ", ") + "]"
}

// Close ends the session and frees its memory.
func (s *Session) Close() error { return errors.Join(s.Conn.Close(), s.db.Close()) }
