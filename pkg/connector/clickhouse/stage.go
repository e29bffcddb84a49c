package clickhouse

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ClickHouse/ch-go/proto"
	ch "github.com/ClickHouse/clickhouse-go/v2"

	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/internal/fit"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/platform/retryable"
)

// maxPartitions is how many partitions the rows of one chunk may fall into.
const maxPartitions = 10000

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
}

func errTableGone(table string) error {
	return retryable.Mark(fmt.Errorf("the table %s is gone; "+
		"check that nothing drops it, and that the connection leads to one server only", table))
}

// Stage checks the chunk and inserts it into a table of this attempt, unless it is left to a bundle.
func (s *Server) Stage(ctx context.Context, load connector.Load, _ connector.State, part connector.Part) error {
	if !getsTable(part) {
		return nil
	}
	at, err := s.inspect(ctx, load)
	if err == nil {
		err = at.inspectColumns(ctx)
	}
	if err != nil {
		return err
	}
	_, err = at.stage(ctx, part, at.chunkTable(part.Index, part.Attempt), typeNeeds{})
	return retryIfPaused(err)
}

func (s *destination) chunkTable(index int, attempt string) string {
	return s.stagingName("chunk%d_%s", index, attempt)
}

// chunk is a part's file, on its way into a staging table.
type chunk struct {
	*destination
	session *sql.Conn
	file    string
	table   string
}

func (s *destination) stage(
	ctx context.Context, part connector.Part, name string, known typeNeeds,
) (typeNeeds, error) {
	file, err := part.Fetch(ctx)
	if err != nil {
		return typeNeeds{}, err
	}
	session, err := fit.Open(ctx, s.load.Timezone)
	if err != nil {
		return typeNeeds{}, err
	}
	defer session.Close()
	c := chunk{destination: s, session: session, file: file, table: name}
	plan, found, err := c.createFittingTable(ctx, known)
	if err != nil {
		return found, err
	}
	if slices.ContainsFunc(plan.Columns, func(m fit.Mapping) bool { return needsCarrier(m.Into) }) {
		return found, c.insertThroughCarrier(ctx, plan)
	}
	return found, c.insert(ctx, plan)
}

// createFittingTable creates a table that holds the chunk's values. They are checked against that table itself,
// as the target may be altered at any time.
func (c chunk) createFittingTable(ctx context.Context, known typeNeeds) (*fit.Plan, typeNeeds, error) {
	found := known
	if err := c.createStaging(ctx, c.table, found); err != nil {
		return nil, found, err
	}
	plan, err := c.plan(ctx, c.table)
	if err != nil {
		return nil, found, err
	}
	findings, err := plan.Check(ctx, c.session, c.file)
	if err != nil {
		return nil, found, err
	}
	found = c.needsFor(known, findings)
	if found.size() > known.size() {
		if err := c.drop(ctx, c.table); err != nil {
			return nil, found, err
		}
		return c.createFittingTable(ctx, found)
	}
	return plan, found, c.model.Explain(c.load, findings.Err())
}

// insert sends the chunk as it is, unless a column needs a new name or more than the server's cast.
func (c chunk) insert(ctx context.Context, plan *fit.Plan) error {
	file := c.file
	names := plan.Targets()
	if plan.Converts() || !slices.Equal(names, c.load.Schema.Names()) {
		file = filepath.Join(c.load.Scratch, "converted.parquet")
		if _, err := c.session.ExecContext(ctx, duck.CopyToChunk(plan.Select(c.file), file, duck.LZ4)); err != nil {
			return fmt.Errorf("convert a chunk to the table's types: %w", err)
		}
	}
	insert := "INSERT INTO " + c.qualified(c.table) + " (" + identList(names) + ") FORMAT Parquet"
	err := c.run(ctx, statement{sql: insert, file: file, settings: stageSettings})
	if hasCode(err, proto.ErrTooManyParts) {
		return fmt.Errorf("the rows fall into too many partitions; "+
			"partition by a coarser column, such as the month: %w", err)
	}
	if err != nil {
		return err
	}
	return c.checkWallTimes(ctx, plan)
}
