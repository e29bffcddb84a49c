package lake

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/format/scan"
)

// Small files share a chunk, since each chunk costs a task.
const (
	defaultChunkBytes = 32 << 20 // as text
	maxFilesInChunk   = 200
)

func (x *extraction) batches(listed []listedFile) (batches [][]listedFile) {
	limit := cmp.Or(x.request.ChunkBytes, defaultChunkBytes)
	if x.Parquet {
		limit /= parquetToText
	}
	var room int64
	for _, file := range listed {
		size := file.Object.Size
		if size > limit/4 {
			batches, room = append(batches, []listedFile{file}), 0
			continue
		}
		if size >= room || len(batches[len(batches)-1]) == maxFilesInChunk {
			batches, room = append(batches, nil), limit
		}
		batches[len(batches)-1], room = append(batches[len(batches)-1], file), room-size
	}
	return batches
}

// parquetChunks leaves a large file where it lies, and merges small ones.
func (x *extraction) parquetChunks(ctx context.Context, batch []listedFile) (chunks []contracts.Chunk, err error) {
	for _, file := range batch {
		found, err := x.fileChunks(ctx, file)
		if err != nil {
			return nil, err
		}
		chunks = append(chunks, found...)
	}
	if len(batch) == 1 || len(chunks) == 0 {
		return chunks, nil
	}
	return x.merge(ctx, chunks, func(scratch string) (scan.Relation, error) {
		return scan.Open(ctx, x.request.Objects, x.schema, chunks, scratch)
	})
}

// fileChunks makes a file's rows readable in the table's types. A file needs opening only if it may have other columns.
func (x *extraction) fileChunks(ctx context.Context, file listedFile) ([]contracts.Chunk, error) {
	constants := x.constants(file)
	if rows, own := ownRows(file.Name); own && x.Defined && !x.Mixed {
		return []contracts.Chunk{{Object: file.Object, Rows: rows, Constants: constants}}, x.request.Objects.Check(ctx, file.Object)
	}
	scanning := scanRequest(x.request, []listedFile{file}, contracts.FileOptions{Format: parquet})
	table, err := scan.Scan(ctx, scanning)
	if err != nil {
		return nil, err
	}
	if added := without(without(table.Schema, x.stored), x.Partitions); len(added) > 0 && x.request.Read.Schema == "" {
		return nil, fmt.Errorf("%s has columns that other files of the table lack; name those you want, as in `schema: %q`",
			file.Name, slices.Concat(x.stored, added).DDL())
	}
	for _, column := range without(x.stored, x.Partitions) {
		if at := table.Schema.Index(column.Name); at < 0 {
			constants[column.Name] = nil
		} else if !table.Schema[at].Type.Equal(column.Type) && x.schema.Index(column.Name) >= 0 {
			scanning.Options.Schema = x.Options.Schema
		}
	}
	if scanning.Options.Schema != "" {
		table, err = scan.Scan(ctx, scanning)
	}
	for i := range table.Chunks {
		table.Chunks[i].Constants = constants
	}
	return table.Chunks, err
}

// csvChunks reads the CSV files that Millrace wrote. The reader of any text would take "" for NULL, and
// pass over a row of NULLs or one that looks like the header.
func (x *extraction) csvChunks(ctx context.Context, batch []listedFile) ([]contracts.Chunk, error) {
	sources := make([]contracts.Chunk, len(batch))
	for i, file := range batch {
		sources[i].Object = file.Object
		sources[i].Rows, _ = ownRows(file.Name)
	}
	return x.merge(ctx, sources, func(scratch string) (relation scan.Relation, err error) {
		var selects []string
		for _, file := range batch {
			path, err := x.request.Objects.Fetch(ctx, file.Object, scratch)
			if err != nil {
				return relation, err
			}
			relation.Paths = append(relation.Paths, path)
			selects = append(selects, "SELECT "+x.csvColumns(file)+" FROM "+ownCSV(path, file.Object.Size, x.stored))
		}
		relation.SQL = strings.Join(selects, " UNION ALL ")
		return relation, nil
	})
}

// ownCSV reads a file that Millrace wrote, naming its columns by position.
func ownCSV(path string, size int64, stored contracts.Schema) string {
	columns := make([]string, len(stored))
	for i, column := range stored {
		columns[i] = positional(i) + ": " + duck.Literal(duck.TypeName(column.Type))
	}
	return fmt.Sprintf(`read_csv(%s, columns = {%s}, auto_detect = false, hive_partitioning = false, `+
		`header = true, delim = ',', quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false, parallel = false, `+
		`max_line_size = %d, buffer_size = %[3]d)`, duck.Files(path), strings.Join(columns, ", "), size+1024)
}

func (x *extraction) csvColumns(file listedFile) string {
	constants, selected := x.constants(file), make([]string, len(x.schema))
	for i, column := range x.schema {
		value := positional(x.stored.Index(column.Name))
		if text, constant := constants[column.Name]; constant {
			value = literal(text)
		}
		selected[i] = fmt.Sprintf("CAST(%s AS %s) AS %s", value, duck.TypeName(column.Type), duck.Ident(column.Name))
	}
	return strings.Join(selected, ", ")
}

// merge makes one chunk of a relation over the chunks.
func (x *extraction) merge(ctx context.Context, chunks []contracts.Chunk, open func(scratch string) (scan.Relation, error)) ([]contracts.Chunk, error) {
	scratch, err := os.MkdirTemp(x.request.Scratch, "merge-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	relation, err := open(scratch)
	if err != nil {
		return nil, err
	}
	session, err := duck.Open(ctx, duck.Config{Scratch: x.request.Scratch, Inputs: relation.Paths, Threads: 1})
	if err != nil {
		return nil, err
	}
	defer func() { _ = session.Close() }()
	merged, err := x.saveChunk(ctx, session, relation.SQL, scratch+".parquet", contracts.Manifest{Chunks: chunks}.Rows())
	for _, chunk := range chunks {
		err = cmp.Or(x.request.Objects.Check(ctx, chunk.Object), err)
	}
	return []contracts.Chunk{merged}, err
}
