package versioned

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/catalog"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/datafile"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/parallel"
	"github.com/millrace-etl/millrace/pkg/connector/lake/internal/tablelog"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/skip"
	"github.com/millrace-etl/millrace/pkg/connector/lake/versioned/internal/stored"
	"github.com/millrace-etl/millrace/pkg/format/scan"
	"github.com/millrace-etl/millrace/pkg/sql/params"
)

func (s source) Extract(
	ctx context.Context, request connector.Request, described contracts.Manifest, need connector.Need,
) (result connector.Result, err error) {
	var state pinned
	if err := json.Unmarshal(described.Deferred.State, &state); err != nil {
		return result, err
	}
	if result.Schema, err = datafile.Needed(described.Schema, need); err != nil {
		return result, err
	}
	snapshot, err := s.table.Version(ctx, tablelog.At{Pin: state.Pin})
	if err != nil {
		return result, err
	}
	files, note, err := NeededFiles(ctx, request, snapshot, need)
	if err != nil {
		return result, err
	}
	if len(files) > connector.MaxFiles {
		return result, fmt.Errorf("a step reads at most %d files, and needs %d of %s; choose fewer rows, or run OPTIMIZE",
			connector.MaxFiles, len(files), s.table.Name)
	}
	s.addFileNames(files, request.Read.FileColumn, result.Schema)
	x := extraction{request: request, reader: stored.NewReader(request, s.table.Reach, snapshot), schema: result.Schema}
	result.Chunks, err = x.read(ctx, files)
	result.Report.Notes = []string{note}
	return result, err
}

// NeededFiles leaves out the files that have no needed row, and says how many remain.
func NeededFiles(
	ctx context.Context, request connector.Request, snapshot tablelog.Snapshot, need connector.Need,
) (files []stored.File, note string, err error) {
	zone, err := time.LoadLocation(request.Timezone)
	if err != nil {
		return nil, "", err
	}
	test := skip.New(snapshot.Definition(), contracts.AllOf(need.Rows, conditionOf(request.Since)), zone)
	// A row's id needs its file's place among all, and so does the note unless the log has counted them.
	total, uncounted := strconv.Atoi(snapshot.Version().Metrics["total-data-files"])
	var filter tablelog.Filter
	if uncounted == nil && !request.Read.ForChange {
		filter = test.Filter()
	}
	listed, err := snapshot.Files(ctx, filter)
	if err != nil {
		return nil, "", err
	}
	for i, file := range listed {
		if test.MayMatch(file) {
			files = append(files, stored.File{File: file, Index: i})
		}
	}
	files, err = inPartitions(ctx, request, snapshot.Definition(), files, need.Partitions)
	files = enough(files, request.Limit)
	return files, fmt.Sprintf("read %d of %d files of %s", len(files), max(total, len(listed)), title(snapshot)), err
}

func title(snapshot tablelog.Snapshot) string {
	return "version " + strconv.FormatInt(snapshot.Version().ID, 10)
}

func conditionOf(since *connector.Since) *contracts.Condition {
	if since == nil {
		return nil
	}
	low := since.Param(params.DuckDB).Text
	return contracts.AnyOf(
		&contracts.Condition{Operator: contracts.IsNull, Column: since.Column},
		&contracts.Condition{Operator: contracts.GreaterOrEqual, Column: since.Column, Value: low},
	)
}

// inPartitions leaves out the files that the condition of connector.Need.Partitions rules out. A file that was written
// when the table had other partitions stays.
func inPartitions(
	ctx context.Context, request connector.Request, definition tablelog.Definition, files []stored.File, condition string,
) ([]stored.File, error) {
	columns := identityColumns(definition)
	if condition == "" || len(columns) == 0 {
		return files, nil
	}
	var partitions [][]*string
	known := map[string]int{}
	partitionOf := make([]int, len(files))
	for i, file := range files {
		values := partitionValues(file.File, columns)
		key := PartitionKey(file.File)
		_, isKnown := known[key]
		switch {
		case isKnown:
		case values == nil:
			known[key] = -1
		default:
			known[key] = len(partitions)
			partitions = append(partitions, values)
		}
		partitionOf[i] = known[key]
	}
	ruledOut, _, err := datafile.RuleOut(ctx, request, columns, partitions, condition)
	if err != nil {
		return nil, err
	}
	var kept []stored.File
	for i, at := range partitionOf {
		if at < 0 || !ruledOut[at] {
			kept = append(kept, files[i])
		}
	}
	return kept, nil
}

// PartitionKey is the same for the files of one partition.
func PartitionKey(file tablelog.File) string {
	var key []byte
	for i, field := range file.Partitions {
		key = append(strconv.AppendQuote(key, field.Column), field.Transform...)
		if value := file.Values[i]; value != nil {
			key = strconv.AppendQuote(append(key, '='), *value)
		}
	}
	return string(key)
}

// partitionValues returns nil unless a file has one value in each of the columns.
func partitionValues(file tablelog.File, columns contracts.Schema) []*string {
	values := make([]*string, len(columns))
	for i, column := range columns {
		value, isKnown := stored.PartitionValue(file, column.Name)
		if !isKnown {
			return nil
		}
		values[i] = stored.Castable(value, column.Type)
	}
	return values
}

// enough returns the first files that are sure to hold so many rows, or all if the limit is 0.
func enough(files []stored.File, limit int64) []stored.File {
	var rows int64
	for i, file := range files {
		if limit > 0 && rows >= limit {
			return files[:i]
		}
		if file.Deletes == "" {
			rows += max(file.Rows, 0)
		}
	}
	return files
}

// addFileNames gives the files the constants of `file_column` and of input_file_name(), where those are needed.
func (s source) addFileNames(files []stored.File, fileColumn string, needed contracts.Schema) {
	if needed.Index(fileColumn) < 0 && needed.Index(contracts.FileNameColumn) < 0 {
		return
	}
	for i, file := range files {
		name := strings.TrimPrefix(file.Location, "file://")
		uri := datafile.FileURI(name)
		if below, isOwn := catalog.Within(file.Location, s.table.Location); isOwn && s.table.Name != "" {
			name = catalog.Join(s.table.Name, below)
		}
		files[i].Constants = map[string]*string{fileColumn: &name, contracts.FileNameColumn: &uri}
	}
}

// extraction makes chunks of files.
type extraction struct {
	request connector.Request
	reader  *stored.Reader
	schema  contracts.Schema
}

// A file below smallBytes is copied in less time than a task for it would take. Up to mostMerged of them share a chunk.
const (
	smallBytes = 256 << 10
	mostMerged = 500
)

// batches gives each large file a batch of its own, and keeps the files' order.
func (x extraction) batches(files []stored.File) (batches [][]stored.File) {
	limit := scan.DefaultChunkBytes
	if x.request.ChunkBytes > 0 {
		limit = int(x.request.ChunkBytes)
	}
	var room int64
	for _, file := range files {
		size := datafile.ParquetTextBytes(file.Bytes)
		if file.Bytes >= smallBytes || size >= room || len(batches[len(batches)-1]) == mostMerged {
			batches = append(batches, nil)
			room = int64(limit)
		}
		batches[len(batches)-1] = append(batches[len(batches)-1], file)
		room -= size
		if file.Bytes >= smallBytes {
			room = 0
		}
	}
	return batches
}

func (x extraction) read(ctx context.Context, files []stored.File) ([]contracts.Chunk, error) {
	batches := x.batches(files)
	chunks := make([][]contracts.Chunk, len(batches))
	var done atomic.Int64
	err := parallel.Each(ctx, len(batches), x.request.Parallelism, func(ctx context.Context, i int) (err error) {
		if len(batches[i]) == 1 {
			chunks[i], err = x.inPlace(ctx, batches[i][0])
		} else {
			chunks[i], err = x.merged(ctx, batches[i])
		}
		x.request.Progress(float64(done.Add(1)) / float64(len(batches)))
		return err
	})
	return slices.Concat(chunks...), err
}

// inPlace hands a file on as it is, or in the pieces that a write can take without decoding them.
func (x extraction) inPlace(ctx context.Context, file stored.File) ([]contracts.Chunk, error) {
	chunk, err := x.reader.Chunk(ctx, file, x.schema)
	if err != nil || chunk.Rows == 0 {
		return nil, err
	}
	isPlain := chunk.View.Width == 0 && chunk.View.Removed == nil && len(chunk.Constants) == 0
	if !isPlain || !x.request.Written {
		return []contracts.Chunk{chunk}, nil
	}
	whole := scan.Request{
		Objects: x.request.Objects, Scratch: x.request.Scratch, Keep: x.request.Keep, ChunkBytes: x.request.ChunkBytes,
		Parallelism: 1,
	}
	return scan.LoadableChunks(ctx, whole, x.schema, chunk)
}

func (x extraction) merged(ctx context.Context, files []stored.File) ([]contracts.Chunk, error) {
	scratch, err := os.MkdirTemp(x.request.Scratch, "small-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	small, err := x.reader.Fetch(ctx, files, x.schema, scratch)
	if err != nil || len(small.Chunks) == 0 {
		return nil, err
	}
	request := x.request
	request.Objects = stored.Local
	return datafile.Merge(ctx, request, small)
}
