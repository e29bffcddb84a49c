package datafile

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/drift"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
)

// DefaultFileBytes is about how large a file gets: HDFS's block, and what Spark gives one task.
const DefaultFileBytes = 128 << 20

// File is a new data file in a load's scratch folder.
type File struct {
	Path      string
	Partition string // as Layout.Folder named it
	Rows      int64
}

// Layout is how a table's rows are spread over files.
type Layout struct {
	Columns    contracts.Schema // those in the files
	Partitions contracts.Schema
	// Folder names the partition that has these values, or refuses them. A value is DuckDB's text, or for a timestamp
	// its microseconds since 1970. NULL is nil.
	Folder func(values []*string) (string, error)
	// MaxPartitions, unless zero, is how many partitions the rows are worth writing for. See ErrSpreadThin.
	MaxPartitions int64
	// EmptyIsNull puts the empty string in the partition of NULL, as Spark does.
	EmptyIsNull bool
	// Derived has a quicker way than the plan's SQL to the values of some partition columns, by their names.
	Derived map[string]Derived
}

// Derived is a column of integers or dates that follows from one of the chunks' own, value by value.
type Derived struct {
	Source contracts.Column
	// Apply changes the source's values, which are as in parquet.Values.Numbers, in place.
	Apply func(numbers []int64) error
}

// ErrSpreadThin says that the rows fall in more than Layout.MaxPartitions partitions, and that nothing was written.
var ErrSpreadThin = errors.New("the rows are too few for their partitions")

func (l Layout) schema() contracts.Schema { return slices.Concat(l.Columns, l.Partitions) }

// Encoder turns a load's chunks into a table's files. In its DuckDB session, the view `loaded` has the table's columns,
// named by position, and the table `partitions` has an id for each combination of partition values.
type Encoder struct {
	// Notes are remarks on what Encode wrote, for the summary.
	Notes []string
	// Bridged says that the plan calls functions that need the session's bridge to Go.
	Bridged bool

	load      connector.Load
	format    Format
	fileBytes int64
	parts     []connector.Part
	paths     []string // of the parts' files
	output    string   // a folder

	// These are set once DuckDB is needed.
	session *duck.Session
	limits  budget
	options string // of COPY

	layout     Layout
	partitions []loadedPartition // by id
}

// NewEncoder fetches the chunks. Files get about fileBytes each.
func NewEncoder(
	ctx context.Context, load connector.Load, parts []connector.Part, format Format, fileBytes int64,
) (_ *Encoder, err error) {
	e := &Encoder{load: load, format: format, fileBytes: fileBytes, options: format.copyOptions}
	if e.output, err = os.MkdirTemp(load.Scratch, "files-"); err != nil {
		return nil, err
	}
	return e, e.fetch(ctx, parts)
}

// startSession starts a session that is sized for the chunks' rows, unless there is one.
func (e *Encoder) startSession(ctx context.Context) (err error) {
	if e.session != nil {
		return nil
	}
	if e.limits, err = e.newBudget(ctx); err != nil {
		return err
	}
	if !e.format.Text {
		e.options += fmt.Sprint(", ROW_GROUP_SIZE ", e.limits.rowGroupRows)
	}
	if (e.format.Text || e.rowLimit() > 0) && !e.sorts() && len(e.load.Write.PartitionBy) == 0 {
		e.limits.Threads = 1 // People read text, and count on which rows a file has, so the order is kept.
	}
	e.session, err = duck.Open(ctx, e.limits.Config)
	if err == nil && e.Bridged {
		_, err = e.session.Bridge()
	}
	return err
}

func (e *Encoder) fetch(ctx context.Context, parts []connector.Part) error {
	e.parts = slices.Clone(parts)
	e.paths = make([]string, len(parts))
	return parallel.Each(ctx, len(parts), parallel.StoreCalls, func(ctx context.Context, i int) (err error) {
		e.paths[i], err = parts[i].Fetch(ctx)
		e.parts[i].Fetch = func(context.Context) (string, error) { return e.paths[i], nil }
		return err
	})
}

// sorts reports whether the rows are sorted before they are cut into files.
func (e *Encoder) sorts() bool { return len(e.load.Write.OrderBy) > 0 }

// Fetched returns the parts, which need no further download, and a session that may read them.
func (e *Encoder) Fetched(ctx context.Context) ([]connector.Part, *sql.Conn, error) {
	if err := e.startSession(ctx); err != nil {
		return nil, nil, err
	}
	return e.parts, e.session.Conn, nil
}

// Settle checks the chunks' values as drift.Table.Settle does, and so lets a sink settle the table's columns before it
// calls Encode.
func (e *Encoder) Settle(
	ctx context.Context, table drift.Table, match func(outgrown []string) (*fit.Plan, error),
) error {
	plan, err := match(nil)
	if err != nil || !plan.Checks() {
		return err
	}
	if err := e.startSession(ctx); err != nil {
		return err
	}
	_, err = table.Settle(ctx, e.session.Conn, e.load, e.parts, match)
	return err
}

// Close ends the session. The files stay.
func (e *Encoder) Close() error {
	if e.session == nil {
		return nil
	}
	return e.session.Close()
}

// Encode writes all rows, converted by the plan, and may be called once. A load without rows gives one empty file with
// no Partition, from which readers can still learn the columns.
func (e *Encoder) Encode(ctx context.Context, layout Layout, plan *fit.Plan) (written []File, err error) {
	e.layout = layout
	if len(e.parts) == 0 {
		return e.writeEmpty(ctx)
	}
	err = errNotDirect
	if e.rowLimit() == 0 {
		written, err = e.writeDirectly(ctx, plan)
	}
	if errors.Is(err, errNotDirect) || errors.Is(err, parquet.ErrUnreadable) {
		written, err = e.writeThroughDuckDB(ctx, plan)
	}
	if err != nil {
		return nil, err
	}
	return written, e.checkCounts(written, connector.Rows(e.parts))
}

func (e *Encoder) writeEmpty(ctx context.Context) ([]File, error) {
	if err := e.startSession(ctx); err != nil {
		return nil, err
	}
	none := "(SELECT " + e.typed(nil) + ", 0 AS id) WHERE false"
	if e.format.sparkWriter != nil {
		return e.writeSparkText(ctx, none)
	}
	file, err := e.writeFile(ctx, "empty", none)
	return []File{file}, err
}

func (e *Encoder) writeThroughDuckDB(ctx context.Context, plan *fit.Plan) ([]File, error) {
	if err := e.startSession(ctx); err != nil {
		return nil, err
	}
	if err := e.viewChunks(ctx, plan); err != nil {
		return nil, err
	}
	if e.layout.MaxPartitions > 0 && int64(len(e.partitions)) > e.layout.MaxPartitions {
		return nil, ErrSpreadThin
	}
	if e.format.sparkWriter != nil {
		return e.writeSparkText(ctx, e.withIDs("loaded"))
	}
	// DuckDB's own way to partition holds many rows at once, as its sort does.
	if e.sorts() || e.rowLimit() > 0 || e.limits.sliceRows > 0 && len(e.partitions) > 1 {
		return e.writeSorted(ctx, plan)
	}
	return e.writeInOnePass(ctx)
}

func (e *Encoder) exec(ctx context.Context, format string, arguments ...any) error {
	_, err := e.session.ExecContext(ctx, fmt.Sprintf(format, arguments...))
	return err
}

// viewChunks makes the view of the chunks, and finds their partitions.
func (e *Encoder) viewChunks(ctx context.Context, plan *fit.Plan) error {
	if err := e.exec(ctx, "CREATE VIEW loaded AS %s", e.converted(plan, e.paths...)); err != nil {
		return err
	}
	if e.format.checkRows != nil {
		if err := e.format.checkRows(ctx, e.session, e.layout.Columns); err != nil {
			return err
		}
	}
	return e.findPartitions(ctx)
}

func (e *Encoder) converted(plan *fit.Plan, chunks ...string) string {
	return "SELECT " + e.typed(plan.Targets()) + " FROM (" + plan.Select(chunks...) + ")"
}

// typed lists the table's columns in their types. Those that the load does not fill are NULL.
func (e *Encoder) typed(filled []string) string {
	var columns []string
	for i, column := range e.layout.schema() {
		value := "NULL"
		if slices.Contains(filled, column.Name) {
			value = duck.Ident(column.Name)
		}
		if e.layout.EmptyIsNull && i >= len(e.layout.Columns) && column.Type.Kind == contracts.String {
			value = fmt.Sprintf("nullif(nullif(%s, ''), %s)", value, duck.Literal(catalog.DefaultPartition))
		}
		columns = append(columns, fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), positional(i)))
	}
	return strings.Join(columns, ", ")
}

// withIDs is rows like those of `loaded`, each with the id of its partition.
func (e *Encoder) withIDs(rows string) string {
	if len(e.layout.Partitions) == 0 {
		return "(SELECT *, 0 AS id FROM " + rows + ")"
	}
	var same []string
	for i := range e.layout.Partitions {
		same = append(same, fmt.Sprintf("loaded.%[1]s IS NOT DISTINCT FROM partitions.%[1]s",
			positional(len(e.layout.Columns)+i)))
	}
	return "(SELECT loaded.*, id FROM " + rows + " AS loaded JOIN partitions ON " + strings.Join(same, " AND ") + ")"
}

// writeFile saves the rows of a FROM clause, in their order.
func (e *Encoder) writeFile(ctx context.Context, name, from string) (file File, err error) {
	file.Path = e.output + "/" + name
	columns := e.format.selectList(e.layout.Columns)
	statement := fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (%s)", columns, from, duck.Literal(file.Path), e.options)
	err = e.session.QueryRowContext(ctx, statement).Scan(&file.Rows)
	return file, err
}
