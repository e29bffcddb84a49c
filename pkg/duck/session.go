// Package duck runs SQL on DuckDB, in sessions that can reach only the files they were given.
package duck

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// Config bounds a session.
type Config struct {
	Scratch  string   // a private folder that the session may read and write; without one it cannot spill
	Inputs   []string // files outside Scratch that it may open
	Threads  int      // 0 for every core
	Memory   int64    // bytes; 0 for DuckDB's default
	Timezone string   // "" for UTC
	// Database holds the session's tables. By default it is a new one in memory.
	Database Database
	// Exclusive must be set to run a user's own statements. They could leave anything behind, so no other session
	// gets the same DuckDB.
	Exclusive bool
	// Settings are SET statements that run before the DuckDB is confined. They need Exclusive, as they last.
	Settings []string
}

// Database is a session's current database.
type Database struct {
	Name string
	// Path is its file, or "" if it lives in memory.
	Path string
	// Attach attaches the file under Name.
	Attach func(context.Context, *sql.Conn) error
}

func (d Database) name() string { return cmp.Or(d.Name, "session") }

func (d Database) attach(ctx context.Context, conn *sql.Conn) error {
	if d.Path != "" {
		return d.Attach(ctx, conn)
	}
	_, err := conn.ExecContext(ctx, "ATTACH ':memory:' AS "+d.name())
	return err
}

// Session is one connection to a DuckDB that no other session is using. It is not safe for concurrent use.
type Session struct {
	*sql.Conn
	instance *instance
	database Database
}

// Open starts a session, which cannot widen its own access.
func Open(ctx context.Context, config Config) (*Session, error) {
	instance, err := takeInstance(accessFor(ctx, config))
	if err != nil {
		return nil, fmt.Errorf("start DuckDB: %w", err)
	}
	conn, err := instance.connect(ctx)
	if err != nil {
		return nil, errors.Join(fmt.Errorf("start DuckDB: %w", err), instance.close())
	}
	session := &Session{Conn: conn, instance: instance, database: config.Database}
	instance.moveBridge(conn)
	err = config.Database.attach(ctx, conn)
	if err == nil {
		err = session.configure(ctx, config)
	}
	if err != nil {
		return nil, errors.Join(err, conn.Close(), instance.close())
	}
	return session, nil
}

// Suits reports whether the session reaches just what one that is opened with the config would.
func (s *Session) Suits(ctx context.Context, config Config) bool {
	wanted := accessFor(ctx, config)
	return wanted.reusable && s.instance.access.reusable && wanted.same(s.instance.access)
}

// Reconnect starts the session afresh with a config that it suits, but leaves its database attached. It rolls back what
// is not committed, and drops the temporary tables.
func (s *Session) Reconnect(ctx context.Context, config Config) error {
	conn, err := s.instance.connect(ctx)
	if err != nil {
		return fmt.Errorf("connect to DuckDB: %w", err)
	}
	err = s.Conn.Close()
	s.Conn = conn
	s.instance.moveBridge(conn)
	if err != nil {
		return err
	}
	return s.configure(ctx, config)
}

// configure keeps to an order. DuckDB allows the files of the databases that are attached when it is confined. And USE
// comes last, since a database may hold a macro that stands in for any function, even the one that builds a list.
func (s *Session) configure(ctx context.Context, config Config) error {
	statements := s.instance.bound(config.Threads, config.Memory)
	statements = append(statements, "SET TimeZone = "+Literal(cmp.Or(config.Timezone, "UTC")))
	statements = append(statements, config.Settings...)
	statements = append(statements, s.instance.confine()...)
	statements = append(statements, "USE "+s.database.name())
	if _, err := s.ExecContext(ctx, strings.Join(statements, ";")); err != nil {
		return fmt.Errorf("configure DuckDB: %w", err)
	}
	return nil
}

// Bridge joins the session to Go, until the session is closed.
func (s *Session) Bridge() (_ *vector.Bridge, err error) {
	if s.instance.bridge == nil {
		s.instance.bridge, err = vector.Attach(s.Conn)
	}
	return s.instance.bridge, err
}

// Close ends the session. It rolls back what is not committed, and frees the session's tables or its database's file.
func (s *Session) Close() error {
	if s.instance == nil {
		return nil
	}
	instance := s.instance
	s.instance = nil
	err := s.Conn.Close()
	if err != nil || !instance.access.reusable || instance.detach(s.database.name()) != nil {
		return errors.Join(err, instance.close())
	}
	instance.moveBridge(nil)
	keepIdle(instance)
	return nil
}
