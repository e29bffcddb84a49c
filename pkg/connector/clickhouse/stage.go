package clickhouse

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"unsafe"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/format/parquet"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

const (
	// maxPartitions is how many partitions the rows of one chunk may fall into.
	maxPartitions = 10000
	// insertBytes is how many bytes of blocks are gathered before they are sent. The driver copies a statement, and
	// each connection keeps that room, so a whole chunk in one statement would double a load's memory.
	insertBytes = 4 << 20
	// Each statement makes a part in each partition, so these take its place where there would be many.
	partitionedInsertBytes = 16 << 20
	bundleInsertBytes      = 48 << 20
)

// stageSettings turn off each way in which the server would fill in, merge or reorder rows.
var stageSettings = ch.Settings{
	"async_insert":                               0,
	"insert_allow_materialized_columns":          1, // the flags of NULL arrays and maps
	"optimize_on_insert":                         0,
	"max_insert_threads":                         1,
	"max_partitions_per_insert_block":            maxPartitions,
	"input_format_null_as_default":               0,
	"input_format_parquet_allow_missing_columns": 0,
	"input_format_parquet_preserve_order":        1,
	// The server takes two buffers of this size for each stream of each column. Its blocks are rarely larger anyway.
	"max_compress_block_size": 128 << 10,
}

func errTableGone(table string) error {
	return retryable.Mark(fmt.Errorf("the table %s is gone; "+
		"check that nothing drops it, and that the connection leads to one server only", table))
}

// Stage checks the chunk and inserts it into a table of this attempt, unless it is left to a bundle. It also stages
// the bundles that are due at this chunk.
func (s *Server) Stage(ctx context.Context, load connector.Load, _ connector.State, part connector.Part) error {
	part, err := forStaging(ctx, load, part)
	if err != nil {
		return err
	}
	bundles, err := bundlesDueAt(ctx, part)
	if err != nil || !getsTable(part) && len(bundles) == 0 {
		return err
	}
	if s, err = s.connectOnce(ctx, load.ID); err != nil {
		return err
	}
	at, err := s.inspect(ctx, load)
	if err != nil {
		return err
	}
	if err := at.inspectColumns(ctx); err != nil {
		return err
	}
	fetch := part.Fetch
	fetchOnce := sync.OnceValues(func() (string, error) { return fetch(ctx) })
	part.Fetch = func(context.Context) (string, error) { return fetchOnce() }
	var known typeNeeds
	if known.Repeating, err = at.repeatingColumns(ctx, part); err != nil {
		return err
	}
	if getsTable(part) {
		_, err = at.stage(ctx, []connector.Part{part}, at.chunkTable(part.Index, part.Attempt), known)
	}
	if err == nil {
		err = at.stageBatches(ctx, bundles, known, 0)
	}
	return retryIfPaused(err)
}

func (s *destination) chunkTable(index int, attempt string) string {
	return s.stagingName("chunk%d_%s", index, attempt)
}

// stage creates a table that holds the parts' rows, and returns what their values need beyond the known. The values
// are checked against that table itself, as the target may be altered at any time.
func (s *destination) stage(
	ctx context.Context, parts []connector.Part, table string, known typeNeeds,
) (typeNeeds, error) {
	plan, err := s.createPlanned(ctx, table, known)
	if err != nil {
		return known, err
	}
	sent, err := s.insertNative(ctx, parts, table, plan)
	if !errors.Is(err, errNotNative) && !errors.Is(err, parquet.ErrUnreadable) {
		return known, err
	}
	if sent {
		if err := s.drop(ctx, table); err != nil {
			return known, err
		}
		if plan, err = s.createPlanned(ctx, table, known); err != nil {
			return known, err
		}
	}
	findings, err := s.check(ctx, parts, plan)
	if err != nil {
		return known, err
	}
	found := s.needsFor(known, findings)
	if found.size() > known.size() {
		if err := s.drop(ctx, table); err != nil {
			return found, err
		}
		return s.stage(ctx, parts, table, found)
	}
	if findings.Err() != nil {
		return found, s.model.Explain(s.load, findings.Err())
	}
	if s.changesRows() {
		return found, s.insertChanges(ctx, parts, table, plan)
	}
	return found, s.insertConverted(ctx, parts, table, plan.UnmarkedRows())
}

func (s *destination) createPlanned(ctx context.Context, table string, n typeNeeds) (*fit.Plan, error) {
	if err := s.createForChunks(ctx, table, n); err != nil {
		return nil, err
	}
	return s.plan(ctx, table)
}

// withFiles fetches the parts for the work. In a bundle, it then frees the scratch space of those that had to be
// downloaded.
func (s *destination) withFiles(ctx context.Context, parts []connector.Part, work func([]string) error) (err error) {
	files := make([]string, len(parts))
	for i, part := range parts {
		if files[i], err = part.Fetch(ctx); err != nil {
			return err
		}
	}
	if err := work(files); err != nil || !s.inBundle {
		return err
	}
	for _, fetched := range files {
		if filepath.Dir(fetched) == filepath.Clean(s.load.Scratch) {
			err = errors.Join(err, os.Remove(fetched))
		}
	}
	return err
}

// nativeInsert sends blocks to one table, in as few statements as their size allows.
type nativeInsert struct {
	*destination
	*blockWriter
	sql  string
	sent bool
}

// insertNative also reports whether the table has been given any rows.
func (s *destination) insertNative(
	ctx context.Context, parts []connector.Part, table string, plan *fit.Plan,
) (sent bool, err error) {
	if s.changesRows() { // The rows of one block would have values for different columns.
		return false, errNotNative
	}
	n := nativeInsert{destination: s, blockWriter: takeBlockWriter(), sql: s.insertInto(table, plan, "Native")}
	defer idleBlockWriters.Put(n.blockWriter)
	n.begin()
	for i := range parts {
		err := s.withFiles(ctx, parts[i:i+1], func(files []string) error { return n.add(ctx, files[0], parts[i].Rows, plan) })
		if err != nil {
			return n.sent, err
		}
	}
	return true, n.send(ctx)
}

func (n *nativeInsert) begin() { n.out = append(append(n.out[:0], n.sql...), '\n') }

func (n *nativeInsert) isFull() bool {
	switch {
	case n.inBundle:
		return len(n.out) > bundleInsertBytes
	case n.target.partitionKey != "" || len(n.load.Write.PartitionBy) > 0:
		return len(n.out) > partitionedInsertBytes
	default:
		return len(n.out) > insertBytes
	}
}

func (n *nativeInsert) add(ctx context.Context, path string, unmarked int64, plan *fit.Plan) error {
	file, err := parquet.OpenFile(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if n.load.Marked != nil && file.Rows() != unmarked {
		return errNotNative
	}
	columns, err := n.open(file, n.load.Schema, plan)
	if err != nil {
		return err
	}
	for group, rows := range file.Groups {
		if rows == 0 {
			continue
		}
		if n.isFull() {
			if err := n.send(ctx); err != nil {
				return err
			}
		}
		if err := n.writeBlock(columns, group); err != nil {
			return err
		}
	}
	return nil
}

func (n *nativeInsert) send(ctx context.Context) error {
	n.sent = true
	if err := n.sendRows(ctx, n.sql, unsafe.String(&n.out[0], len(n.out))); err != nil {
		n.out = nil // an HTTP request that has failed may still be reading it
		return err
	}
	n.begin()
	return nil
}

func (s *destination) insertInto(table string, plan *fit.Plan, format string) string {
	return "INSERT INTO " + s.qualified(table) + " (" + identList(plan.Targets()) + ") FORMAT " + format
}

// sendRows runs an INSERT, given also as a whole with the data that follows it.
func (s *destination) sendRows(ctx context.Context, sql, withData string) error {
	err := s.run(ctx, statement{sql: sql, withData: withData, settings: s.typeSettings(stageSettings)})
	if hasCode(err, proto.ErrTooManyParts) {
		return fmt.Errorf("the rows fall into too many partitions; "+
			"partition by a coarser column, such as the month: %w", err)
	}
	return err
}
