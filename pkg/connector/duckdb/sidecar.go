package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/marks"
	"github.com/millrace-etl/millrace/pkg/duck"
)

const (
	// cursors has the entries of every table's sidecar.
	cursors       = catalog + "." + ownSchema + ".cursors"
	createCursors = "CREATE SCHEMA IF NOT EXISTS " + catalog + "." + ownSchema +
		"; CREATE TABLE IF NOT EXISTS " + cursors + " (target VARCHAR, name VARCHAR, content BLOB)"
)

type sidecar struct {
	warehouse *Warehouse
	load      connector.Load
}

// Sidecar implements connector.Sink.
func (w *Warehouse) Sidecar(load connector.Load) connector.Sidecar { return sidecar{w, load} }

// use passes on the target's name in one spelling, which is the key of its entries. It skips the reading of a
// missing file.
func (s sidecar) use(ctx context.Context, mode access, work func(conn *sql.Conn, key string) error) error {
	schema, name, err := connector.SplitTable(s.load.Write.Table)
	if err != nil {
		return err
	}
	if mode == reading && s.warehouse.missing() {
		return nil
	}
	key := strings.Map(lowerASCII, duck.Ident(cmp.Or(schema, "main"))+"."+duck.Ident(name))
	config := publishBounds(s.load)
	config.Timezone = "UTC"
	return retryableIfIO(s.warehouse.use(ctx, mode, config, func(conn *sql.Conn) error { return work(conn, key) }))
}

// lowerASCII folds case as DuckDB does in names.
func lowerASCII(letter rune) rune {
	if 'A' <= letter && letter <= 'Z' {
		return letter - 'A' + 'a'
	}
	return letter
}

func hasOwnTable(ctx context.Context, conn *sql.Conn, name string) (bool, error) {
	own, err := table{Schema: ownSchema, Name: name}.withColumnTypes(ctx, conn)
	return !own.missing(), err
}

func (s sidecar) Read(ctx context.Context, prefixes []string, found func(connector.Entry) error) error {
	return s.use(ctx, reading, func(conn *sql.Conn, key string) error {
		if has, err := hasOwnTable(ctx, conn, "cursors"); err != nil || !has {
			return err
		}
		for _, prefix := range prefixes {
			if err := readEntries(ctx, conn, key, prefix, found); err != nil {
				return err
			}
		}
		return nil
	})
}

func readEntries(ctx context.Context, conn *sql.Conn, key, prefix string, found func(connector.Entry) error) error {
	const query = "SELECT name, content FROM " + cursors + " WHERE target = ? AND starts_with(name, ?)"
	rows, err := conn.QueryContext(ctx, query, key, prefix)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		var entry connector.Entry
		if err := rows.Scan(&entry.Name, &entry.Content); err != nil {
			return err
		}
		if err := found(entry); err != nil {
			return err
		}
	}
	return rows.Err()
}

const deleteEntry = "DELETE FROM " + cursors + " WHERE target = ? AND name = ?"

// change does the work in one transaction.
func (s sidecar) change(ctx context.Context, work func(conn *sql.Conn, key string) error) error {
	return s.use(ctx, writing, func(conn *sql.Conn, key string) error {
		if _, err := conn.ExecContext(ctx, "BEGIN; "+createCursors); err != nil {
			return err
		}
		if err := work(conn, key); err != nil {
			return err
		}
		_, err := conn.ExecContext(ctx, "COMMIT")
		return err
	})
}

func (s sidecar) Write(ctx context.Context, entries ...connector.Entry) error {
	return s.change(ctx, func(conn *sql.Conn, key string) error {
		for _, entry := range entries {
			if _, err := conn.ExecContext(ctx, deleteEntry, key, entry.Name); err != nil {
				return err
			}
			const insert = "INSERT INTO " + cursors + " VALUES (?, ?, ?)"
			if _, err := conn.ExecContext(ctx, insert, key, entry.Name, entry.Content); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s sidecar) Delete(ctx context.Context, names ...string) error {
	return s.change(ctx, func(conn *sql.Conn, key string) error {
		for _, name := range names {
			if _, err := conn.ExecContext(ctx, deleteEntry, key, name); err != nil {
				return err
			}
		}
		return nil
	})
}

// inspect does the work on the target, unless that is missing. Its columns have only their names and types.
func (s sidecar) inspect(ctx context.Context, work func(conn *sql.Conn, target table) error) error {
	return s.use(ctx, reading, func(conn *sql.Conn, _ string) error {
		target, err := targetOf(s.load)
		if err == nil {
			target, err = target.withColumnTypes(ctx, conn)
		}
		if err != nil || target.missing() {
			return err
		}
		return work(conn, target)
	})
}

func (s sidecar) Contents(ctx context.Context) (connector.Contents, error) {
	contents := connector.Contents{Missing: true, Exact: true}
	err := s.inspect(ctx, func(conn *sql.Conn, target table) error {
		contents.Missing = false
		return conn.QueryRowContext(ctx, "SELECT count(*) FROM "+target.sql()).Scan(&contents.Rows)
	})
	return contents, err
}

func (s sidecar) Published(ctx context.Context, load string) (connector.Publication, error) {
	var published bool
	err := s.use(ctx, reading, func(conn *sql.Conn, _ string) error {
		if has, err := hasOwnTable(ctx, conn, "loads"); err != nil || !has {
			return err
		}
		return conn.QueryRowContext(ctx, "SELECT count(*) > 0 FROM "+loads+" WHERE id = ?", load).Scan(&published)
	})
	if published {
		return connector.Published, err
	}
	return connector.Unpublished, err
}

func (s sidecar) Mark(ctx context.Context, cursor string) (noted connector.Marks, err error) {
	err = s.inspect(ctx, func(conn *sql.Conn, target table) (err error) {
		noted, err = markedTable(conn, target).Mark(ctx, cursor)
		return err
	})
	return noted, err
}

func (s sidecar) Holds(ctx context.Context, noted connector.Marks) (holds bool, err error) {
	err = s.inspect(ctx, func(conn *sql.Conn, target table) (err error) {
		holds, err = markedTable(conn, target).Holds(ctx, noted)
		return err
	})
	return holds, err
}

func markedTable(conn *sql.Conn, target table) marks.Table {
	// Each takes an expression in which %s stands for the column.
	highest := func(of string) func(context.Context, string) (string, error) {
		return func(ctx context.Context, column string) (value string, err error) {
			query := fmt.Sprintf("SELECT coalesce(%s, '') FROM %s", fmt.Sprintf(of, duck.Ident(column)), target.sql())
			err = conn.QueryRowContext(ctx, query).Scan(&value)
			return value, err
		}
	}
	has := func(of string) func(context.Context, string, string) (bool, error) {
		return func(ctx context.Context, column, value string) (found bool, err error) {
			query := fmt.Sprintf("SELECT EXISTS (FROM %s WHERE %s = ?)", target.sql(), fmt.Sprintf(of, duck.Ident(column)))
			err = conn.QueryRowContext(ctx, query, value).Scan(&found)
			return found, err
		}
	}
	marked := marks.Table{
		Highest: highest("max(%s)::VARCHAR"), Has: has("%s::VARCHAR"),
		HighestDigest: highest("md5(max(%s::VARCHAR))"), HasDigest: has("md5(%s::VARCHAR)"),
	}
	for _, c := range target.Columns {
		marked.Add(c.Name, parseType(c.Type).Holder())
	}
	return marked
}
