package sink

import (
	"context"
	"crypto/md5"
	"database/sql"
	"errors"
	"fmt"
	"math/big"
	"path"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/marks"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/commit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/sidecar"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/duck"
)

// tableSidecar keeps its entries where those of a Hive table lie, outside the table's folder. It marks rows by their
// values, as for a database, since compaction moves them to other files.
type tableSidecar struct {
	sidecar.Entries
	sink Sink
	load connector.Load
}

// Sidecar implements connector.Sink.
func (s Sink) Sidecar(load connector.Load) connector.Sidecar {
	locate := func(ctx context.Context) (_ commit.Table, top string, err error) {
		table, err := s.locate(ctx, load)
		if table.Place.Connection == "" && load.Write.Path == "" { // Outside all connections, it is in the folder above.
			top, _ = path.Split(table.Place.Key)
		}
		return commit.Table{Store: table.Place.Store, Folder: table.Place.Folder()}, top, err
	}
	return tableSidecar{Entries: sidecar.Entries{Locate: locate, Scratch: load.Scratch}, sink: s, load: load}
}

// look returns the table as it is now, with its files.
func (s tableSidecar) look(ctx context.Context) (*target, []stored.File, error) {
	table, err := s.sink.locate(ctx, s.load)
	if err != nil {
		return nil, nil, err
	}
	t := &target{journal: journal{table: table}, load: s.load}
	if t.base, err = newest(ctx, table); err != nil || t.base == nil {
		return t, nil, inTable(table, err)
	}
	t.definition = t.base.Definition()
	files, err := t.storedFiles(ctx)
	return t, files, inTable(table, err)
}

func (s tableSidecar) Contents(ctx context.Context) (contents connector.Contents, err error) {
	t, files, err := s.look(ctx)
	if err != nil {
		return contents, err
	}
	contents = connector.Contents{Missing: t.base == nil, Exact: true}
	contents.Rows, err = t.liveRows(ctx, files)
	return contents, commit.RetryIfOvertaken(err)
}

// Published first tries a commit that the load has begun, since a process that sleeps may yet make it.
func (s tableSidecar) Published(ctx context.Context, load string) (connector.Publication, error) {
	table, err := s.sink.locate(ctx, s.load)
	if err != nil {
		return connector.InDoubt, err
	}
	journals, err := sessionsOf(ctx, table, load)
	if err != nil {
		return connector.InDoubt, err
	}
	whole := journal{table: table, load: load}
	for _, j := range journals {
		// A session that has a plan, and is open after that is seen, began before any commit of the load.
		plans, err := readAll[header](ctx, j, planRecord)
		if err != nil {
			return connector.InDoubt, err
		}
		if len(plans) > 0 {
			j.session = plans[0].session
		}
		seen, err := j.turns(ctx)
		if err == nil {
			err = j.settle(ctx, seen.pending)
		}
		if err != nil {
			return connector.InDoubt, err
		}
		if seen.isOpen && len(plans) > 0 {
			whole.session = j.session
		}
	}
	switch version, err := whole.find(ctx); {
	case errors.Is(err, tablelog.ErrForgotten):
		return connector.InDoubt, nil
	case err != nil:
		return connector.InDoubt, err
	case version == nil:
		return connector.Unpublished, nil
	default:
		return connector.Published, nil
	}
}

// fileMark names the file that holds a column's marked value. While the table has that file whole, nothing is read.
const fileMark = "_millrace_file"

func (s tableSidecar) Mark(ctx context.Context, cursor string) (connector.Marks, error) {
	t, files, err := s.look(ctx)
	if err != nil {
		return nil, err
	}
	m := &marker{target: t, files: files}
	noted, err := m.table().Mark(ctx, cursor)
	if len(noted) > 0 {
		noted[fileMark] = m.lastFile
	}
	return noted, commit.RetryIfOvertaken(err)
}

func (s tableSidecar) Holds(ctx context.Context, noted connector.Marks) (bool, error) {
	t, files, err := s.look(ctx)
	if err != nil {
		return false, err
	}
	if slices.ContainsFunc(files, func(file stored.File) bool { return markOf(file) == noted[fileMark] }) {
		return true, nil
	}
	m := &marker{target: t, files: files}
	holds, err := m.table().Holds(ctx, noted)
	return holds, commit.RetryIfOvertaken(err)
}

func markOf(file stored.File) string {
	return fmt.Sprintf("%x", md5.Sum([]byte(file.Location+" "+file.Deletes)))
}

// marker answers the questions of package marks, in the form of tablelog.Value.
type marker struct {
	*target
	files []stored.File
	// lastFile is the mark of the file in which a highest value was last found.
	lastFile string
}

func (m *marker) table() marks.Table {
	table := marks.Table{
		Highest: func(ctx context.Context, column string) (string, error) { return m.highest(ctx, column, "%s") },
		Has:     func(ctx context.Context, column, value string) (bool, error) { return m.has(ctx, column, "%s", value) },
		HighestDigest: func(ctx context.Context, column string) (string, error) {
			return m.highest(ctx, column, "md5(%s)")
		},
		HasDigest: func(ctx context.Context, column, digest string) (bool, error) {
			return m.has(ctx, column, "md5(%s)", digest)
		},
	}
	for _, field := range m.definition.Fields {
		table.Add(field.Name, field.Type)
	}
	return table
}

// compareValues orders two values of a column that can be marked. An unknown one is lowest.
func compareValues(a, b tablelog.Value, of contracts.Type) int {
	switch {
	case a == nil && b == nil:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	x, isNumber := new(big.Int).SetString(*a, 10)
	y, areNumbers := new(big.Int).SetString(*b, 10)
	if of.Kind == contracts.String || !isNumber || !areNumbers {
		return strings.Compare(*a, *b)
	}
	return x.Cmp(y)
}

// highest reads the files in the order of their upper bounds, until one has a value. It formats that value's SQL.
func (m *marker) highest(ctx context.Context, name, format string) (string, error) {
	column := m.columns(name)[0]
	isOwn := func(file stored.File) bool { return strings.Contains(file.Location, datafile.Tag(m.load.ID)) }
	files := slices.Clone(m.files)
	slices.SortStableFunc(files, func(a, b stored.File) int {
		order := compareValues(rangeIn(b.File, name).Max, rangeIn(a.File, name).Max, column.Type)
		if order == 0 && isOwn(a) != isOwn(b) { // Without statistics, the load's own files have the newest rows.
			order = 1
			if isOwn(a) {
				order = -1
			}
		}
		return order
	})
	selected := fmt.Sprintf(format, "CAST(max("+ordered(duck.Ident(name), column.Type)+") AS VARCHAR)")
	for i, file := range files {
		if file.Rows != tablelog.Unknown && rangeIn(file.File, name).Nulls == file.Rows {
			continue
		}
		var value sql.NullString
		q := storedQuery{files: files[i : i+1], columns: contracts.Schema{column}, isNarrow: true}
		err := m.query(ctx, q, func(w *datafile.Workspace, rows string, _ int64) error {
			return w.QueryRowContext(ctx, "SELECT "+selected+" FROM "+rows).Scan(&value)
		})
		if err != nil || value.Valid {
			m.lastFile = markOf(file)
			return value.String, err
		}
	}
	return "", nil
}

func (m *marker) has(ctx context.Context, name, format, value string) (found bool, err error) {
	column := m.columns(name)[0]
	files := slices.DeleteFunc(slices.Clone(m.files), func(file stored.File) bool {
		known := rangeIn(file.File, name)
		return column.Type.Kind != contracts.String && known.Min != nil && known.Max != nil &&
			(compareValues(&value, known.Min, column.Type) < 0 || compareValues(&value, known.Max, column.Type) > 0)
	})
	text := "CAST(" + ordered(duck.Ident(name), column.Type) + " AS VARCHAR)"
	test := fmt.Sprintf(format, text) + " = " + duck.Literal(value)
	for _, batch := range inBatches(files, scanBytes) {
		q := storedQuery{files: batch, columns: contracts.Schema{column}, isNarrow: true}
		err := m.query(ctx, q, func(w *datafile.Workspace, rows string, _ int64) error {
			return w.QueryRowContext(ctx, "SELECT EXISTS (FROM "+rows+" WHERE "+test+")").Scan(&found)
		})
		if err != nil || found {
			return found, err
		}
	}
	return false, nil
}
