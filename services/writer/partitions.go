package writer

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/millrace-etl/millrace/contracts"
	"github.com/millrace-etl/millrace/pkg/connector"
	"github.com/millrace-etl/millrace/pkg/connector/partitionby"
	"github.com/millrace-etl/millrace/pkg/duck"
	"github.com/millrace-etl/millrace/pkg/run/published"
)

// The partitions that a write replaces are noted, so that a late run can tell whether a later load touched the same.

// partitionValues returns DuckDB's SQL for each term of the partition key, or nil if only the target can compute one.
// That includes the period of a time, which may depend on the table's time zone.
func partitionValues(load connector.Load) (values []string) {
	for _, term := range partitionby.Parse(load.Write.PartitionBy, load.Schema) {
		switch at := load.Schema.Index(term.Column); {
		case at < 0:
			return nil
		case term.IsColumn():
			values = append(values, duck.Ident(term.Column))
		case load.Schema[at].Type.Kind == contracts.Date:
			values = append(values, "date_trunc("+duck.Literal(string(term.Grain))+", "+duck.Ident(term.Column)+")")
		default:
			return nil
		}
	}
	return values
}

// partitionsIn returns the digests of a part's partitions, and the part with its file at hand.
func (t *task) partitionsIn(ctx context.Context, part connector.Part) (_ connector.Part, digests []string, err error) {
	values := partitionValues(t.load)
	if t.load.Write.Mode != contracts.OverwritePartitions || len(values) == 0 {
		return part, nil, nil
	}
	path, err := part.Fetch(ctx)
	if err != nil {
		return part, nil, err
	}
	part.Fetch = func(context.Context) (string, error) { return path, nil }
	session, err := duck.Open(ctx, duck.Config{Scratch: t.Scratch, Inputs: []string{path}, Threads: 1})
	if err != nil {
		return part, nil, err
	}
	defer session.Close()
	var columns []string
	for i := range values {
		columns = append(columns, fmt.Sprint("#", i+1))
	}
	// A lake keeps the empty string in the partition of NULL, so the two get one digest.
	query := fmt.Sprintf("SELECT left(md5(concat(%s)), 10) FROM (SELECT DISTINCT %s "+
		"FROM read_parquet(%s, hive_partitioning = false) LIMIT %d)",
		strings.Join(columns, ", '/', "), strings.Join(values, ", "), duck.Files(path), published.MaxPartitions+1)
	rows, err := session.QueryContext(ctx, query)
	if err != nil {
		return part, nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var digest string
		if err := rows.Scan(&digest); err != nil {
			return part, nil, err
		}
		digests = append(digests, digest)
	}
	if len(digests) > published.MaxPartitions {
		digests = nil
	}
	return part, digests, rows.Err()
}

// partitionsOf returns the sorted digests of all the parts' partitions, or none if they are too many.
func (t *task) partitionsOf(ctx context.Context, parts []connector.Part) (digests []string, err error) {
	if t.load.Write.Mode != contracts.OverwritePartitions {
		return nil, nil
	}
	for _, part := range parts {
		record, err := t.data.Winner(ctx, t.Record, t.Record.StageOf(t.Step(), contracts.Insert), part.Index)
		if err != nil {
			return nil, err
		}
		digests = append(digests, record.Result.Partitions...)
		slices.Sort(digests)
		digests = slices.Compact(digests)
		if len(record.Result.Partitions) == 0 || len(digests) > published.MaxPartitions {
			return nil, nil
		}
	}
	return digests, nil
}
