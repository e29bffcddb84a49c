package lake

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/objectstore"
)

// newFile is a data file in scratch.
type newFile struct {
	path      string
	partition string
	rows      int64
}

// encoder turns a load's chunks into a table's files. Its view `loaded` has the table's columns, named by
// position, and its table `partitions` has an id for each combination of partition values.
type encoder struct {
	target
	session    *duck.Session
	output     string // a folder
	options    string // of COPY
	fileBytes  int64
	partitions []loadedPartition // by id
}

func (s lakeSink) encode(ctx context.Context, load connector.Load, t *target, parts []connector.Part) ([]newFile, error) {
	if len(parts) == 0 && len(t.files) > 0 && load.Write.Mode != contracts.Overwrite {
		return nil, nil
	}
	paths := make([]string, len(parts))
	err := each(ctx, len(parts), storeCalls, func(ctx context.Context, i int) (err error) {
		paths[i], err = parts[i].Fetch(ctx)
		return err
	})
	if err != nil {
		return nil, err
	}
	sorts := t.Format != parquet || len(load.Write.OrderBy) > 0
	limits, err := newBudget(ctx, load, paths, connector.Rows(parts), sorts)
	if err != nil {
		return nil, err
	}
	e := encoder{fileBytes: s.fileBytes, options: copyOptions[t.Format]}
	if t.Format == parquet {
		e.options += fmt.Sprint(", ROW_GROUP_SIZE ", limits.rowGroupRows)
	}
	if e.output, err = os.MkdirTemp(load.Scratch, "files-"); err != nil {
		return nil, err
	}
	if e.session, err = duck.Open(ctx, limits.Config); err != nil {
		return nil, err
	}
	defer func() { _ = e.session.Close() }()
	fetched := slices.Clone(parts)
	for i, path := range paths {
		fetched[i].Fetch = func(context.Context) (string, error) { return path, nil }
	}
	_, err = t.model.Settle(ctx, e.session.Conn, load, fetched, func(outgrown []string) (*fit.Plan, error) { return t.match(load, outgrown) })
	if err != nil {
		return nil, err
	}
	if e.target = *t; len(parts) == 0 {
		return e.writePlaceholder(ctx)
	}
	if err := e.load(ctx, paths); err != nil {
		return nil, err
	}
	var written []newFile
	if sorts {
		written, err = e.writeSorted(ctx, load.Write.OrderBy)
	} else {
		written, err = e.writeInOnePass(ctx)
	}
	if err != nil {
		return nil, err
	}
	return written, e.checkCounts(written, connector.Rows(parts))
}

func positional(i int) string { return fmt.Sprintf("c%d", i) }

func (e *encoder) exec(ctx context.Context, format string, arguments ...any) error {
	_, err := e.session.ExecContext(ctx, fmt.Sprintf(format, arguments...))
	return err
}

// load makes the view of the chunks, and finds their partitions.
func (e *encoder) load(ctx context.Context, paths []string) error {
	if err := e.exec(ctx, "CREATE VIEW loaded AS SELECT %s FROM (%s)", e.typed(e.fit.Targets()), e.fit.Select(paths...)); err != nil {
		return err
	}
	if e.Format == csv && len(e.Columns) == 1 {
		var blank bool
		if err := e.session.QueryRowContext(ctx, "SELECT bool_or(c0 IS NULL) FROM loaded").Scan(&blank); err != nil {
			return err
		} else if blank {
			return fmt.Errorf("column %q: NULL in the only column of a CSV file is a blank line, which readers skip; "+
				"replace it with coalesce(), or use another format", e.Columns[0].Name)
		}
	}
	return e.findPartitions(ctx)
}

// typed lists the table's columns in their types. Those that the load does not fill are NULL.
func (e *encoder) typed(filled []string) string {
	var columns []string
	for i, column := range e.schema() {
		value := "NULL"
		if slices.Contains(filled, column.Name) {
			value = duck.Ident(column.Name)
		}
		columns = append(columns, fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), positional(i)))
	}
	return strings.Join(columns, ", ")
}

// withIDs is the loaded rows, each with the id of its partition.
func (e *encoder) withIDs() string {
	if len(e.Partitions) == 0 {
		return "(SELECT *, 0 AS id FROM loaded)"
	}
	var same []string
	for i := range e.Partitions {
		same = append(same, fmt.Sprintf("loaded.%[1]s IS NOT DISTINCT FROM partitions.%[1]s", positional(len(e.Columns)+i)))
	}
	return "(SELECT loaded.*, id FROM loaded JOIN partitions ON " + strings.Join(same, " AND ") + ")"
}

// stored lists what a file holds of a loaded row.
func (e *encoder) stored() string {
	columns := make([]string, len(e.Columns))
	for i, column := range e.Columns {
		value := positional(i)
		switch kind := column.Type.Kind; {
		case e.Format == jsonl:
			columns[i] = duck.Ident(column.Name) + " := " + value
			continue
		case e.Format == csv && (kind == contracts.Float || kind == contracts.Double): // Spark reads nan and inf as NULL
			value = fmt.Sprintf("CASE WHEN isnan(%[1]s) THEN 'NaN' ELSE replace(CAST(%[1]s AS VARCHAR), 'inf', 'Infinity') END", value)
		}
		columns[i] = value + " AS " + duck.Ident(column.Name)
	}
	if e.Format == jsonl {
		return "to_json(struct_pack(" + strings.Join(columns, ", ") + "))"
	}
	return strings.Join(columns, ", ")
}

var copyOptions = map[string]string{
	parquet: "FORMAT parquet, COMPRESSION snappy",
	csv:     "FORMAT csv, HEADER true",
	jsonl:   "FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER e'\\t'", // each line as it is
}

// writeFile saves the rows of a FROM clause, in their order.
func (e *encoder) writeFile(ctx context.Context, name, from string) (file newFile, err error) {
	file.path = e.output + "/" + name
	statement := fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (%s)", e.stored(), from, duck.Literal(file.path), e.options)
	return file, e.session.QueryRowContext(ctx, statement).Scan(&file.rows)
}

// writePlaceholder makes the file that lets readers find the columns of a table with no rows.
func (e *encoder) writePlaceholder(ctx context.Context) ([]newFile, error) {
	file, err := e.writeFile(ctx, "empty", "(SELECT "+e.typed(nil)+") WHERE false")
	file.partition = partition{names: e.Partitions.Names(), values: make([]*string, len(e.Partitions))}.folder()
	return []newFile{file}, err
}

// writeInOnePass leaves the cutting to DuckDB, which is fastest but keeps no order.
func (e *encoder) writeInOnePass(ctx context.Context) (written []newFile, err error) {
	id := "id"
	for e.Columns.Index(id) >= 0 {
		id += "_"
	}
	columns, options := e.stored(), fmt.Sprintf("%s, FILE_SIZE_BYTES %d", e.options, e.fileBytes)
	if len(e.partitions) > 1 {
		columns, options = columns+", id AS "+id, options+", PARTITION_BY ("+id+")"
	}
	if err := e.exec(ctx, "COPY (SELECT %s FROM %s) TO %s (%s)", columns, e.withIDs(), duck.Literal(e.output), options); err != nil {
		return nil, err
	}
	entries, err := objectstore.NewFolder(e.output).List(ctx, "", objectstore.AnyDepth)
	if err != nil {
		return nil, err
	}
	paths := make([]string, len(entries))
	for i, entry := range entries {
		paths[i] = e.output + "/" + entry.Key
	}
	counts := "SELECT file_name, num_rows FROM parquet_file_metadata(" + duck.Files(paths...) + ") WHERE num_rows > 0 ORDER BY ALL"
	err = eachRow(ctx, e.session, counts, func(rows *sql.Rows) error {
		var file newFile
		if err := rows.Scan(&file.path, &file.rows); err != nil {
			return err
		}
		var at int
		if len(e.partitions) > 1 {
			if _, err := fmt.Sscanf(strings.TrimPrefix(file.path, e.output+"/"+id), "=%d/", &at); err != nil {
				return fmt.Errorf("DuckDB wrote the unexpected file %s: %w", file.path, err)
			}
		}
		file.partition = e.partitions[at].folder
		written = append(written, file)
		return nil
	})
	return written, err
}

// writeSorted puts all rows in order, and then cuts each partition into files of equal row counts.
func (e *encoder) writeSorted(ctx context.Context, orderBy []string) (written []newFile, err error) {
	keys := []string{"id"}
	for _, name := range orderBy {
		keys = append(keys, positional(e.schema().Index(name))+" NULLS FIRST")
	}
	if err := e.exec(ctx, "CREATE TABLE sorted AS FROM %s ORDER BY %s", e.withIDs(), strings.Join(keys, ", ")); err != nil {
		return nil, err
	}
	rowsPerFile, err := e.rowsPerFile(ctx)
	if err != nil {
		return nil, err
	}
	var start int64
	for _, p := range e.partitions {
		count := (p.rows + rowsPerFile - 1) / rowsPerFile
		for i := range count {
			rows := fmt.Sprintf("sorted WHERE rowid >= %d AND rowid < %d", start+p.rows*i/count, start+p.rows*(i+1)/count)
			file, err := e.writeFile(ctx, fmt.Sprint(len(written)), rows)
			if err != nil {
				return nil, err
			}
			file.partition = p.folder
			written = append(written, file)
		}
		start += p.rows
	}
	return written, nil
}

// rowsPerFile goes by the size of a sample from all over the sorted rows.
func (e *encoder) rowsPerFile(ctx context.Context) (int64, error) {
	const places = 16
	var rows int64
	for _, p := range e.partitions {
		rows += p.rows
	}
	sample, err := e.writeFile(ctx, "sample", fmt.Sprintf("sorted WHERE rowid %% %d < %d", max(rows/places, 1), vectorRows))
	if err != nil {
		return 0, err
	}
	info, err := os.Stat(sample.path)
	if err != nil {
		return 0, err
	}
	return max(e.fileBytes*sample.rows/max(info.Size(), 1), 1), nil
}

// checkCounts proves that the files hold as many rows as each partition has, and as the chunks said.
func (e *encoder) checkCounts(written []newFile, promised int64) error {
	counts, total := map[string]int64{}, int64(0)
	for _, file := range written {
		counts[file.partition] += file.rows
		total += file.rows
	}
	if total != promised || slices.ContainsFunc(e.partitions, func(p loadedPartition) bool { return counts[p.folder] != p.rows }) {
		return fmt.Errorf("the files hold %d rows where the chunks have %d, or hold them in other partitions; nothing was published", total, promised)
	}
	return nil
}

func eachRow(ctx context.Context, session *duck.Session, query string, visit func(*sql.Rows) error) error {
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return err
	}
	for err == nil && rows.Next() {
		err = visit(rows)
	}
	return errors.Join(err, rows.Err(), rows.Close())
}
