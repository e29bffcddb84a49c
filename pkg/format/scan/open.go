package scan

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/column"
	"github.com/millrace-etl/millrace/pkg/format/scan/internal/parquetfile"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// Relation is a query that DuckDB can run once its session may open Paths.
type Relation struct {
	// SQL is a SELECT of the schema's columns, in the types of duck.TypeName, in the chunks' order.
	SQL   string
	Paths []string
}

// Open makes chunks readable, text or Parquet, copying into scratch what it must. With no chunks the
// relation is empty. Afterwards the caller checks that the chunks' objects are unchanged.
func Open(
	ctx context.Context, objects objectstore.Objects, schema contracts.Schema, chunks []contracts.Chunk, scratch string,
) (Relation, error) {
	if len(chunks) == 0 {
		return Relation{SQL: selectAs(schema, func(int) string { return "NULL" }) + " WHERE false"}, nil
	}
	var groups []group
	var relation Relation
	copies := areSmall(chunks)
	for len(chunks) > 0 {
		next, used, err := fetch(ctx, objects, chunks, scratch, copies)
		if err == nil && !next.text {
			err = parquet.CheckFileNesting(next.paths[0], schema)
		}
		if err != nil {
			return relation, err
		}
		relation.Paths = append(relation.Paths, next.paths...)
		chunks = chunks[used:]
		if next.view != nil && next.view.removed != "" {
			relation.Paths = append(relation.Paths, next.view.removed)
		}
		if len(groups) == 0 || !groups[len(groups)-1].join(next) {
			groups = append(groups, next)
		}
	}
	relation.SQL = union(schema, groups)
	return relation, nil
}

// areSmall reports whether chunks are copied sooner than a DuckDB is started. One that is to read files outside the
// run's folders must be started for just those, while copies are read by any DuckDB of the run.
func areSmall(chunks []contracts.Chunk) bool {
	const mostFiles, mostBytes = 32, 2 << 20
	var size int64
	for _, chunk := range chunks {
		size += chunk.Object.Size
	}
	return len(chunks) <= mostFiles && size <= mostBytes
}

// group is files that one call of DuckDB reads.
type group struct {
	form
	paths      []string
	longestRow int
	multiline  bool
	constants  map[string]*string
	view       *viewed
	// first is the first of its ranges of text. Those of one manifest all have their columns at the same positions.
	first *contracts.TextRange
}

// join takes in the next group, if one call of DuckDB can read both.
func (g *group) join(next group) (joined bool) {
	if g.view != nil || next.view != nil {
		joined = g.view.join(next.view)
	} else {
		joined = g.form == next.form && reflect.DeepEqual(g.constants, next.constants)
	}
	if joined {
		g.paths = append(g.paths, next.paths...)
		g.cover(next.longestRow, next.multiline)
	}
	return joined
}

func (g *group) cover(longestRow int, multiline bool) {
	g.longestRow = max(g.longestRow, longestRow)
	g.multiline = g.multiline || multiline
}

type form struct {
	text, rewritten, crlf, header bool
	delimiter                     string
}

// fetch finds a path for the first chunk, or for several if together they are a whole file.
func fetch(
	ctx context.Context, objects objectstore.Objects, chunks []contracts.Chunk, scratch string, copies bool,
) (g group, used int, err error) {
	object := chunks[0].Object
	text := chunks[0].Text
	g.paths = make([]string, 1)
	if text == nil {
		g.constants = chunks[0].Constants
		if copies && (object.Connection != "" || object.Local && !duck.IsShared(ctx, object.Key)) {
			g.paths[0], err = objects.Copy(ctx, object, 0, object.Size, scratch)
		} else {
			g.paths[0], err = objects.Fetch(ctx, object, scratch)
		}
		if err == nil && chunks[0].View != nil {
			g.view, err = fetchView(ctx, objects, chunks[0], scratch)
		}
		return g, 1, err
	}
	g.form = form{text: true, rewritten: text.Rewritten, crlf: text.CRLF, delimiter: cmp.Or(text.Delimiter, ",")}
	g.first = text
	end := text.Offset
	for ; used < len(chunks) && chunks[used].Object == object && chunks[used].Text.Offset == end; used++ {
		end += chunks[used].Text.Length
		g.cover(chunks[used].Text.LongestRow, chunks[used].Text.Multiline)
	}
	if end == object.Size && (text.Offset == 0 || text.AfterHeader) {
		g.header = text.AfterHeader
		g.longestRow = max(g.longestRow, int(text.Offset))
		g.paths[0], err = objects.Fetch(ctx, object, scratch)
	} else {
		g.paths[0], err = objects.Copy(ctx, object, text.Offset, end-text.Offset, scratch)
	}
	return g, used, err
}

// union nests by halves, which keeps the query shallow.
func union(schema contracts.Schema, groups []group) string {
	if half := len(groups) / 2; half > 0 {
		return "(" + union(schema, groups[:half]) + ") UNION ALL (" + union(schema, groups[half:]) + ")"
	}
	g := groups[0]
	if g.view != nil {
		return g.view.query(schema, g.paths)
	}
	if !g.text {
		return selectAs(schema, func(i int) string { return g.parquetColumn(schema[i].Name) }) + " FROM " +
			parquetfile.From(g.paths...)
	}
	width, positions := g.first.Cells(len(schema))
	stored := make([]string, width)
	for at := range stored {
		stored[at] = column.Positional(at) + ": 'VARCHAR'"
	}
	query := selectAs(schema, func(i int) string {
		duckType, conversion := textColumn(schema[i].Type)
		name := column.Positional(positions[i])
		stored[positions[i]] = name + ": " + duck.Literal(duckType)
		return fmt.Sprintf(conversion, name)
	})
	return query + " FROM read_csv(" + duck.Files(g.paths...) + ", columns = {" + strings.Join(stored, ", ") + "}, " +
		g.options() + ")"
}

func (g group) parquetColumn(name string) string {
	text, constant := g.constants[name]
	if !constant {
		return duck.Ident(name)
	}
	return constantSQL(text)
}

func constantSQL(text *string) string {
	if text == nil {
		return "NULL"
	}
	return duck.Literal(*text)
}

func selectAs(schema contracts.Schema, value func(int) string) string {
	columns := make([]string, len(schema))
	for i, c := range schema {
		columns[i] = "CAST(" + value(i) + " AS " + duck.TypeName(c.Type) + ") AS " + duck.Ident(c.Name)
	}
	return "SELECT " + strings.Join(columns, ", ")
}

const unconverted = "%s"

// textColumn returns the type in which DuckDB parses a cell, and a format string of the SQL that converts it to t.
func textColumn(t contracts.Type) (duckType, conversion string) {
	switch t.Kind {
	case contracts.Timestamp: // in UTC, whatever the session's zone
		return "TIMESTAMP", "make_timestamptz(epoch_us(%s))"
	case contracts.Binary: // This and the nested types are found only in rewritten text.
		return "VARCHAR", "encode(%s)"
	case contracts.Array, contracts.Map, contracts.Struct:
		return "VARCHAR", "from_json_strict(%s, " +
			strings.ReplaceAll(duck.Literal(strconv.Quote(duck.TypeName(t))), "%", "%%") + ")"
	default:
		return duck.TypeName(t), unconverted
	}
}

// options are those of read_csv, and leave DuckDB nothing to detect. Strict mode is off for CRLF, with which it
// finds no rows. Parallel reading is off for cells with line breaks, which mislead its guess of where rows start.
func (g *group) options() string {
	const leastBuffer = 4 << 20
	newLine, null := `\n`, ""
	if g.crlf {
		newLine = `\r\n`
	}
	if g.rewritten {
		null = `\N`
	}
	longest := max(g.longestRow+1024, leastBuffer/16)
	return fmt.Sprintf(`auto_detect = false, hive_partitioning = false, compression = 'none', strict_mode = %t, `+
		`parallel = %t, header = %t, `+
		`delim = %s, quote = '"', escape = '"', comment = '', new_line = '%s', nullstr = '%s', allow_quoted_nulls = %t, `+
		`max_line_size = %d, buffer_size = %d`,
		!g.crlf, !g.multiline, g.header, duck.Literal(g.delimiter), newLine, null, !g.rewritten, longest,
		max(2*longest, leastBuffer))
}
