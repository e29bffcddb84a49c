package datafile

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Stored reads the files that a table already has, for a load that changes the table's columns.
type Stored struct {
	Objects objectstore.Objects
	Scratch string
	Format  Format
	Columns contracts.Schema // those in the files before the change
}

// BlankColumns returns those of the named columns that hold only NULL in a file.
func (s Stored) BlankColumns(ctx context.Context, file objectstore.Entry, names []string) (blank []string, err error) {
	err = s.read(ctx, file, func(session *duck.Session, rows string) error {
		for _, name := range names {
			var filled bool
			query := "SELECT EXISTS (FROM " + rows + " WHERE " + positional(s.Columns.Index(name)) + " IS NOT NULL)"
			if err := session.QueryRowContext(ctx, query).Scan(&filled); err != nil {
				return err
			}
			if !filled {
				blank = append(blank, name)
			}
		}
		return nil
	})
	return blank, err
}

// CheckCast fails unless every value that a file has in the column can be cast to the type.
func (s Stored) CheckCast(ctx context.Context, file objectstore.Entry, name string, to contracts.Type) error {
	return s.read(ctx, file, func(session *duck.Session, rows string) error {
		value := positional(s.Columns.Index(name))
		_, err := session.ExecContext(ctx, fmt.Sprintf("SELECT max(CAST(%s AS %s)) FROM %s", value, duck.TypeName(to), rows))
		return duck.WithoutExcerpt(err)
	})
}

// Rewrite copies a file that Millrace wrote into the new columns, which start with the old ones. Those that are new or
// blank become NULL. It returns the path of the copy, which the next call overwrites.
func (s Stored) Rewrite(
	ctx context.Context, file objectstore.Entry, columns contracts.Schema, blank []string,
) (path string, err error) {
	casts := make([]string, len(columns))
	for i, column := range columns {
		value := positional(i)
		if i >= len(s.Columns) || slices.Contains(blank, column.Name) {
			value = "NULL"
		}
		casts[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), positional(i))
	}
	err = s.read(ctx, file, func(session *duck.Session, rows string) error {
		e := Encoder{
			format: s.Format, session: session, output: s.Scratch, options: s.Format.copyOptions,
			layout: Layout{Columns: columns},
		}
		written, err := e.writeFile(ctx, "rewritten", "(SELECT "+strings.Join(casts, ", ")+" FROM "+rows+")")
		if err != nil {
			return err
		}
		if promised, _ := RowsInName(file.Key); written.Rows != promised {
			return miscounted(written.Rows, promised)
		}
		path = written.Path
		return nil
	})
	return path, err
}

// read gives visit a subquery of the file's rows, whose columns are named by position.
func (s Stored) read(
	ctx context.Context, file objectstore.Entry, visit func(session *duck.Session, rows string) error,
) (err error) {
	downloads, err := os.MkdirTemp(s.Scratch, "old-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(downloads)) }()
	path, err := s.Objects.Fetch(ctx, objectstore.ObjectOf(file), downloads)
	if err != nil {
		return err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: s.Scratch, Inputs: []string{path}, Threads: 1})
	if err != nil {
		return err
	}
	defer func() { _ = session.Close() }()
	rows, err := s.Format.subquery(ctx, session, path, file.Size, s.Columns)
	if err == nil {
		err = visit(session, rows)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", file.Key, err)
	}
	return nil
}
