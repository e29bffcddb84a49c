package increment

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/sql/compile"
	"github.com/millrace-etl/millrace/pkg/sql/execute"
)

// rowFilter compares the rows that were read with those that are remembered. Its SQL calls the columns by
// their positions in schema: c0, c1 and so on.
type rowFilter struct {
	*Read
	workspace *execute.Workspace
	schema    contracts.Schema
	cursor    string
	// identity are the columns that are remembered, and compared those of them by which rows are matched.
	identity, compared []int
	byKey              bool
}

func columnAt(position int) string { return fmt.Sprint("c", position) }

func list(positions []int, format string, separator string) string {
	items := make([]string, len(positions))
	for i, position := range positions {
		items[i] = fmt.Sprintf(format, columnAt(position))
	}
	return strings.Join(items, separator)
}

func duckQuery(sql string, schema contracts.Schema) compile.Compiled {
	q := compile.Compiled{Dialect: contracts.DuckDB}
	q.SQL = sql
	q.Schema = schema
	return q
}

// NewRows picks the rows that have not been loaded, and sets Reached. tableKey is the source's own key, if it has one.
func (r *Read) NewRows(
	ctx context.Context, read contracts.Manifest, tableKey []string,
) (fresh contracts.Manifest, note string, err error) {
	if read.Rows() == 0 {
		return read, "no new rows", nil
	}
	config := duck.Config{
		Scratch:  r.request.Scratch,
		Threads:  r.request.Parallelism,
		Memory:   r.request.Memory,
		Timezone: r.request.Timezone,
	}
	inputs := map[string]contracts.Manifest{"source": read}
	if r.From != nil {
		inputs["seen"] = r.earlier.Seen
	}
	s := rowFilter{Read: r, schema: read.Schema}
	if s.workspace, err = execute.Open(ctx, r.request.Objects, inputs, config); err != nil {
		return fresh, "", err
	}
	defer s.workspace.Close()
	if err := r.CheckColumns(s.schema); err != nil {
		return fresh, "", err
	}
	s.cursor = columnAt(s.schema.Index(r.wanted.Cursor))
	s.chooseIdentity(tableKey)
	if err := s.checkRecognisable(); err != nil {
		return fresh, "", err
	}
	fresh = read
	if r.From != nil {
		unseen := duckQuery(s.with()+s.unseen(), s.schema)
		if fresh, err = s.workspace.Cut(ctx, unseen, r.request.Keep); err != nil {
			return fresh, "", err
		}
	}
	if err := s.remember(ctx); err != nil {
		return fresh, "", err
	}
	return fresh, s.note(fresh.Rows(), read.Rows()), nil
}

func (s *rowFilter) note(fresh, read int64) string {
	reached := cmp.Or(s.Reached.High, "no value yet")
	if !s.hasBounds() {
		return fmt.Sprintf("read from the start; the cursor %s reaches %s", s.wanted.Cursor, reached)
	}
	return fmt.Sprintf("read from %s = %s on, where %d of %d rows were new; the cursor reaches %s",
		s.wanted.Cursor, s.From.Low, fresh, read, reached)
}

// checkRecognisable refuses an append if the remembered rows can no longer be matched with the source's. That
// happens when they lack a column of the key, or when a column has become text: the source may spell a value
// differently from a cast. Integers are safe, since they have only one spelling.
func (s *rowFilter) checkRecognisable() error {
	if len(s.Appends) == 0 || s.earlier.Seen.Rows() == 0 {
		return nil
	}
	if s.byKey && len(s.compared) < len(s.identity) {
		return errors.New("the key has changed, so the rows that were appended cannot be told from new ones; " +
			"name the former key in `key`, or run once with --full-refresh")
	}
	for _, at := range s.compared {
		column := s.schema[at]
		was := s.earlier.Seen.Schema[s.earlier.Seen.Schema.Index(column.Name)].Type
		becameText := column.Type.Kind == contracts.String && was.Kind != contracts.String
		wasInteger := families[was.Kind] == numbers && was.Scale == 0
		if becameText && !wasInteger {
			return fmt.Errorf("the column %q was %s and is now text, "+
				"so the rows that were appended cannot be told from new ones; "+
				"mend the value that makes it text, name the columns that identify a row in `key`, "+
				"or run once with --full-refresh", column.Name, was)
		}
	}
	return nil
}

// chooseIdentity picks the columns by which rows are matched. An upsert compares all of them, since getting a
// changed row again does it no harm. An append must not get a row again because some column outside its key
// changed or appeared.
func (s *rowFilter) chooseIdentity(key []string) {
	if len(s.wanted.Key) > 0 {
		key = s.wanted.Key
	}
	s.byKey = len(key) > 0 && len(s.Appends) == len(s.Writes)
	for at, column := range s.schema {
		named := func(name string) bool { return strings.EqualFold(name, column.Name) }
		if s.byKey && !named(s.wanted.Cursor) && !slices.ContainsFunc(key, named) {
			continue
		}
		s.identity = append(s.identity, at)
		if len(s.Appends) == 0 || s.earlier.Seen.Schema.Index(column.Name) >= 0 {
			s.compared = append(s.compared, at)
		}
	}
}

// with returns a WITH clause of two tables: taken has the source's rows from the old bound on, and known has
// the remembered rows in the source's present types.
func (s *rowFilter) with() string {
	taken := make([]string, len(s.schema))
	for at, column := range s.schema {
		taken[at] = duck.Ident(column.Name) + " AS " + columnAt(at)
	}
	with := fmt.Sprintf("WITH taken AS NOT MATERIALIZED (FROM (SELECT %s FROM source) WHERE %s)",
		strings.Join(taken, ", "), within(s.cursor, s.From))
	if s.From == nil {
		return with + " "
	}
	known := make([]string, len(s.identity))
	exact := []string{"true"}
	for i, at := range s.identity {
		column := s.schema[at]
		value := "NULL"
		was := s.earlier.Seen.Schema.Index(column.Name)
		if was >= 0 {
			value = duck.Ident(column.Name)
		}
		converted := "TRY_CAST(" + value + " AS " + duck.TypeName(column.Type) + ")"
		known[i] = converted + " AS " + columnAt(at)
		if was >= 0 && !s.earlier.Seen.Schema[was].Type.Equal(column.Type) {
			oldType := duck.TypeName(s.earlier.Seen.Schema[was].Type)
			survivesCast := fmt.Sprintf("TRY_CAST(%s AS %s) IS NOT DISTINCT FROM %s", converted, oldType, value)
			exact = append(exact, survivesCast)
		}
	}
	return with + fmt.Sprintf(", known AS NOT MATERIALIZED (SELECT %s FROM seen WHERE %s) ",
		strings.Join(known, ", "), strings.Join(exact, " AND "))
}

// surplus selects the rows of one side that the other lacks. Equal rows count, so that of three where
// there were two, one is new. Only rows that have a match are numbered, which takes a sort.
func (s *rowFilter) surplus(of, over string) string {
	same := list(s.compared, "ours.%s IS NOT DISTINCT FROM theirs.%[1]s", " AND ")
	columns := list(s.compared, "%s", ", ")
	return fmt.Sprintf(`SELECT ours.* FROM %[1]s ours ANTI JOIN %[2]s theirs ON %[3]s UNION ALL
		SELECT ours.* FROM %[1]s ours JOIN (SELECT %[4]s, count(*) AS times FROM %[2]s GROUP BY ALL) theirs ON %[3]s
		QUALIFY row_number() OVER (PARTITION BY %[5]s) > theirs.times`,
		of, over, same, columns, list(s.compared, "ours.%s", ", "))
}

func (s *rowFilter) unseen() string { return s.surplus("taken", "known") }

// remember keeps the rows that the next read will take again. For an append it also keeps those that the
// source did not give this time, as the target still has them.
func (s *rowFilter) remember(ctx context.Context) error {
	bounds := s.nextType(s.schema[s.schema.Index(s.wanted.Cursor)].Type)
	next := contracts.Position{Kind: bounds.Kind, Scale: bounds.Scale}
	boundsQuery := duckQuery(s.with()+s.boundsQuery("taken", s.cursor, bounds), nil)
	if err := s.workspace.Texts(ctx, boundsQuery, &next.High, &next.Low); err != nil {
		return err
	}
	var schema contracts.Schema
	for _, at := range s.identity {
		schema = append(schema, s.schema[at])
	}
	rows := "SELECT " + list(s.identity, "%s", ", ") + " FROM taken"
	if s.From != nil && len(s.Appends) > 0 {
		rows += " UNION ALL " + s.surplus("known", "taken")
	}
	seen, err := s.workspace.Cut(ctx, duckQuery(s.with()+"FROM ("+rows+") WHERE "+within(s.cursor, &next), schema),
		func(ctx context.Context, path string) (contracts.Object, error) {
			return s.data.Keep(ctx, s.folder, path)
		})
	if err != nil {
		return err
	}
	return s.reach(ctx, next, s.schema, contracts.CursorMemory{Seen: seen})
}
