package vector_test

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/duck/vector"
)

// fixture is a DuckDB with a bridge attached.
type fixture struct {
	*vector.Bridge
	session *duck.Session
	ctx     context.Context
	unused  string // the path that COPY needs
}

func newFixture(t *testing.T) fixture {
	t.Helper()
	scratch := t.TempDir()
	session, err := duck.Open(t.Context(), duck.Config{Scratch: scratch, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	bridge, err := vector.Attach(session.Conn)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = session.Close()
		bridge.Close()
	})
	return fixture{Bridge: bridge, session: session, ctx: t.Context(), unused: duck.Literal(filepath.Join(scratch, "unused"))}
}

func (f fixture) text(query string) (answer string, err error) {
	err = f.session.QueryRowContext(f.ctx, "SELECT ("+query+")::VARCHAR").Scan(&answer)
	return answer, err
}

// collect copies a query's first column, stored as T, into Go. A NULL becomes nil.
func collect[T vector.Value, Out any](f fixture, query string, convert func(*T) Out) (got []*Out, err error) {
	_, err = f.Copy(f.ctx, query, f.unused, func(vectors []vector.Vector, rows int) error {
		values := vector.Values[T](&vectors[0], rows)
		valid := vectors[0].Validity()
		for row := range values {
			if valid.Bit(row) == 0 {
				got = append(got, nil)
			} else {
				got = append(got, new(convert(&values[row])))
			}
		}
		return nil
	})
	return got, err
}

func itself[T any](value *T) T { return *value }

func textOf(value *vector.String) string { return string(value.Bytes()) }

// column is a column of a table, with the function that sets one of its rows at a position in a vector.
type column struct {
	contracts.Column
	set func(into *vector.Vector, at, row int)
}

// table is a vector.Table that fills up to batch rows at a time.
type table struct {
	columns     []column
	rows, batch int
	// beforeFill, if set, is called with the next row, and may fail the scan.
	beforeFill func(row int) error
}

func (t table) Rows() int64 { return int64(t.rows) }

func (t table) Schema() (schema contracts.Schema) {
	for _, c := range t.columns {
		schema = append(schema, c.Column)
	}
	return schema
}

func (t table) Scan(positions []int) vector.Fill {
	next := 0
	return func(vectors []vector.Vector) (int, error) {
		if t.beforeFill != nil {
			if err := t.beforeFill(next); err != nil {
				return 0, err
			}
		}
		count := min(t.batch, t.rows-next)
		for i, position := range positions {
			if position < 0 || position >= len(t.columns) { // DuckDB only counts the rows.
				continue
			}
			for at := range count {
				t.columns[position].set(&vectors[i], at, next+at)
			}
		}
		next += count
		return count, nil
	}
}

// numbers is a column that repeats the values, in which nil is NULL.
func numbers[T int32 | int64](name string, of contracts.Type, values []*T) column {
	return column{contracts.Column{Name: name, Type: of}, func(into *vector.Vector, at, row int) {
		if value := values[row%len(values)]; value == nil {
			into.SetNull(at)
		} else {
			vector.Values[T](into, at+1)[at] = *value
		}
	}}
}

// copiedStrings is a column that repeats the values through SetString.
func copiedStrings(name string, values []*string) column {
	return column{contracts.Column{Name: name, Type: contracts.Of(contracts.String)}, func(into *vector.Vector, at, row int) {
		if value := values[row%len(values)]; value == nil {
			into.SetNull(at)
		} else {
			into.SetString(at, []byte(*value))
		}
	}}
}

// referredStrings is a column that repeats the values through Refer. They lie side by side in one Text, so that a
// string that kept bytes of its neighbour would differ.
func referredStrings(t interface{ Cleanup(func()) }, name string, values []*string) column {
	var joined []byte
	starts := make([]int, len(values))
	for i, value := range values {
		starts[i] = len(joined)
		if value != nil {
			joined = append(joined, *value...)
		}
	}
	for range vector.Padding {
		joined = append(joined, '!')
	}
	text := vector.NewText(len(joined))
	t.Cleanup(text.Free)
	copy(text.Bytes, joined)
	return column{contracts.Column{Name: name, Type: contracts.Of(contracts.String)}, func(into *vector.Vector, at, row int) {
		i := row % len(values)
		if values[i] == nil {
			into.SetNull(at)
		} else {
			vector.Values[vector.String](into, at+1)[at] = vector.Refer(text.Bytes[starts[i]:], len(*values[i]))
		}
	}}
}
